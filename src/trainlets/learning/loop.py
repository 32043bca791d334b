"""The one OSDL loop: code a batch, move the atoms, threshold, and now and then clear."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np

from trainlets.dictionary.norms import energies
from trainlets.kernels.checks import checked_array, checked_move
from trainlets.learning.clearing import Clearing
from trainlets.learning.progress import Progress
from trainlets.learning.schedule import Schedule
from trainlets.learning.steps import StepRule
from trainlets.learning.thresholding import AtomwiseThresholding, GlobalThresholding, Thresholding
from trainlets.learning.training_data import Signals
from trainlets.learning.training_state import Training
from trainlets.runtime.clock import working_seconds
from trainlets.runtime.threads import serial_blas

HISTORY_COLUMNS = ("step", "sweep", "examples", "seconds", "train_rmse", "test_rmse", "replaced")
History = dict[str, list[float]]


@dataclass(frozen=True)
class Parts:
    step_rule: StepRule
    thresholding: Thresholding
    clearing: Clearing | None


def check_history(columns: dict[str, np.ndarray]) -> None:
    """Check a history that comes from a file."""
    steps = np.arange(1, len(columns["step"]) + 1)
    if not len(steps) or not np.array_equal(columns["step"], steps):
        raise ValueError("its history does not count steps from 1")
    for name in HISTORY_COLUMNS:
        values = columns[name]
        numbers = values.shape == steps.shape and values.dtype.kind in "iuf"
        if not numbers or not (name.endswith("rmse") or ((values >= 0) & (values < 1e15)).all()):
            raise ValueError(f"its history lacks a valid {name} for each step")


def take_step(training: Training, parts: Parts, signals: Signals) -> float:
    """Learn from one batch. Returns its RMSE before the move, in the data's units."""
    device = training.device
    if training.use_gram and signals.masks is None:
        training.hold_gram()
    batch = training.code(signals)
    move = parts.step_rule.move(training, batch)
    if move.values is not None:
        atoms, dtype = training.atoms, training.basis.dtype
        values = checked_array(
            device, move.values, (len(atoms.values),), dtype, "the move's values"
        )
        training.set_atoms(atoms._replace(values=values), check=False)
    move = checked_move(device, move, training.shape, training.basis.dtype)
    built_in = type(parts.thresholding) in (AtomwiseThresholding, GlobalThresholding)
    training.set_atoms(parts.thresholding(training, move), check=not built_in)
    training.uses += device.download((batch.codes != 0).sum(0))
    training.steps_done += 1
    seen = (
        np.prod(signals.rows.shape) if signals.masks is None else max(int(signals.masks.sum()), 1)
    )
    # A move that is not finite shows in this one number too, so a GPU is asked only once.
    with np.errstate(invalid="ignore"):
        poison = 0 * (move.weights.sum() + move.decay.sum())
    energy = float(energies(device, batch.residuals).sum() + poison)
    if not np.isfinite(energy):
        raise ValueError(
            f"training overflowed at step {training.steps_done}: some values are far outside "
            "data_range and need a mask, or a custom part has diverged"
        )
    return (energy / seen) ** 0.5 / training.examples.scale


def run(
    training: Training,
    parts: Parts,
    schedule: Schedule,
    history: History,
    *,
    first_step: int = 0,
    open_ended: bool = False,
    max_time: float | None = None,
    test: Callable[[], float] | None = None,
    save: Callable[[], None] | None = None,
    verbose: bool | None = None,
) -> None:
    """Train from the schedule's `first_step` to its end, adding a row to `history` per step.

    The clock leaves out `test`, `save` and compilation (§3.4). A clearing that is due waits for
    the next step, so a run never ends on one. An `open_ended` run is one of many, as under
    `partial_fit`.
    """

    def latest(column: str) -> float:
        return history[column][-1] if history[column] else 0

    def read(step: int) -> Signals:
        return training.examples.read(schedule.batch(step))

    def progress(steps: int) -> float:
        return max(steps / schedule.n_steps, latest("seconds") / max_time if max_time else 0)

    started = working_seconds()
    if not history["step"]:
        training.set_atoms(parts.step_rule.start(training))
    if progress(first_step) >= 1:
        return
    bar = Progress(schedule.n_steps, first_step, progress(first_step), verbose)
    with bar, serial_blas(), ThreadPoolExecutor(1) as reader:
        upcoming = reader.submit(read, first_step)
        for step in range(first_step, schedule.n_steps):
            signals = training.upload(upcoming.result())
            if step + 1 < schedule.n_steps:
                upcoming = reader.submit(read, step + 1)
            training.progress = None if open_ended else progress(step)
            clears = parts.clearing is not None and schedule.clears_after(step)
            replaced = parts.clearing(training, signals) if parts.clearing and clears else 0
            if step % schedule.steps_per_sweep == 0:
                training.uses[:] = 0
            error = take_step(training, parts, signals)

            row = (
                training.steps_done,
                round(latest("sweep") * schedule.steps_per_sweep + 1, 6) / schedule.steps_per_sweep,
                latest("examples") + len(signals.rows),
                latest("seconds") + working_seconds() - started,
                error,
                np.nan,
                replaced,
            )
            for column, value in zip(HISTORY_COLUMNS, row, strict=True):
                history[column].append(value)
            finished = progress(step + 1) >= 1
            if test and (finished or schedule.tests_after(step + 1)):
                history["test_rmse"][-1] = test()
            if save:
                save()
            bar.report(step + 1, progress(step + 1), error, history["test_rmse"][-1])
            if finished:
                break
            started = working_seconds()
