"""The report's claims on Experiment 2 (§4.3): OMP against SP."""

from collections.abc import Iterable
from functools import partial

import numpy as np

from trainlets.study.intervals import NOISY, STEADY, Comparison, conclude
from trainlets.study.report.claims.lookup import by_seed, clocks_note, rows_of, sizes_note
from trainlets.study.report.claims.rivals import (
    OUR_CODE,
    Rivals,
    atoms_measure_lower,
    compresses_better,
    per,
    sp_is_quicker,
    with_control,
)
from trainlets.study.report.histories import errors_at
from trainlets.study.report.names import Label, Table
from trainlets.study.report.plan import Group, RunName
from trainlets.study.tables import Tables
from trainlets.study.verdicts import Claim, Control, Finding, Verdict, all_of

# The report's 2% to 6% are a half to one and a half times the non-zeros that it trained with.
_NEAR_TRAINING = (0.45, 1.6)
_IMPRACTICAL = 10
# The report saw no more of OMP's curve.
_OMP_SWEEPS = 2

_with_control = partial(with_control, Group.TWO)
_SIZES, _TIMES = sizes_note(Group.TWO), sizes_note(Group.TWO, OUR_CODE)


def _gram_free_is_impractical(tables: Tables, sp: Label, omp: Label) -> Finding:
    runs = [RunName(Group.TWO, label) for label in (sp, omp)]
    sp_pace, omp_pace = (per(tables, run, "seconds", "sweeps") for run in runs)
    done = by_seed(tables, Table.RESULTS, runs[1], "sweeps").mean()
    what = (
        f"OMP did {done:.0%} of a sweep in its budget, at {omp_pace.mean() / sp_pace.mean():.3g} "
        f"times SP's time. Seconds for {_IMPRACTICAL} sweeps of SP against one of OMP"
    )
    note = clocks_note(tables, Table.RESULTS, runs)
    return conclude(what, {"": Comparison(_IMPRACTICAL * sp_pace, omp_pace, NOISY)}, note=note)


def _omp_learns_more_per_sweep(tables: Tables, rivals: Rivals) -> Finding:
    sp, omp = (rows_of(tables, Table.TESTS, run) for run in rivals)
    sweeps = sp.groupby("seed")["sweep"].max().clip(upper=omp.groupby("seed")["sweep"].max())
    sweeps = sweeps.clip(upper=_OMP_SWEEPS)
    errors = Comparison(errors_at(omp, "sweep", sweeps), errors_at(sp, "sweep", sweeps), STEADY)
    return conclude(f"Test RMSE after {sweeps.min():g} sweeps, OMP's against SP's", {"": errors})


def _sp_is_ahead_at_all_times(tables: Tables, rivals: Rivals) -> Finding:
    sp, omp = (rows_of(tables, Table.TESTS, run) for run in rivals)
    first_tested, ended = (sp.groupby("seed")["seconds"].agg(end) for end in ("min", "max"))
    parts: dict[str, Comparison] = {}
    early = False
    for sweep, rows in omp.set_index("seed").groupby("sweep"):
        if parts and (rows["seconds"] - ended > 0).any():
            break
        untested = bool((rows["seconds"] - first_tested < 0).any())
        at = f"after OMP's sweep {sweep:g}" + ", where SP's later first test stands in" * untested
        parts[at] = Comparison(errors_at(sp, "seconds", rows["seconds"]), rows["test_rmse"], STEADY)
        early |= untested

    def combine(verdicts: Iterable[Verdict]) -> Verdict:
        # An error that SP reached only later flatters it, so it can count against SP only.
        return all_of([*verdicts, *[Verdict.INCONCLUSIVE] * early])

    note = clocks_note(tables, Table.TESTS, rivals)
    return conclude("Test RMSE, SP's against OMP's", parts, combine, note)


def _sp_replaces_more(tables: Tables, rivals: Rivals) -> Finding:
    sp, omp = (per(tables, run, "replaced", "clearings") for run in rivals)
    what = "Atoms replaced a clearing, OMP's against SP's"
    return conclude(what, {"": Comparison(omp, sp, NOISY)})


CLAIMS = [
    Claim(
        "sp-sweeps-quicker",
        "Report §4.3, Figure 13",
        "SP greatly shortens a sweep.",
        "8 sweeps in under 20 h, against 2 in over 23 h",
        "A sweep takes over 10% less time by parallel, Gram-free SP than by serial OMP.",
        *_with_control(sp_is_quicker),
        _TIMES,
    ),
    Claim(
        "omp-learns-more-per-sweep",
        "Report §4.3, Figure 13",
        "A sweep with OMP gives better atoms than a sweep with SP.",
        "OMP's curve is the steeper",
        "After two sweeps, as many as OMP made, its test RMSE is over 1% below SP's.",
        *_with_control(_omp_learns_more_per_sweep),
        sizes_note(Group.TWO, "As in the report, SP measures the test error of both."),
    ),
    Claim(
        "sp-ahead-at-all-times",
        "Report §4.3, Figure 13",
        "SP has the lower error at every point in time.",
        "SP below OMP throughout",
        "Whenever OMP is tested while SP still runs, SP's test RMSE is over 1% lower.",
        *_with_control(_sp_is_ahead_at_all_times),
        _TIMES,
    ),
    Claim(
        "gram-free-omp-impractical",
        "Report §4.3",
        "Without the Gram matrix OMP is impractical, whereas SP is not.",
        "25% of a sweep in 96 h: about 150 × SP's time per sweep",
        f"With no Gram matrix, {_IMPRACTICAL} sweeps of parallel SP take over 10% less time than "
        "one of serial OMP.",
        partial(_gram_free_is_impractical, sp=Label.SP, omp=Label.OMP_NO_GRAM),
        Control(
            "With the same threads and budget",
            partial(_gram_free_is_impractical, sp=Label.SP_NO_GRAM, omp=Label.OMP_NO_GRAM_PARALLEL),
        ),
        _TIMES,
    ),
    Claim(
        "sp-dictionary-at-low-ratios",
        "Report §4.3, Figure 14",
        "Coded by SP with few non-zeros, SP's dictionary beats OMP's.",
        "at 2% to 6% of the pixels",
        "From a half to 1.5 times the training non-zeros, its mean test RMSE is over 1% lower.",
        *_with_control(compresses_better, coder="sp", sp_first=True, within=_NEAR_TRAINING),
        _SIZES,
    ),
    Claim(
        "omp-dictionary-at-high-ratios",
        "Report §4.3, Figure 14",
        "Coded by SP with more non-zeros, OMP's dictionary beats SP's.",
        "above 6% of the pixels",
        "Over the higher ratios, its mean test RMSE is over 1% lower.",
        *_with_control(
            compresses_better, coder="sp", sp_first=False, within=(_NEAR_TRAINING[1], np.inf)
        ),
        _SIZES,
    ),
    Claim(
        "omp-dictionary-under-omp",
        "Report §4.3, Figure 15",
        "Coded by OMP, OMP's dictionary beats SP's.",
        "OMP below SP",
        "Over all ratios, its mean test RMSE is over 1% lower.",
        *_with_control(compresses_better, coder="omp", sp_first=False),
        _SIZES,
    ),
    Claim(
        "sp-atoms-replaced-more",
        "Report §4.3, Figure 16",
        "Clearing replaced many more of SP's atoms with training faces.",
        "seen in the atoms",
        "A clearing replaces over 10% fewer atoms in OMP's run than in SP's.",
        *_with_control(_sp_replaces_more),
        _SIZES,
    ),
    Claim(
        "sp-atoms-used-unevenly",
        "Report §4.3, Figure 17",
        "The atoms of SP's dictionary are used less evenly than OMP's.",
        "a spikier histogram",
        "The use counts' standard deviation over their mean is over 10% lower for OMP's.",
        *_with_control(
            atoms_measure_lower, column="use_variation", what="Variation of use", sp_first=False
        ),
        sizes_note(Group.TWO, "SP codes the test faces with both dictionaries."),
    ),
]
