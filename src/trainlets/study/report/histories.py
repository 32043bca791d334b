"""From the runs' step-by-step histories to the tables that curves and claims read."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from trainlets.study.report.plan import Group, Run

_RUN = ["group", "label"]
_FEWEST_BATCHES = 8


def final_results(history: pd.DataFrame) -> pd.DataFrame:
    """Return a row per run and seed, with where it ended."""
    seeds = history.groupby([*_RUN, "seed"], sort=False)
    return seeds.agg(
        threads=("threads", "last"),
        sweeps=("sweep", "last"),
        examples=("examples", "last"),
        seconds=("seconds", "last"),
        test_rmse=("test_rmse", "last"),
        replaced=("replaced", "sum"),
    ).reset_index()


def tested_steps(history: pd.DataFrame) -> pd.DataFrame:
    """Keep the steps after which the test error was measured."""
    columns = [*_RUN, "seed", "sweep", "examples", "seconds", "test_rmse"]
    return history.dropna(subset="test_rmse")[columns]


def error_curves(history: pd.DataFrame) -> pd.DataFrame:
    """Return a row per run and step, averaged over seeds.

    The training error is that of the last fifth of a sweep, or of the last few batches if those
    are more. `ends_sweep` marks the steps that get a star.
    """
    return pd.concat(_curve(steps) for _, steps in history.groupby(_RUN, sort=False))


def setting_effects(results: pd.DataFrame, runs: Iterable[Run]) -> pd.DataFrame:
    """Return a row for each varied setting and each of its values, the base run's included."""
    varied = {run.label: run for run in runs if run.group == Group.EFFECTS}
    base = varied.pop("base")
    points = [(label.partition("-")[0], run) for label, run in varied.items()]
    points = [(setting, base) for setting in dict(points)] + points
    rows = []
    for setting, run in points:
        seeds = results[(results["group"] == run.group) & (results["label"] == run.label)]
        rows.append(
            {
                "setting": setting,
                "value": run.settings[setting],
                "is_base": run is base,
                "test_rmse": seeds["test_rmse"].mean(),
                "spread": seeds["test_rmse"].std(),
                "replaced": seeds["replaced"].mean(),
            }
        )
    return pd.DataFrame(rows)


def _curve(steps: pd.DataFrame) -> pd.DataFrame:
    if steps.groupby("seed").size().nunique() > 1:
        # Under a time budget seeds stop at different steps, and have no mean curve.
        steps = steps[steps["seed"] == steps["seed"].min()]
    # Clearing makes its new atoms from the batch that is coded next, which flatters that batch.
    steps = steps.assign(train_rmse=steps["train_rmse"].where(steps["replaced"] == 0))
    by_step = steps.groupby([*_RUN, "threads", "device", "step"], sort=False)
    curve = by_step[["sweep", "examples", "seconds", "train_rmse", "test_rmse"]].mean()
    window = max(_FEWEST_BATCHES, round(len(curve) / curve["sweep"].max() / 5))
    whole = np.floor(curve["sweep"].to_numpy() + 1e-9)
    return curve.assign(
        train_rmse=curve["train_rmse"].rolling(window, min_periods=1).mean(),
        test_spread=by_step["test_rmse"].std(),
        ends_sweep=np.diff(whole, prepend=0) > 0,
    ).reset_index()
