"""Whose clock a run has: the quick way's, or a projected one, and how well that matches."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import pandas as pd

from trainlets.study.report.plan import Run


def as_learned(history: pd.DataFrame, label: str) -> pd.DataFrame:
    """A projected run's history on the clock by which it really learned, as that of `label`."""
    real = history.assign(label=label, projected=False, gram=history["quick_gram"])
    real = real.assign(seconds=history["quick_seconds"], threads=history["quick_threads"])
    return real.drop(columns=["quick_seconds", "quick_threads", "quick_gram", "timed_seconds"])


def checked_pairs(runs: Iterable[Run]) -> list[tuple[Run, Run]]:
    """Each projected run that another row makes in full, with that row."""
    runs = list(runs)
    return [
        (run, full)
        for run in runs
        for full in runs
        if run.projected and replace(run, projected=0, label=full.label) == full
    ]


def projection_errors(history: pd.DataFrame, runs: Iterable[Run]) -> pd.DataFrame:
    """Set each projected clock beside the full run's: a row for each such pair and seed."""
    return pd.DataFrame(row for pair in checked_pairs(runs) for row in _compare(history, *pair))


def _compare(history: pd.DataFrame, run: Run, full: Run) -> Iterator[dict[str, object]]:
    steps = history[history["group"] == run.group].set_index(["label", "seed"]).sort_index()
    for seed in run.all_seeds:
        ours, real = (steps.loc[[(each.label, seed)]].reset_index() for each in (run, full))
        comparable = ours["processor"].iloc[0] == real["processor"].iloc[0]
        excess = (100 * (ours["seconds"] / real["seconds"] - 1)).where(real["test_rmse"].notna())
        yield {
            "group": run.group,
            "label": full.label,
            "seed": seed,
            "steps_timed": ours["timed_seconds"].count(),
            "seconds": real["seconds"].iloc[-1],
            "projected_seconds": ours["seconds"].iloc[-1],
            "same_processor": comparable,
            "excess_percent": excess.iloc[-1] if comparable else None,
            "worst_percent": excess.abs().max() if comparable else None,
            "test_rmse": real["test_rmse"].iloc[-1],
            "projected_test_rmse": ours["test_rmse"].iloc[-1],
        }
