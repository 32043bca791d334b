"""The report's claims on Experiment 2 (§4.3): OMP against SP."""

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
from trainlets.study.report.names import Label, Table
from trainlets.study.report.plan import Experiment, Group, RunName
from trainlets.study.report.pursuit_comparisons import (
    PACE_RULE,
    compresses_better,
    measures_lower,
    paces_of,
    sp_is_quicker,
)
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    INCONCLUSIVE,
    REPRODUCED,
    Claim,
    Finding,
    all_of,
)

# The report's 2% to 6% are a half to one and a half times the non-zeros that it trained with.
_NEAR_TRAINING = (0.45, 1.6)
_IMPRACTICAL = 10
_SP, _OMP = RunName(Group.TWO, Label.SP), RunName(Group.TWO, Label.OMP)


def _gram_free_is_impractical(tables: Tables) -> Finding:
    table = paces_of(tables, Experiment.TWO, Label.SP_NO_GRAM, Label.OMP_NO_GRAM)
    paces = pair(table, "pace", [Label.SP_NO_GRAM], [Label.OMP_NO_GRAM])
    omp = table[table["label"] == Label.OMP_NO_GRAM]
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
    tests = tables[Table.TESTS.of(Experiment.TWO)]
    sp, omp = (tests[tests["label"] == label] for label in (Label.SP, Label.OMP))
    pairs, tested = [], []
    for _, rows in omp.groupby("examples"):
        moment = rows[axis].mean()
        errors = [np.interp(moment, run[axis], run["test_rmse"]) for _, run in sp.groupby("seed")]
        both = pd.concat([pd.DataFrame({"label": Label.SP, "test_rmse": errors}), rows])
        pairs.append(pair(both, "test_rmse", [Label.SP], [Label.OMP]))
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


_STEADY, _NOISY = margin_in_words(STEADY), margin_in_words(NOISY)

CLAIMS = [
    Claim(
        "sp-sweeps-quicker",
        "Report §4.3, Figure 13",
        "SP greatly shortens a sweep.",
        "8 sweeps in under 20 h, against 2 in over 23 h",
        PACE_RULE,
        partial(sp_is_quicker, experiment=Experiment.TWO),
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
        partial(compresses_better, coder="sp", lower=_SP, higher=_OMP, within=_NEAR_TRAINING),
    ),
    Claim(
        "omp-dictionary-at-high-ratios",
        "Report §4.3, Figure 14",
        "Coded by SP with more non-zeros, OMP's dictionary beats SP's.",
        "above 6% of the pixels",
        f"At every higher ratio, its test RMSE is lower {_STEADY}.",
        partial(
            compresses_better,
            coder="sp",
            lower=_OMP,
            higher=_SP,
            within=(_NEAR_TRAINING[1], np.inf),
        ),
    ),
    Claim(
        "omp-dictionary-under-omp",
        "Report §4.3, Figure 15",
        "Coded by OMP, OMP's dictionary beats SP's.",
        "OMP below SP",
        f"At every ratio, its test RMSE is lower {_STEADY}.",
        partial(compresses_better, coder="omp", lower=_OMP, higher=_SP),
    ),
    Claim(
        "sp-atoms-replaced-more",
        "Report §4.3, Figure 16",
        "Clearing replaced many more of SP's atoms with training faces.",
        "seen in the atoms",
        f"Fewer atoms are replaced in OMP's run than in SP's, {_NOISY}.",
        partial(
            measures_lower,
            table=Table.RESULTS,
            column="replaced",
            what="atoms replaced:",
            lower=_OMP,
            higher=_SP,
        ),
    ),
    Claim(
        "sp-atoms-used-unevenly",
        "Report §4.3, Figure 17",
        "The atoms of SP's dictionary are used less evenly than OMP's.",
        "a spikier histogram",
        f"The use counts' standard deviation over their mean is lower for OMP's {_NOISY}.",
        partial(
            measures_lower,
            table=Table.ATOMS,
            column="use_variation",
            what="variation",
            lower=_OMP,
            higher=_SP,
        ),
    ),
]
