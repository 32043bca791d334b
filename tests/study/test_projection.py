"""Projected clocks, and the processors that a run's clock comes from."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from study.test_plan import settings
from study.test_runs import RUN, SETTINGS, train

import trainlets as tl
from trainlets.plots.curves import draw_errors
from trainlets.plots.style import Line
from trainlets.runtime.clock import leave_out
from trainlets.study.config.feasibility import check_settings
from trainlets.study.report import projection, training
from trainlets.study.report.clocks import as_learned, projection_errors
from trainlets.study.report.histories import error_curves
from trainlets.study.report.plan import plan_runs

SLOW = {"thresholding": "atomwise", "use_gram": False, "checkpoint_interval": 0}
FULL = replace(RUN, label="full", settings=SETTINGS | SLOW, serial=True, seeds=1)
PROJECTED = replace(FULL, label="projected", projected=2)


@pytest.fixture
def copies(monkeypatch):
    """Makes each timed step last 1,000 s, and lists the threads, Gram matrix and error of each."""
    seen, take_step = [], projection.take_step

    def slow_step(copy, *arguments):
        seen.append((copy.device.threads, copy.use_gram, take_step(copy, *arguments)))
        leave_out(-1000)

    monkeypatch.setattr(projection, "take_step", slow_step)
    return seen


def test_a_projected_run_learns_the_quick_way_and_takes_the_clock_of_its_own(tmp_path, copies):
    history = train(PROJECTED, tmp_path / "projected", threads=2)
    quick = train(replace(PROJECTED.quick_way, label="quick"), tmp_path / "quick", threads=2)
    atoms = [tl.load(tmp_path / name / "5.npz").components_ for name in ("projected", "quick")]
    np.testing.assert_array_equal(*atoms)

    timed = history.dropna(subset="timed_seconds")
    assert list(timed["step"]) == [3, 7]
    assert copies == [(1, False, pytest.approx(error, rel=1e-4)) for error in timed["train_rmse"]]
    assert list(history["seconds"]) == pytest.approx(1000 * history["step"], rel=0.1)
    own = history[["threads", "gram", "projected"]].drop_duplicates()
    assert own.to_numpy().tolist() == [[1, False, True]]

    learned, clocks = as_learned(history, "quick"), ["seconds", "peak_mb"]
    pd.testing.assert_frame_equal(learned.drop(columns=clocks), quick.drop(columns=clocks))
    assert learned["seconds"].max() < 1000


def test_a_resumed_run_keeps_its_timed_steps_and_names_both_processors(
    tmp_path, monkeypatch, copies
):
    def die(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(training, "save", die)
        patch.setattr(training, "processor_name", lambda: "earlier")
        train(PROJECTED, tmp_path)
    monkeypatch.setattr(training, "processor_name", lambda: "later")
    history = train(PROJECTED, tmp_path)
    assert history["timed_seconds"].count() == len(copies) == 2
    assert set(history["processor"]) == {"earlier and later"}


def test_steps_between_the_timed_ones_are_interpolated_and_clearing_is_added():
    quick = pd.DataFrame({"seconds": np.cumsum([4, 1, 1, 3, 1, 9, 1]), "cleared": False})
    quick.loc[3, "cleared"] = True
    timed = np.array([np.nan, 10, np.nan, np.nan, 16, np.nan, np.nan])
    steps = np.diff(projection.projected_seconds(quick, timed), prepend=0)
    assert list(steps) == [10 + 3, 10, 12, 14 + 2, 16, 16, 16]


def test_a_projection_is_checked_against_the_full_run_and_named_in_its_figure(tmp_path, copies):
    ours, full = (train(run, tmp_path) for run in (PROJECTED, FULL))
    full["seconds"] = ours["seconds"] / np.where(full["step"] < 8, 1.5, 1.25)
    other = replace(FULL, label="other", train=24)
    (row,) = projection_errors(pd.concat([ours, full]), [PROJECTED, other, FULL]).itertuples()
    assert (row.label, row.excess_percent, row.worst_percent) == pytest.approx(("full", 25, 50))
    assert row.projected_test_rmse == pytest.approx(row.test_rmse, rel=1e-3)

    lines = [Line(RUN.group, label, "red", "-", label[0]) for label in ("projected", "full")]
    curves = error_curves(pd.concat([ours, full.assign(processor="another")]))
    figure = draw_errors(curves, lines, [("seconds", "test")])
    assert figure.axes[0].get_xlabel().endswith(", projected for p")
    first, second = (" ".join(text.get_text().split()) for text in figure.legends[0].texts[:2])
    assert "projected clock" in first
    assert second == "f: 1 thread; timed on another"


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ("SP_Gram: {same_run_as: SP}", "must name a projected run"),
        ("SP: {projected: 2}, OMP_parallel: {same_run_as: SP}", "they differ in pursuit$"),
        ("OMP_no_Gram: {projected: 2}", "needs no max_time"),
        ("SP: {projected: 2, update: adaptive}", "needs update: published"),
    ],
)
def test_a_clock_that_cannot_be_projected_is_refused(rows, cause):
    config = settings(changes=f"experiment2: {{runs: {{{rows}}}}}")
    with pytest.raises(ValueError, match=cause):
        check_settings(config, plan_runs(config).values())
