"""The report's claims on Experiment 3 (§4.4): OMP against SP on the whole collection."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from functools import partial

import pandas as pd

from trainlets.study.intervals import NOISY, STEADY, Comparison, conclude
from trainlets.study.report.claims.lookup import by_seed, clocks_note, sizes_note
from trainlets.study.report.claims.rivals import (
    OUR_CODE,
    Rivals,
    atoms_measure_lower,
    by_count,
    on_average,
    sp_is_quicker,
    with_control,
)
from trainlets.study.report.names import Coder, Label, Table
from trainlets.study.report.plan import Group, RunName
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    Claim,
    Control,
    Finding,
    Measure,
    NotTestable,
    Verdict,
    all_of,
    any_of,
)

# How many times Experiment 2's faces the whole collection must be: to show anything, and to speak
# for the report's 27.
_LEAST_GROWTH, _ENOUGH_GROWTH = 2, 10

_with_control = partial(with_control, Group.THREE)
_SHORT = "On fewer faces than the report's, 0.4 of a sweep trains OMP less: go by the control."
_SIZES, _TIMES = sizes_note(Group.THREE, _SHORT), sizes_note(Group.THREE, OUR_CODE)
_BLUR = sizes_note(Group.THREE, f"{_SHORT} SP codes both. Blur passes for smoothness too.")


def _sp_wins_at_each_count(
    tables: Tables,
    rivals: Rivals,
    coder: Coder,
    combine: Callable[[Iterable[Verdict]], Verdict] = all_of,
    timed: bool = False,
) -> Finding:
    sp, omp = (by_count(tables, run, coder) for run in rivals)
    parts = {f"at {count} non-zeros": Comparison(sp[count], omp[count], STEADY) for count in sp}
    note = clocks_note(tables, Table.RESULTS, rivals) if timed else ""
    return conclude("Test RMSE, SP's against OMP's", parts, combine, note)


def _growth(tables: Tables, fewer: Group, more: Group) -> float:
    """How many times as many faces one group has as another, if that is enough to tell by."""
    sizes = tables["data"]["sizes"]
    if fewer not in sizes or more not in sizes:
        raise NotTestable(f"This study lacks the runs of {fewer} or of {more}.")
    growth = sizes[more][1] / sizes[fewer][1]
    if growth < _LEAST_GROWTH:
        raise NotTestable(f"The whole collection is only {growth:.2g} times Experiment 2's faces.")
    return growth


def _if_enough_faces(measure: Measure) -> Measure:
    def judged(tables: Tables) -> Finding:
        found, growth = measure(tables), _growth(tables, Group.TWO, Group.THREE)
        if growth >= _ENOUGH_GROWTH:
            return found
        reason = f"{growth:.2g} times the faces cannot speak for the report's 27 times."
        return replace(found, verdict=Verdict.NOT_TESTABLE, note=reason)

    return judged


def _more_faces_are_better(tables: Tables) -> Finding:
    growth, parts = _growth(tables, Group.FEW_FACES, Group.ALL_FACES), {}
    for label in (Label.SP, Label.OMP):
        runs = [RunName(group, label) for group in (Group.ALL_FACES, Group.FEW_FACES)]
        parts[f"for {label}"] = on_average(*(by_count(tables, run, "sp") for run in runs))
    return conclude(f"Mean test RMSE, from {growth:.2g} times the faces against the fewer", parts)


def _replaced(tables: Tables, label: Label) -> tuple[pd.Series, pd.Series]:
    """Atoms replaced by the first clearing, in Experiments 3 and 2. Later ones replace fewer."""
    _growth(tables, Group.TWO, Group.THREE)
    third, second = (
        by_seed(tables, Table.RESULTS, RunName(group, label), "first_replaced")
        for group in (Group.THREE, Group.TWO)
    )
    if third.hasnans or second.hasnans:
        raise NotTestable(f"A run of {label} is too short to have clearings.")
    return third, second


def _fewer_replaced(tables: Tables) -> Finding:
    what = "Atoms replaced by the first clearing, in Experiment 3 against 2"
    return conclude(what, {"": Comparison(*_replaced(tables, Label.SP), NOISY)})


def _fewer_replaced_than_under_omp(tables: Tables) -> Finding:
    sp_third, sp_second = _replaced(tables, Label.SP_GRAM)
    omp_third, omp_second = _replaced(tables, Label.OMP_PARALLEL)
    parts = {
        "as counted": Comparison(sp_third, sp_second, NOISY),
        "with OMP's own fall added back": Comparison(
            sp_third + omp_second - omp_third, sp_second, NOISY
        ),
    }
    return conclude("SP's atoms replaced by the first clearing, in Experiment 3 against 2", parts)


def _smoother(tables: Tables, rivals: Rivals) -> Finding:
    sides = [by_count(tables, run, "sp", "roughness") for run in rivals]
    return conclude("Mean roughness, SP's against OMP's", {"": on_average(*sides)})


def _smoother_with_fewer(tables: Tables, rivals: Rivals) -> Finding:
    sp, omp = (by_count(tables, run, "sp", "roughness") for run in rivals)
    fewest, most = (sp / omp).iloc[:, 0], (sp / omp).iloc[:, -1]
    # Where SP's faces are the rougher ones, no advantage of SP's is there to grow.
    ratios = Comparison(fewest, most.clip(upper=1), STEADY)
    return conclude("SP's roughness over OMP's, at the lowest ratio against the top", {"": ratios})


_AT_ALL_RATIOS, _AT_EQUAL_SWEEPS = _with_control(_sp_wins_at_each_count, coder="sp")
_EQUAL_TIME = Rivals(RunName(Group.THREE, Label.SP), RunName(Group.THREE, Label.OMP_EQUAL_TIME))

CLAIMS = [
    Claim(
        "sp-sweeps-quicker-on-all-faces",
        "Report §4.4",
        "On the whole collection, SP gets through the faces far sooner than OMP.",
        "2 sweeps in 36 h, against 40% of one in 48 h",
        "A sweep takes over 10% less time by parallel, Gram-free SP than by serial OMP.",
        *_with_control(sp_is_quicker),
        _TIMES,
    ),
    Claim(
        "sp-dictionary-at-all-ratios",
        "Report §4.4, Figure 19",
        "Coded by SP, SP's dictionary beats OMP's at every ratio.",
        "2 sweeps of SP below 0.4 of OMP",
        "With the report's numbers of sweeps, its test RMSE is over 1% lower at every ratio.",
        _AT_ALL_RATIOS,
        _AT_EQUAL_SWEEPS,
        _SIZES,
    ),
    Claim(
        "sp-dictionary-at-equal-time",
        "Report §4.4, Figure 19",
        "SP's dictionary beats OMP's although OMP was given at least as much time.",
        "36 h of SP below 48 h of OMP",
        "Against serial OMP given SP's time, its test RMSE is over 1% lower at every ratio.",
        partial(_sp_wins_at_each_count, rivals=_EQUAL_TIME, coder="sp", timed=True),
        _AT_EQUAL_SWEEPS,
        sizes_note(
            Group.THREE,
            f"{OUR_CODE} A run that a clock ends also clears in its last sweep, which favours SP. "
            "The control has equal sweeps, and not equal time.",
        ),
    ),
    Claim(
        "more-faces-are-better",
        "Report §4.4, Figure 20",
        "Dictionaries learned from the whole collection beat Experiment 2's.",
        "Experiment 3 below Experiment 2, with 27 times the faces",
        "After equal steps, the mean test RMSE over the ratios is over 1% lower, for SP's and for "
        "OMP's.",
        _if_enough_faces(_more_faces_are_better),
        Control(
            "At this study's size, in runs that differ only in their faces", _more_faces_are_better
        ),
        sizes_note(
            Group.THREE,
            "The report also gave its larger collection more steps. These runs have equal steps, "
            "and do not clear, since clearing goes by sweeps.",
        ),
    ),
    Claim(
        "sp-dictionary-under-omp",
        "Report §4.4, Figure 21",
        "Even coded by OMP, SP's dictionary wins at some ratios.",
        "at some ratios",
        "Its test RMSE is over 1% lower at one ratio or more.",
        *_with_control(_sp_wins_at_each_count, coder="omp", combine=any_of),
        _SIZES,
    ),
    Claim(
        "fewer-replaced-with-more-faces",
        "Report §4.4, Figure 22",
        "With more faces, clearing replaces fewer of SP's atoms.",
        "seen in the atoms",
        "The first clearing replaces over 10% fewer of SP's atoms in Experiment 3 than in 2.",
        _if_enough_faces(_fewer_replaced),
        Control("In the runs that differ only in the pursuit", _fewer_replaced_than_under_omp),
        sizes_note(
            Group.THREE,
            "As in the report, Experiment 3 clears once, after its first sweep, and Experiment 2 "
            "after each of seven. So we compare their first.",
        ),
    ),
    Claim(
        "sp-atoms-are-local",
        "Report §4.4, Figure 22",
        "SP's atoms, more than OMP's, each stress one area of the face.",
        "seen in the atoms",
        "Among the atoms shown, the share of pixels that holds 90% of an atom's energy is over 10% "
        "lower for SP's.",
        *_with_control(
            atoms_measure_lower, column="covered_area", what="Share of pixels", sp_first=True
        ),
        sizes_note(Group.THREE, f"{_SHORT} Whether the areas differ is not measured."),
    ),
    Claim(
        "sp-faces-are-smoother",
        "Report §4.4, Figures 23 to 25",
        "SP's dictionary rebuilds smoother, less grainy faces.",
        "seen in 9 faces",
        "Over all ratios, the RMS Laplacian of the rebuilt test faces is over 1% lower.",
        *_with_control(_smoother),
        _BLUR,
    ),
    Claim(
        "smoother-with-fewer-coefficients",
        "Report §4.4, Figures 23 to 25",
        "SP's advantage in smoothness grows as the coefficients become fewer.",
        "seen in 9 faces",
        "SP's roughness over OMP's at the lowest ratio is over 1% below both 1 and its value at "
        "the highest.",
        *_with_control(_smoother_with_fewer),
        _BLUR,
    ),
]
