"""How the claims of Experiments 2 and 3 compare a run of SP with one of OMP."""

from dataclasses import replace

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
from trainlets.study.report.names import Coder, Label, Table
from trainlets.study.report.plan import Experiment, RunName
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    INCONCLUSIVE,
    NOT_REPRODUCED,
    REPRODUCED,
    Finding,
    all_of,
)

PACE_RULE = (
    "Parallel SP takes less time per sweep than serial OMP, as in the report, "
    f"{margin_in_words(NOISY)}."
)


def measures_lower(
    tables: Tables, table: Table, column: str, what: str, lower: RunName, higher: RunName
) -> Finding:
    """Judge that a noisy measure, such as a count, is lower for one run than for another."""
    rows = tables[table.of(lower.group.experiment)]
    return all_lower(what, {"": pair(rows, column, [lower.label], [higher.label])}, NOISY)


def paces_of(tables: Tables, experiment: Experiment, *labels: Label) -> pd.DataFrame:
    results = tables[Table.RESULTS.of(experiment)]
    results = results[results["label"].isin(labels)]
    return results.assign(pace=results["seconds"] / results["sweeps"])


def sp_is_quicker(tables: Tables, experiment: Experiment) -> Finding:
    paces = pair(paces_of(tables, experiment, Label.SP, Label.OMP), "pace", [Label.SP], [Label.OMP])
    found = all_lower("seconds per sweep:", {"": paces}, NOISY)
    parallel = paces_of(tables, experiment, Label.OMP_PARALLEL)["pace"]
    aside = f" (OMP on SP's threads: {parallel.mean():.4g})" if len(parallel) else ""
    return replace(found, measured=found.measured + aside)


def at_each_count(
    errors: pd.DataFrame, coder: Coder, lower: RunName, higher: RunName, column: str = "rmse"
) -> list[Pair]:
    """Compare two runs at each count of non-zeros."""
    counts = errors[errors["coder"] == coder].groupby("nonzeros")
    return [pair(rows, column, [lower], [higher], by=["group", "label"]) for _, rows in counts]


def over_counts(pairs: list[Pair], what: str = "test RMSE", anywhere: bool = False) -> Finding:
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


def compresses_better(
    tables: Tables,
    coder: Coder,
    lower: RunName,
    higher: RunName,
    within: tuple[float, float] = (0, np.inf),
    anywhere: bool = False,
) -> Finding:
    errors = tables[Table.ERRORS.of(lower.group.experiment)]
    errors = errors[errors["of_training"].between(*within, inclusive="right")]
    return over_counts(at_each_count(errors, coder, lower, higher), anywhere=anywhere)
