"""Each claim of the report is judged on made-up results whose verdict is known."""

import re

import pandas as pd
import pytest
import scipy.stats
from study.made_up_tables import made_up

from trainlets.study.findings import as_lines, findings
from trainlets.study.report.claims import CLAIMS, UNJUDGED, experiment2
from trainlets.study.verdicts import Lender, Verdict, judge_claims, leave_unjudged

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, NOT_TESTABLE = Verdict
# The claims that are about neither SP nor variant A.
OTHERS = {"collection-size", "subset-matters-little", "more-faces-are-better", "no-gram-saves-time"}


def judged(tables, *names):
    claims = [claim for claim in CLAIMS if claim.id in names or not names]
    return judge_claims(claims, tables).set_index("id")


def others_than(table, column, verdict):
    return set(table.index[table[column].notna() & (table[column] != verdict)])


def test_every_claim_and_control_is_reproduced_when_the_results_are_as_published():
    table = judged(made_up(1))
    assert not others_than(table, "verdict", REPRODUCED)
    assert not others_than(table, "control_verdict", REPRODUCED)
    # These two compare no runs.
    assert set(table.index[table["control"] == ""]) == {"collection-size", "most-atoms-at-minimum"}


def test_every_claim_and_control_fails_when_the_results_are_reversed():
    table = judged(made_up(-1))
    assert others_than(table, "verdict", NOT_REPRODUCED) == {"collection-size"}
    assert not others_than(table, "control_verdict", NOT_REPRODUCED)


@pytest.mark.parametrize("seed", range(3))
def test_a_placebo_passes_claims_as_they_were_made_but_none_of_their_controls(seed):
    table = judged(made_up(0, confound=1, noise=0.004, seed=seed)).drop(list(OTHERS))
    assert set(table.index[table["verdict"] == REPRODUCED]) >= {
        *("sp-sweeps-quicker", "sp-is-lighter", "sp-dictionary-at-low-ratios"),
        *("sp-dictionary-at-all-ratios", "sp-dictionary-under-omp", "sp-faces-are-smoother"),
        *("sp-atoms-replaced-more", "fewer-replaced-with-more-faces"),
    }
    assert not (table["control_verdict"] == REPRODUCED).any()


def test_two_seeds_decide_nothing():
    tables = made_up(1)
    two = {name: table[table["seed"] < 2] for name, table in tables.items() if name != "data"}
    table = judged(tables | two).drop("collection-size")
    assert set(table["verdict"]) == {INCONCLUSIVE}
    assert table["note"].str.contains("needs 3 paired seeds").all()


def test_experiment_1_is_judged_at_equal_time_and_controlled_at_equal_sweeps():
    tables = made_up(0)
    tests = tables["experiment1_tests"]
    slow = tests.assign(seconds=tests["seconds"] * (1 + 3 * tests["label"].isin([*"DEFG"])))
    (row,) = judged(tables | {"experiment1_tests": slow}, "atomwise-beats-global").itertuples()
    assert (row.verdict, row.control_verdict) == (REPRODUCED, NOT_REPRODUCED)


def test_replaced_atoms_are_counted_per_clearing():
    table = judged(made_up(0), "sp-atoms-replaced-more", "fewer-replaced-with-more-faces")
    assert set(table["verdict"]) == {NOT_REPRODUCED}


def test_a_rise_under_omp_is_no_fall_under_sp():
    tables = made_up(0)
    results = tables["experiment3_results"]
    rises = results["first_replaced"] * (1 + (results["label"] == "OMP_parallel"))
    tables["experiment3_results"] = results.assign(first_replaced=rises)
    assert list(judged(tables, "fewer-replaced-with-more-faces")["control_verdict"]) == [
        NOT_REPRODUCED
    ]


def test_an_error_that_sp_reached_only_later_does_not_put_it_ahead():
    tables = made_up(1)
    tests = tables["experiment2_tests"]
    is_sp = tests["label"] == "SP"
    late = tests.assign(seconds=tests["seconds"] + 1000 * is_sp, test_rmse=20 - 10 * is_sp)
    table = judged(tables | {"experiment2_tests": late}, "sp-ahead-at-all-times")
    assert list(table["verdict"]) == [INCONCLUSIVE]


def test_what_the_scale_cannot_bear_is_not_testable_and_says_why():
    tables = made_up(1)
    sizes = {group: [875, 4375 + 1000 * ("3" in group)] for group in tables["data"]["sizes"]}
    tables["data"] = {"faces": 12_000, "sizes": sizes}
    tables["experiment2_lighter"] = tables["experiment2_lighter"].query("atoms < 7000")
    tables["experiment2_atoms"] = tables["experiment2_atoms"].query("label != 'OMP'")
    table = judged(tables)
    reasons = table["note"][table["verdict"] == NOT_TESTABLE]
    assert set(reasons.index) == {
        *("collection-size", "more-faces-are-better", "fewer-replaced-with-more-faces"),
        *("sp-is-lighter", "no-gram-saves-time", "sp-atoms-used-unevenly"),
    }
    assert reasons.all()
    assert (
        "875 atoms on 4,375 faces; the report had 7,000" in table.loc["sp-sweeps-quicker", "note"]
    )


def test_a_few_times_the_faces_decide_the_control_but_not_the_reports_claim():
    tables = made_up(-1)
    sizes = tables["data"]["sizes"]
    sizes |= {group: [7000, 100_000] for group in ("experiment3", "experiment3_all_faces")}
    table = judged(tables, "more-faces-are-better", "fewer-replaced-with-more-faces")
    assert set(table["verdict"]) == {NOT_TESTABLE}
    assert set(table["control_verdict"]) == {NOT_REPRODUCED}


def test_the_table_of_claims_has_its_columns_and_no_cell_that_a_spreadsheet_would_run():
    table = judge_claims(CLAIMS, made_up(-1))
    assert ",".join(table) == (
        "id,source,claim,published,measured,spread,seeds,rule,verdict,control,control_verdict,note"
    )
    text = table.drop(columns=["spread", "seeds"]).fillna("").to_numpy().ravel()
    assert not [cell for cell in text if cell.startswith(("=", "+", "-", "@"))]


def test_the_papers_are_counted_apart_and_a_failed_control_is_said():
    slides = judge_claims(CLAIMS, made_up(0, confound=1)).query("id == 'sp-is-lighter'")
    claims = pd.concat([leave_unjudged(CLAIMS, UNJUDGED), slides.assign(source="Slides")])
    assert [list(each.counts.values()) for each in findings(claims)] == [
        [0, 0, 0, 31],
        [1, 0, 0, 0],
    ]
    assert as_lines(claims)[2].strip() == UNJUDGED
    assert [line.strip() for line in as_lines(claims)[-2:]] == [
        "Reproduced as made, but not by its control:",
        "Low memory is SP's fundamental advantage over OMP.",
    ]


def judged_with(**changes):
    """Judge the results as published, once those columns are changed for a few of the runs."""
    tables = made_up(1)
    for table in filter(lambda each: "label" in each, tables.values()):
        chosen = table["label"].isin(["B", "C", "F", "SP", "OMP_parallel"])
        for column in changes.keys() & {*table}:
            table[column] = table[column].mask(chosen, changes[column])
    return judged(tables)


def test_the_claims_that_read_a_clock_say_if_it_is_projected_and_need_one_processor():
    projected = judged_with(projected=True)
    slower = judged_with(seconds=lambda old: 2 * old, step_seconds=lambda old: 2 * old)
    claims, controls = (
        set(slower.index[slower[column] != projected[column].str.split(". The clock").str[0]])
        for column in ("measured", "control")
    )
    # Its rival's time is spent before any claim is measured.
    claims.add("sp-dictionary-at-equal-time")
    assert len(claims) == 12
    for column, expected in (("note", claims), ("control", controls)):
        assert set(projected.index[projected[column].str.contains("projected")]) == expected

    mixed = judged_with(processor="another")
    assert others_than(mixed, "verdict", REPRODUCED) == claims
    assert others_than(mixed, "control_verdict", REPRODUCED) == controls
    assert mixed["note"][list(claims)].str.contains("unlike processors: another; one").all()


@pytest.mark.parametrize(("noise", "verdict"), [(0.001, REPRODUCED), (0.5, INCONCLUSIVE)])
def test_one_seed_borrows_its_margin_and_says_so(noise, verdict):
    tables, lender = made_up(1), Lender("medium", made_up(0, noise=noise))
    one = {name: table[table["seed"] == 0] for name, table in tables.items() if name != "data"}
    table = judge_claims(experiment2.CLAIMS, tables | one, lender).set_index("id")
    for column in ("note", "control"):
        assert table[column].str.contains("One seed: the margin is borrowed from the 3").all()
    row = table.loc["sp-atoms-used-unevenly"]
    assert (row["verdict"], row["control_verdict"], row["seeds"]) == (verdict, verdict, 1)

    atoms = lender.tables["experiment2_atoms"].query("group == 'experiment2'")
    uses = atoms.pivot(index="seed", columns="label", values="use_variation")[["SP", "OMP"]]
    margin = scipy.stats.t.ppf(0.975, 2) * (uses["SP"] - uses["OMP"]).std() / uses.mean().max()
    _, low, high = map(float, re.findall(r"(-?[\d.]+)%", row["measured"]))
    assert (high - low) / 2 == pytest.approx(100 * margin, abs=0.1)
    with_all_seeds = judge_claims(experiment2.CLAIMS, tables, lender)
    pd.testing.assert_frame_equal(with_all_seeds, judge_claims(experiment2.CLAIMS, tables))
