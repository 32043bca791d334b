"""Each claim of the report is judged on made-up results whose verdict is known."""

import itertools
import math

import pandas as pd
import pytest

from trainlets.study.report import claims_experiment1, claims_experiment2, claims_experiment3
from trainlets.study.report.comparisons import STEADY, pair
from trainlets.study.verdicts import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    all_of,
    judge,
    judge_claims,
    seed_spread,
)

CLAIMS = {
    claim.id: claim
    for claim in claims_experiment1.CLAIMS + claims_experiment2.CLAIMS + claims_experiment3.CLAIMS
}
GROUPS = ["experiment1_low_k", "experiment1_high_k", "experiment1_larger"]


def results_where(report_is_right, noise=0.0):
    """Make every table, with two seeds that lie `noise` (a share) to either side of each value."""
    sign = 1 if report_is_right else -1

    def table(rows, *noisy):
        seeds = [
            row | {"seed": seed} | {name: row[name] * (1 + side * noise) for name in noisy}
            for row in rows
            for seed, side in enumerate((-1, 1))
        ]
        return pd.DataFrame(seeds)

    def level(rank):
        return 10 * 1.3 ** (sign * rank)

    first = [
        {
            "group": group,
            "label": label,
            "test_rmse": level(rank),
            "seconds": level(label not in "BC"),
            "highest_50": 0.6
            + sign * 0.3 * (label == "A")
            + (0.012 if report_is_right else -0.1) * (label in "CEG"),
        }
        for group in GROUPS
        for rank, label in enumerate("BCFGDEA")
    ]
    nonzeros = [
        {"group": group, "label": label, "seed": seed, "least": 10, "value": value, "atoms": atoms}
        for group, label, seed in itertools.product(GROUPS, "DEFG", (0, 1))
        for share in [(0.5 + 0.1 * sign) * (1 + (seed - 0.5) * noise)]
        for value, atoms in [(10, 100 * share), (300, 100 - 100 * share)]
    ]
    tests = [
        {"label": label, "examples": 100 * sweep, "seconds": sweep * pace, "test_rmse": error}
        for label, pace, errors in [
            ("SP", 1 if report_is_right else 50, [20, 18, 16, 14, 12, 10]),
            ("OMP", 3, [18, 16] if report_is_right else [19.5, 19]),
        ]
        for sweep, error in enumerate(errors, 1)
    ]
    tables = {
        "data": {"faces": 10**6 if report_is_right and not noise else 400},
        "experiment1_results": table(first, "test_rmse", "seconds"),
        "experiment1_similarity": table(first, "highest_50"),
        "experiment1_nonzeros": pd.DataFrame(nonzeros),
        "experiment2_tests": table(tests, "test_rmse"),
    }
    paces = {"SP": 0, "OMP": 1, "OMP_parallel": 0, "SP_no_Gram": 0, "OMP_no_Gram": 10}
    for number in (2, 3):
        runs = [
            {
                "group": f"experiment{number}",
                "label": label,
                "sweeps": 2,
                "seconds": level(rank),
                "replaced": level(label == "SP" and number == 2),
                "use_variation": level(label == "SP"),
                "covered_area": level(label != "SP"),
            }
            for label, rank in paces.items()
        ]
        tables[f"experiment{number}_results"] = table(runs, "seconds", "replaced")
        tables[f"experiment{number}_atoms"] = table(runs, "use_variation", "covered_area")
    errors = [
        {
            "group": f"experiment{number}",
            "label": label,
            "coder": coder,
            "nonzeros": count,
            "of_training": count / 4,
            "rmse": level(((label == "SP") != sp_wins) + 2 * (number == 2)),
            "roughness": level((label != "SP") * (2 - count / 10)),
        }
        for number, label, coder, count in itertools.product(
            (2, 3), ("SP", "OMP", "OMP_equal_time"), ("sp", "omp"), range(1, 11)
        )
        for sp_wins in [number == 3 or (coder == "sp" and 2 <= count <= 6)]
    ]
    both = table(errors, "rmse", "roughness")
    return tables | {
        "experiment2_errors": both[both["group"] == "experiment2"],
        "experiment3_errors": both,
    }


RIGHT, WRONG, NOISY = results_where(True), results_where(False), results_where(True, noise=0.8)


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_reproduced_when_the_results_are_as_published(name):
    assert CLAIMS[name].measure(RIGHT).verdict == REPRODUCED


@pytest.mark.parametrize("name", sorted(CLAIMS.keys() - {"collection-size"}))
def test_a_claim_is_not_reproduced_when_the_results_are_reversed(name):
    assert CLAIMS[name].measure(WRONG).verdict == NOT_REPRODUCED


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_is_inconclusive_when_the_seeds_differ_more_than_the_runs(name):
    assert CLAIMS[name].measure(NOISY).verdict == INCONCLUSIVE


def test_an_error_that_sp_reached_only_later_does_not_put_it_ahead():
    tests = RIGHT["experiment2_tests"]
    is_sp = tests["label"] == "SP"
    late = tests.assign(seconds=tests["seconds"] + 100 * is_sp, test_rmse=20 - 10 * is_sp)
    found = CLAIMS["sp-ahead-at-all-times"].measure({"experiment2_tests": late})
    assert found.verdict == INCONCLUSIVE


def test_the_table_of_claims_has_its_columns_and_no_cell_that_a_spreadsheet_would_run():
    table = judge_claims(CLAIMS.values(), WRONG)
    assert ",".join(table) == "id,source,claim,published,measured,spread,seeds,rule,verdict"
    text = table.drop(columns=["spread", "seeds"]).to_numpy().ravel()
    assert not [cell for cell in text if cell.startswith(("=", "+", "-", "@"))]


def test_the_spread_pools_the_groups_that_were_repeated():
    assert seed_spread([1, 3], [10, 10, 16], [99]) == pytest.approx(math.sqrt((2 + 24) / 3))
    assert math.isnan(seed_spread([1], [2]))


@pytest.mark.parametrize(
    ("gain", "spread", "floor", "verdict"),
    [
        (2, 1, 0, REPRODUCED),
        (-2, 1, 0, NOT_REPRODUCED),
        (1, 1, 0, INCONCLUSIVE),
        (-2, 1, 3, INCONCLUSIVE),
        (2, math.nan, 1, REPRODUCED),
        (math.nan, 1, 0, INCONCLUSIVE),
    ],
)
def test_a_difference_counts_only_beyond_the_spread_and_the_floor(gain, spread, floor, verdict):
    assert judge(gain, spread, floor) == verdict


def test_a_claim_of_several_parts_needs_them_all():
    assert all_of([REPRODUCED, REPRODUCED]) == REPRODUCED
    assert all_of([REPRODUCED, INCONCLUSIVE]) == all_of([]) == INCONCLUSIVE
    assert all_of([REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED]) == NOT_REPRODUCED


def test_runs_with_one_seed_borrow_the_spread_of_a_repeated_run():
    table = pd.DataFrame({"label": ["A", "C", "B", "B"], "error": [10.0, 11.0, 9.0, 12.0]})
    assert pair(table, "error", "A", "C").verdict(STEADY) == INCONCLUSIVE
    assert pair(table[:3], "error", "A", "C").verdict(STEADY) == REPRODUCED
