"""The report's claims on Experiment 3 (§4.4): OMP against SP on the whole collection."""

from functools import partial

import pandas as pd

from trainlets.study.report.comparisons import (
    NOISY,
    STEADY,
    Pair,
    all_lower,
    finding,
    margin_in_words,
    pair,
)
from trainlets.study.report.names import Label, Table
from trainlets.study.report.plan import Experiment, Group, RunName
from trainlets.study.report.pursuit_comparisons import (
    PACE_RULE,
    at_each_count,
    compresses_better,
    measures_lower,
    over_counts,
    sp_is_quicker,
)
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    Claim,
    Finding,
)

_SP, _OMP = RunName(Group.THREE, Label.SP), RunName(Group.THREE, Label.OMP)
_OMP_EQUAL_TIME = RunName(Group.THREE, Label.OMP_EQUAL_TIME)


def _more_faces_are_better(tables: Tables) -> Finding:
    errors = tables[Table.ERRORS.of(Experiment.THREE)]
    rivals = [(run, RunName(Group.TWO, run.label)) for run in (_SP, _OMP)]
    return over_counts([each for two in rivals for each in at_each_count(errors, "sp", *two)])


def _fewer_replaced_with_more_faces(tables: Tables) -> Finding:
    both = pd.concat(
        [tables[Table.RESULTS.of(Experiment.TWO)], tables[Table.RESULTS.of(Experiment.THREE)]]
    )
    sp = both[both["label"] == Label.SP]
    replaced = pair(sp, "replaced", [Group.THREE], [Group.TWO], by="group")
    return all_lower("atoms replaced:", {"": replaced}, NOISY)


def _roughness(tables: Tables) -> list[Pair]:
    return at_each_count(tables[Table.ERRORS.of(Experiment.THREE)], "sp", _SP, _OMP, "roughness")


def _smoother_with_fewer(tables: Tables) -> Finding:
    pairs = _roughness(tables)
    fewest, most = (each.lower / each.higher for each in (pairs[0], pairs[-1]))
    spread = max(each.spread / each.higher for each in (pairs[0], pairs[-1]))
    # Where SP's faces are the rougher ones, no advantage of SP's is there to grow.
    ratios = Pair(fewest, min(most, 1.0), spread, pairs[0].seeds)
    measured = f"SP's roughness over OMP's: {fewest:.3g} at the lowest ratio, {most:.3g} at the top"
    return finding(measured, [ratios], ratios.verdict(STEADY))


_STEADY, _NOISY = margin_in_words(STEADY), margin_in_words(NOISY)

CLAIMS = [
    Claim(
        "sp-sweeps-quicker-on-all-faces",
        "Report §4.4",
        "On the whole collection, SP gets through the faces far sooner than OMP.",
        "2 sweeps in 36 h, against 40% of one in 48 h",
        PACE_RULE,
        partial(sp_is_quicker, experiment=Experiment.THREE),
    ),
    Claim(
        "sp-dictionary-at-all-ratios",
        "Report §4.4, Figure 19",
        "Coded by SP, SP's dictionary beats OMP's at every ratio.",
        "2 sweeps of SP below 0.4 of OMP",
        f"With the report's numbers of sweeps, its test RMSE is lower at every ratio {_STEADY}.",
        partial(compresses_better, coder="sp", lower=_SP, higher=_OMP),
    ),
    Claim(
        "sp-dictionary-at-equal-time",
        "Report §4.4, Figure 19",
        "It does so although OMP was given at least as much time.",
        "36 h of SP below 48 h of OMP",
        f"Against serial OMP given SP's time, its test RMSE is lower at every ratio {_STEADY}.",
        partial(compresses_better, coder="sp", lower=_SP, higher=_OMP_EQUAL_TIME),
    ),
    Claim(
        "more-faces-are-better",
        "Report §4.4, Figure 20",
        "Dictionaries learned from the whole collection beat Experiment 2's.",
        "Experiment 3 below Experiment 2",
        f"For SP's and for OMP's, test RMSE on the same faces is lower at every ratio {_STEADY}.",
        _more_faces_are_better,
    ),
    Claim(
        "sp-dictionary-under-omp",
        "Report §4.4, Figure 21",
        "Even coded by OMP, SP's dictionary wins at some ratios.",
        "at some ratios",
        f"Its test RMSE is lower at one ratio or more, {_STEADY}. It fails if higher at all.",
        partial(compresses_better, coder="omp", lower=_SP, higher=_OMP, anywhere=True),
    ),
    Claim(
        "fewer-replaced-with-more-faces",
        "Report §4.4, Figure 22",
        "Clearing replaces fewer of SP's atoms than it did in Experiment 2.",
        "seen in the atoms",
        f"Fewer atoms are replaced in Experiment 3's SP run than in Experiment 2's, {_NOISY}.",
        _fewer_replaced_with_more_faces,
    ),
    Claim(
        "sp-atoms-are-local",
        "Report §4.4, Figure 22",
        "SP's atoms, more than OMP's, each stress one area of the face.",
        "seen in the atoms",
        "Among the atoms shown, the share of pixels that holds 90% of an atom's energy is lower "
        f"for SP's {_NOISY}.",
        partial(
            measures_lower,
            table=Table.ATOMS,
            column="covered_area",
            what="share of pixels",
            lower=_SP,
            higher=_OMP,
        ),
    ),
    Claim(
        "sp-faces-are-smoother",
        "Report §4.4, Figures 23 to 25",
        "SP's dictionary rebuilds smoother, less grainy faces.",
        "seen in 9 faces",
        f"The RMS Laplacian of the rebuilt test faces is lower at every ratio {_STEADY}.",
        lambda tables: over_counts(_roughness(tables), "roughness"),
    ),
    Claim(
        "smoother-with-fewer-coefficients",
        "Report §4.4, Figures 23 to 25",
        "That difference grows as the coefficients become fewer.",
        "seen in 9 faces",
        "SP's roughness over OMP's at the lowest ratio is below both 1 and its value at the "
        f"highest, {_STEADY}.",
        _smoother_with_fewer,
    ),
]
