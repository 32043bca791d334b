"""From the runs' step-by-step histories to the tables that curves and claims read."""

from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from trainlets.study.intervals import interval
from trainlets.study.report.clocks import checked_pairs, projection_errors
from trainlets.study.report.names import ATOMWISE, Table
from trainlets.study.report.plan import Experiment, Group, Run

_RUN = ["group", "label"]
_CLOCK = ["processor", "projected"]
_FEWEST_BATCHES = 8


def summary_kinds(runs: Sequence[Run]) -> list[Table]:
    """The tables that follow from the histories of one experiment's `runs`."""
    varied = [run.label for run in runs if run.group == Group.EFFECTS]
    optional = {
        Table.DIFFERENCES: runs[0].experiment == Experiment.ONE,
        Table.EFFECTS: "base" in varied and len(varied) > 1,
        Table.PROJECTION: checked_pairs(runs),
    }
    return [Table.RESULTS, Table.TESTS, Table.CURVES, *filter(optional.get, optional)]


def summarise(history: pd.DataFrame, runs: Sequence[Run]) -> dict[Table, pd.DataFrame]:
    makers = {
        Table.RESULTS: lambda: final_results(history),
        Table.TESTS: lambda: tested_steps(history),
        Table.CURVES: lambda: error_curves(history),
        Table.DIFFERENCES: lambda: differences(tested_steps(history)),
        Table.EFFECTS: lambda: setting_effects(final_results(history), runs),
        Table.PROJECTION: lambda: projection_errors(history, runs),
    }
    return {kind: makers[kind]() for kind in summary_kinds(runs)}


def final_results(history: pd.DataFrame) -> pd.DataFrame:
    """Return a row per run and seed, with where it ended."""
    at_clearings = history["replaced"].where(history["cleared"].astype(bool))
    seeds = history.assign(at_clearings=at_clearings).groupby([*_RUN, "seed"], sort=False)
    return seeds.agg(
        threads=("threads", "last"),
        sweeps=("sweep", "last"),
        examples=("examples", "last"),
        seconds=("seconds", "last"),
        test_rmse=("test_rmse", "last"),
        replaced=("replaced", "sum"),
        first_replaced=("at_clearings", "first"),
        clearings=("cleared", "sum"),
        peak_mb=("peak_mb", "max"),
        **{column: (column, "last") for column in _CLOCK},
    ).reset_index()


def tested_steps(history: pd.DataFrame) -> pd.DataFrame:
    """Keep the steps after which the test error was measured."""
    columns = [*_RUN, "seed", "sweep", "examples", "seconds", "test_rmse", *_CLOCK]
    return history.dropna(subset="test_rmse")[columns]


def errors_at(tests: pd.DataFrame, axis: str, moments: pd.Series) -> pd.Series:
    """One run's test error at a moment for each seed, interpolated between its `tests`."""
    errors = {
        seed: np.interp(moments[seed], rows[axis], rows["test_rmse"])
        for seed, rows in tests.groupby("seed")
        if seed in moments
    }
    return pd.Series(errors, dtype=float)


def errors_at_equal_time(runs: Sequence[pd.DataFrame]) -> list[pd.Series]:
    """Each run's test error by seed, at the time when the first of them ends."""
    ends = pd.concat([tests.groupby("seed")["seconds"].max() for tests in runs], axis=1)
    return [errors_at(tests, "seconds", ends.min(axis=1)) for tests in runs]


def differences(tests: pd.DataFrame) -> pd.DataFrame:
    """Each run's test error above its group's atom-wise run's, in percent, with its interval."""
    rows = []
    for group, members in tests.groupby("group", sort=False):
        runs = dict(list(members.groupby("label", sort=False)))
        base = next(label for label in (*ATOMWISE, *runs) if label in runs)
        for label, run in runs.items():
            both = [run, runs[base]]
            ends = [each.groupby("seed")["test_rmse"].last() for each in both]
            one_clock = pd.concat(both)["processor"].nunique() == 1
            for basis, (own, other) in {"time": errors_at_equal_time(both), "end": ends}.items():
                percent = (100 * (own / other - 1)).dropna().to_numpy()
                excess = interval(percent if one_clock or basis == "end" else percent[:0])
                about = {"group": group, "label": label, "base": base, "basis": basis}
                rows.append(about | excess._asdict())
    return pd.DataFrame(rows)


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
    by_step = steps.groupby([*_RUN, "step"], sort=False)
    curve = by_step[["sweep", "examples", "seconds", "train_rmse", "test_rmse"]].mean()
    window = max(_FEWEST_BATCHES, round(len(curve) / curve["sweep"].max() / 5))
    whole = np.floor(curve["sweep"].to_numpy() + 1e-9)
    return curve.assign(
        train_rmse=curve["train_rmse"].rolling(window, min_periods=1).mean(),
        threads=by_step["threads"].first(),
        device=by_step["device"].first(),
        processor=" and ".join(sorted({*steps["processor"]})),
        projected=by_step["projected"].first(),
        test_spread=by_step["test_rmse"].std(),
        ends_sweep=np.diff(whole, prepend=0) > 0,
    ).reset_index()
