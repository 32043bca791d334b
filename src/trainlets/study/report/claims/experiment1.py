"""The report's claims on its data (§4.1) and on Experiment 1 (§4.2)."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial

import pandas as pd

from trainlets.study.intervals import NOISY, STEADY, Comparison, Equality, conclude
from trainlets.study.report.claims.lookup import by_seed, clocks_note, rows_of, sizes_note
from trainlets.study.report.histories import errors_at_equal_time
from trainlets.study.report.names import (
    ATOMWISE,
    CLEARS_ALL,
    CLEARS_SUBSET,
    GLOBAL,
    HIGH_MINIMUM,
    LOW_MINIMUM,
    Label,
    Table,
)
from trainlets.study.report.plan import Group, RunName
from trainlets.study.tables import Tables
from trainlets.study.verdicts import Claim, Control, Finding, Measure, Verdict, own_control

_BOTH_K = {"at the lower k": Group.LOW_K, "at the higher k": Group.HIGH_K}
_COLLECTION = 960_728
# The report calls its own differences insignificant; the largest of them is 1.9%.
_INSIGNIFICANT = 0.02
_LIKENESS = "Mean of the 50 highest inner products"
_REBUILT = "A is rebuilt from the report's prose, and may lack faults that the original had."
_OUR_CODE = "Times are those of our code, and not of the authors' Matlab."

# From some runs to a value for each of their seeds.
Values = Callable[[Tables, Sequence[RunName]], list[pd.Series]]


def _final(kind: Table, column: str) -> Values:
    return lambda tables, runs: [by_seed(tables, kind, run, column) for run in runs]


def _at_equal_time(tables: Tables, runs: Sequence[RunName]) -> list[pd.Series]:
    return errors_at_equal_time([rows_of(tables, Table.TESTS, run) for run in runs])


def _compare(
    what: str,
    values: Values,
    first: Sequence[Label],
    second: Sequence[Label],
    floor: float = STEADY,
    groups: Mapping[str, Group] = _BOTH_K,
    kind: type[Comparison] = Comparison,
    timed: bool = False,
) -> Measure:
    """Compare the mean of the runs `first` with that of the runs `second`, in each of `groups`."""

    def measure(tables: Tables) -> Finding:
        parts, notes = {}, []
        for at, group in groups.items():
            runs = [RunName(group, label) for label in (*first, *second)]
            table = pd.concat(values(tables, runs), axis=1).dropna()
            sides = table.iloc[:, : len(first)], table.iloc[:, len(first) :]
            parts[at] = kind(sides[0].mean(axis=1), sides[1].mean(axis=1), floor)
            notes.append(clocks_note(tables, Table.RESULTS, runs) if timed else "")
        return conclude(what, parts, note=" ".join(dict.fromkeys(filter(None, notes))))

    return measure


def _learns_better(
    first: Sequence[Label], second: Sequence[Label], groups: Mapping[str, Group] = _BOTH_K
) -> tuple[str, Measure, Control]:
    """A rule, its measure at equal time, as the report plotted it, and its control."""
    compare = partial(_compare, first=first, second=second, groups=groups)
    rule = (
        f"When the first of them ends, the mean test RMSE of {', '.join(first)} is over 1% below "
        f"that of {', '.join(second)}{', at both k' * (len(groups) > 1)}."
    )
    at_the_end = compare("test RMSE", _final(Table.RESULTS, "test_rmse"))
    at_equal_time = compare("Test RMSE", _at_equal_time, timed=True)
    return rule, at_equal_time, Control("After equal sweeps", at_the_end)


_less_alike = partial(_compare, _LIKENESS, _final(Table.SIMILARITY, "highest_50"))


def _collection_size(tables: Tables) -> Finding:
    faces = tables["data"]["faces"]
    if faces >= _COLLECTION:
        return Finding(f"{faces:,} faces", Verdict.REPRODUCED, 1)
    reason = "A smaller collection of photos says nothing of what the report's gave."
    return Finding(f"{faces:,} faces", Verdict.NOT_TESTABLE, 1, note=reason)


def _most_at_minimum(tables: Tables) -> Finding:
    parts = {}
    for at, group in _BOTH_K.items():
        for label in GLOBAL:
            rows = rows_of(tables, Table.NONZEROS, RunName(group, label))
            at_minimum = rows["atoms"].where(rows["value"] == rows["least"], 0)
            share = at_minimum.groupby(rows["seed"]).sum() / rows.groupby("seed")["atoms"].sum()
            parts[f"for {label} {at}"] = Comparison(0 * share + 0.5, share, STEADY)
    return conclude("A half against the share of atoms at the minimum", parts)


CLAIMS = [
    Claim(
        "collection-size",
        "Report §4.1",
        "Cropping MegaFace, IMDB and WIKI gives about a million faces.",
        "960,728 faces",
        "The store holds at least as many.",
        _collection_size,
    ),
    Claim(
        "new-beats-original",
        "Report §4.2, Figures 6 and 7",
        "The new implementation learns a substantially better dictionary than the original.",
        "B below A",
        *_learns_better([Label.B], [Label.A]),
        sizes_note(Group.LOW_K, _REBUILT),
    ),
    Claim(
        "atomwise-beats-global",
        "Report §4.2, Figures 6 and 7",
        "Global hard thresholding falls behind atom-wise thresholding.",
        "B and C below D to G",
        *_learns_better(ATOMWISE, GLOBAL),
        sizes_note(Group.LOW_K, _OUR_CODE),
    ),
    Claim(
        "higher-minimum-is-better",
        "Report §4.2, Figures 6 and 7",
        "Global thresholding does better with a higher minimum per atom.",
        "F and G below D and E",
        *_learns_better(HIGH_MINIMUM, LOW_MINIMUM),
        sizes_note(Group.LOW_K),
    ),
    Claim(
        "global-is-slower",
        "Report §4.2",
        "Choosing non-zeros across the dictionary takes longer than choosing them per atom.",
        "no figure given",
        "The sweeps of B and C take over 10% less time than those of D to G, at both k.",
        _compare("Seconds", _final(Table.RESULTS, "seconds"), ATOMWISE, GLOBAL, NOISY, timed=True),
        own_control("the thresholding"),
        sizes_note(
            Group.LOW_K, f"{_OUR_CODE} They are of whole sweeps, and not of thresholding alone."
        ),
    ),
    Claim(
        "full-clearing-beats-subset",
        "Report §4.2, Figures 6 and 7",
        "Clearing that inspects every atom does better than clearing a random subset.",
        "B, D and F below C, E and G",
        *_learns_better(CLEARS_ALL, CLEARS_SUBSET),
        sizes_note(Group.LOW_K),
    ),
    Claim(
        "most-atoms-at-minimum",
        "Report §4.2, Figures 8 and 9",
        "Under global thresholding most atoms have the fewest non-zeros allowed.",
        "most atoms",
        "Over half of the atoms are at the minimum, by more than 1%, in each of D to G at both k.",
        _most_at_minimum,
        note=sizes_note(
            Group.LOW_K,
            "We count atoms exactly at the minimum, which is that of the report's Figure 5. The "
            "report read a histogram.",
        ),
    ),
    Claim(
        "original-atoms-more-alike",
        "Report §4.2, Figure 10",
        "The original implementation leaves atoms more alike than the new one does.",
        "0.904 against 0.944 at k = 98; 0.868 against 0.927 at k = 327",
        "The mean of the 50 highest inner products is over 1% lower for B to G than for A, at "
        "both k.",
        _less_alike(ATOMWISE + GLOBAL, [Label.A]),
        Control("B alone against A", _less_alike([Label.B], [Label.A])),
        sizes_note(Group.LOW_K, _REBUILT),
    ),
    Claim(
        "subset-atoms-more-alike",
        "Report §4.2, Figure 10",
        "Clearing a random subset leaves atoms more alike than clearing all.",
        "0.901 against 0.906 at k = 98; 0.864 against 0.872 at k = 327",
        "The mean of the 50 highest inner products is lower for B, D and F than for C, E and G, at "
        "both k. The floor is zero, since the report's own gaps are under 1%.",
        _less_alike(CLEARS_ALL, CLEARS_SUBSET, 0),
        own_control("the atoms inspected"),
        sizes_note(Group.LOW_K),
    ),
    Claim(
        "subset-matters-little",
        "Report §4.2, Figure 10",
        "That difference in the atoms' similarity is not significant.",
        "0.6% at k = 98; 1.0% at k = 327",
        "The two means are within 2% of each other, at both k.",
        _less_alike(CLEARS_ALL, CLEARS_SUBSET, _INSIGNIFICANT, kind=Equality),
        own_control("the atoms inspected"),
        sizes_note(Group.LOW_K),
    ),
    Claim(
        "atomwise-beats-global-larger",
        "Report §4.2, Figure 11",
        "With more faces and atoms, atom-wise thresholding still beats global thresholding.",
        "C below G",
        *_learns_better([Label.C], [Label.G], {"": Group.LARGER}),
        sizes_note(Group.LARGER, _OUR_CODE),
    ),
]
