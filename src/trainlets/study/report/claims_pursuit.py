"""The report's claims on OMP against SP: Experiments 2 (§4.3) and 3 (§4.4)."""

from dataclasses import replace
from functools import partial

import numpy as np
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
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    Claim,
    Finding,
    all_of,
)

# The report's 2% to 6% are a half to one and a half times the non-zeros that it trained with.
_NEAR_TRAINING = (0.45, 1.6)
_IMPRACTICAL = 10
_SP, _OMP = ["SP"], ["OMP"]


def _lower(
    tables: Tables, name: str, column: str, what: str, lower: str, higher: str, floor: float
) -> Finding:
    return all_lower(what, {"": pair(tables[name], column, [lower], [higher])}, floor)


def _paces(tables: Tables, experiment: int, *labels: str) -> pd.DataFrame:
    results = tables[f"experiment{experiment}_results"]
    results = results[results["label"].isin(labels)]
    return results.assign(pace=results["seconds"] / results["sweeps"])


def _sp_is_quicker(tables: Tables, experiment: int) -> Finding:
    paces = pair(_paces(tables, experiment, "SP", "OMP"), "pace", _SP, _OMP)
    found = all_lower("seconds per sweep:", {"": paces}, NOISY)
    parallel = _paces(tables, experiment, "OMP_parallel")["pace"]
    aside = f" (OMP on SP's threads: {parallel.mean():.4g})" if len(parallel) else ""
    return replace(found, measured=found.measured + aside)


def _gram_free_is_impractical(tables: Tables) -> Finding:
    table = _paces(tables, 2, "SP_no_Gram", "OMP_no_Gram")
    paces = pair(table, "pace", ["SP_no_Gram"], ["OMP_no_Gram"])
    omp = table[table["label"] == "OMP_no_Gram"]
    measured = (
        f"OMP did {omp['sweeps'].mean():.0%} of a sweep in {omp['seconds'].mean():.3g} s: "
        f"{paces.higher / paces.lower:.3g} × the time per sweep of SP, both without the Gram matrix"
    )
    verdict = replace(paces, lower=_IMPRACTICAL * paces.lower).verdict(NOISY)
    return finding(measured, [paces], verdict)


def _errors_when_omp_was_tested(tables: Tables, axis: str) -> tuple[list[Pair], list[bool]]:
    """Pair SP's test error, interpolated along `axis`, with each of OMP's.

    Also tell for each whether SP had been tested by then; if not, its first test stands in.
    """
    tests = tables["experiment2_tests"]
    sp, omp = (tests[tests["label"] == label] for label in ("SP", "OMP"))
    pairs, tested = [], []
    for _, rows in omp.groupby("examples"):
        moment = rows[axis].mean()
        errors = [np.interp(moment, run[axis], run["test_rmse"]) for _, run in sp.groupby("seed")]
        both = pd.concat([pd.DataFrame({"label": "SP", "test_rmse": errors}), rows])
        pairs.append(pair(both, "test_rmse", _SP, _OMP))
        tested.append(moment >= sp.groupby("seed")[axis].min().max())
    return pairs, tested


def _omp_learns_more_per_sweep(tables: Tables) -> Finding:
    last = _errors_when_omp_was_tested(tables, "examples")[0][-1]
    turned = replace(last, lower=last.higher, higher=last.lower)
    return all_lower("test RMSE", {"after OMP's sweeps": turned}, STEADY)


def _sp_is_ahead_at_all_times(tables: Tables) -> Finding:
    pairs, tested = _errors_when_omp_was_tested(tables, "seconds")
    verdicts = [each.verdict(STEADY) for each in pairs]
    # A test that SP reached only later flatters it, so it can count against SP but not for it.
    verdict = all_of(
        INCONCLUSIVE if verdict == REPRODUCED and not in_time else verdict
        for verdict, in_time in zip(verdicts, tested, strict=True)
    )
    return finding("test RMSE at OMP's tests: " + "; ".join(map(str, pairs)), pairs, verdict)


def _at_each_count(
    errors: pd.DataFrame, coder: str, lower: str, higher: str, column: str = "rmse"
) -> list[Pair]:
    """Compare two runs, named as "<experiment's number> <label>", at each count of non-zeros."""
    errors = errors[errors["coder"] == coder]
    errors = errors.assign(label=errors["group"].str[-1] + " " + errors["label"])
    return [pair(rows, column, [lower], [higher]) for _, rows in errors.groupby("nonzeros")]


def _over_counts(pairs: list[Pair], what: str = "test RMSE", anywhere: bool = False) -> Finding:
    if not pairs:
        return Finding("no ratio in that range was evaluated", np.nan, 0, INCONCLUSIVE)
    verdicts = [each.verdict(STEADY) for each in pairs]
    won, lost = verdicts.count(REPRODUCED), verdicts.count(NOT_REPRODUCED)
    measured = (
        f"as claimed at {won} of {len(pairs)} points, the reverse at {lost}; "
        f"{what} {pairs[0]} at the first, {pairs[-1]} at the last"
    )
    if anywhere:
        verdict = REPRODUCED if won else NOT_REPRODUCED if lost == len(pairs) else INCONCLUSIVE
        return finding(measured, pairs, verdict)
    return finding(measured, pairs, all_of(verdicts))


def _compresses_better(
    tables: Tables,
    coder: str,
    lower: str,
    higher: str,
    within: tuple[float, float] = (0, np.inf),
    anywhere: bool = False,
) -> Finding:
    errors = tables[f"experiment{lower[0]}_errors"]
    errors = errors[errors["of_training"].between(*within, inclusive="right")]
    return _over_counts(_at_each_count(errors, coder, lower, higher), anywhere=anywhere)


def _more_faces_are_better(tables: Tables) -> Finding:
    errors = tables["experiment3_errors"]
    rivals = [("3 SP", "2 SP"), ("3 OMP", "2 OMP")]
    return _over_counts([each for two in rivals for each in _at_each_count(errors, "sp", *two)])


def _fewer_replaced_with_more_faces(tables: Tables) -> Finding:
    both = pd.concat([tables["experiment2_results"], tables["experiment3_results"]])
    sp = both[both["label"] == "SP"].assign(label=lambda table: table["group"])
    replaced = pair(sp, "replaced", ["experiment3"], ["experiment2"])
    return all_lower("atoms replaced:", {"": replaced}, NOISY)


def _roughness(tables: Tables) -> list[Pair]:
    return _at_each_count(tables["experiment3_errors"], "sp", "3 SP", "3 OMP", "roughness")


def _smoother_with_fewer(tables: Tables) -> Finding:
    pairs = _roughness(tables)
    fewest, most = (each.lower / each.higher for each in (pairs[0], pairs[-1]))
    spread = max(each.spread / each.higher for each in (pairs[0], pairs[-1]))
    # Where SP's faces are the rougher ones, no advantage of SP's is there to grow.
    ratios = Pair(fewest, min(most, 1.0), spread, pairs[0].seeds)
    measured = f"SP's roughness over OMP's: {fewest:.3g} at the lowest ratio, {most:.3g} at the top"
    return finding(measured, [ratios], ratios.verdict(STEADY))


_STEADY, _NOISY = margin_in_words(STEADY), margin_in_words(NOISY)
_PACE = f"Parallel SP takes less time per sweep than serial OMP, as in the report, {_NOISY}."

CLAIMS = [
    Claim(
        "sp-sweeps-quicker",
        "Report §4.3, Figure 13",
        "SP greatly shortens a sweep.",
        "8 sweeps in under 20 h, against 2 in over 23 h",
        _PACE,
        partial(_sp_is_quicker, experiment=2),
    ),
    Claim(
        "omp-learns-more-per-sweep",
        "Report §4.3, Figure 13",
        "A sweep with OMP gives better atoms than a sweep with SP.",
        "OMP's curve is the steeper",
        f"OMP's final test RMSE is below SP's after as many examples, {_STEADY}.",
        _omp_learns_more_per_sweep,
    ),
    Claim(
        "sp-ahead-at-all-times",
        "Report §4.3, Figure 13",
        "SP has the lower error at every point in time.",
        "SP below OMP throughout",
        f"Whenever serial OMP is tested, parallel SP's interpolated test RMSE is lower {_STEADY}.",
        _sp_is_ahead_at_all_times,
    ),
    Claim(
        "gram-free-omp-impractical",
        "Report §4.3",
        "Without the Gram matrix OMP is impractical, whereas SP is not.",
        "25% of a sweep in 96 h: about 150 × SP's time per sweep",
        f"With no Gram matrix, serial OMP's time per sweep exceeds {_IMPRACTICAL} × parallel SP's "
        f"{_NOISY}.",
        _gram_free_is_impractical,
    ),
    Claim(
        "sp-dictionary-at-low-ratios",
        "Report §4.3, Figure 14",
        "Coded by SP with few non-zeros, SP's dictionary beats OMP's.",
        "at 2% to 6% of the pixels",
        f"From a half to 1.5 times the training non-zeros, its test RMSE is lower {_STEADY}.",
        partial(
            _compresses_better, coder="sp", lower="2 SP", higher="2 OMP", within=_NEAR_TRAINING
        ),
    ),
    Claim(
        "omp-dictionary-at-high-ratios",
        "Report §4.3, Figure 14",
        "Coded by SP with more non-zeros, OMP's dictionary beats SP's.",
        "above 6% of the pixels",
        f"At every higher ratio, its test RMSE is lower {_STEADY}.",
        partial(
            _compresses_better,
            coder="sp",
            lower="2 OMP",
            higher="2 SP",
            within=(_NEAR_TRAINING[1], np.inf),
        ),
    ),
    Claim(
        "omp-dictionary-under-omp",
        "Report §4.3, Figure 15",
        "Coded by OMP, OMP's dictionary beats SP's.",
        "OMP below SP",
        f"At every ratio, its test RMSE is lower {_STEADY}.",
        partial(_compresses_better, coder="omp", lower="2 OMP", higher="2 SP"),
    ),
    Claim(
        "sp-atoms-replaced-more",
        "Report §4.3, Figure 16",
        "Clearing replaced many more of SP's atoms with training faces.",
        "seen in the atoms",
        f"Fewer atoms are replaced in OMP's run than in SP's, {_NOISY}.",
        lambda tables: _lower(
            tables, "experiment2_results", "replaced", "atoms replaced:", "OMP", "SP", NOISY
        ),
    ),
    Claim(
        "sp-atoms-used-unevenly",
        "Report §4.3, Figure 17",
        "The atoms of SP's dictionary are used less evenly than OMP's.",
        "a spikier histogram",
        f"The use counts' standard deviation over their mean is lower for OMP's {_NOISY}.",
        lambda tables: _lower(
            tables, "experiment2_atoms", "use_variation", "variation", "OMP", "SP", NOISY
        ),
    ),
    Claim(
        "sp-sweeps-quicker-on-all-faces",
        "Report §4.4",
        "On the whole collection, SP gets through the faces far sooner than OMP.",
        "2 sweeps in 36 h, against 40% of one in 48 h",
        _PACE,
        partial(_sp_is_quicker, experiment=3),
    ),
    Claim(
        "sp-dictionary-at-all-ratios",
        "Report §4.4, Figure 19",
        "Coded by SP, SP's dictionary beats OMP's at every ratio.",
        "2 sweeps of SP below 0.4 of OMP",
        f"With the report's numbers of sweeps, its test RMSE is lower at every ratio {_STEADY}.",
        partial(_compresses_better, coder="sp", lower="3 SP", higher="3 OMP"),
    ),
    Claim(
        "sp-dictionary-at-equal-time",
        "Report §4.4, Figure 19",
        "It does so although OMP was given at least as much time.",
        "36 h of SP below 48 h of OMP",
        f"Against serial OMP given SP's time, its test RMSE is lower at every ratio {_STEADY}.",
        partial(_compresses_better, coder="sp", lower="3 SP", higher="3 OMP_equal_time"),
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
        partial(_compresses_better, coder="omp", lower="3 SP", higher="3 OMP", anywhere=True),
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
        lambda tables: _lower(
            tables, "experiment3_atoms", "covered_area", "share of pixels", "SP", "OMP", NOISY
        ),
    ),
    Claim(
        "sp-faces-are-smoother",
        "Report §4.4, Figures 23 to 25",
        "SP's dictionary rebuilds smoother, less grainy faces.",
        "seen in 9 faces",
        f"The RMS Laplacian of the rebuilt test faces is lower at every ratio {_STEADY}.",
        lambda tables: _over_counts(_roughness(tables), "roughness"),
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
