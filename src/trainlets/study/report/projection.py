"""A projected clock: the run learns the quick way, and now and then times a step of its own way."""

import copy
import logging
from dataclasses import replace

import numpy as np
import pandas as pd

from trainlets.dictionary.resident import ResidentBasis
from trainlets.kernels.device import get_device
from trainlets.kernels.layouts import Move
from trainlets.learning.loop import Parts, take_step
from trainlets.learning.steps import PublishedStep
from trainlets.learning.thresholding import AtomwiseThresholding
from trainlets.learning.training_data import Signals
from trainlets.learning.training_state import Batch, Training
from trainlets.runtime.clock import leave_out, working_seconds

# In `Training.notes`, so that a checkpoint keeps them: the seconds of each step, or NaN.
TIMED = "timed seconds"
_logger = logging.getLogger(__name__)


class TimingStep(PublishedStep):
    """The published step. At `points` evenly spaced steps, a copy of the run also takes that step.

    The copy has its own `threads` and `use_gram`. It is timed and thrown away, off the run's clock.
    """

    def __init__(self, n_steps: int, points: int, threads: int, use_gram: bool | None) -> None:
        super().__init__()
        self.n_steps, self.threads, self.use_gram = n_steps, threads, use_gram
        # The middles of equal stretches, so that each stands for as much of the run.
        self.timed = sorted({(2 * n + 1) * n_steps // (2 * points) for n in range(points)})

    def move(self, training: Training, batch: Batch) -> Move:
        if (step := training.steps_done) in self.timed:
            paused = working_seconds()
            seconds = self._time_a_copy(training, batch)
            training.notes.setdefault(TIMED, np.full(self.n_steps, np.nan))[step] = seconds
            _logger.info("Step %d takes %.3g s in the run's own setting", step + 1, seconds)
            leave_out(working_seconds() - paused)
        return super().move(training, batch)

    def _time_a_copy(self, training: Training, batch: Batch) -> float:
        basis, device = training.basis, get_device("cpu", self.threads)
        other = replace(
            training,
            basis=ResidentBasis(basis.wavelets, device, basis.dtype),
            use_gram=training.use_gram if self.use_gram is None else self.use_gram,
            memory=None,
            notes={},
        )
        other.memory[:] = training.memory  # type: ignore[index]
        other.set_atoms(copy.deepcopy(training.atoms), check=False)
        signals = Signals(batch.signals, batch.masks, np.zeros(len(batch.signals)))
        started = working_seconds()
        take_step(other, Parts(PublishedStep(), AtomwiseThresholding(), None), signals)
        return working_seconds() - started


def projected_seconds(history: pd.DataFrame, timed: np.ndarray) -> np.ndarray:
    """The clock after each step, from the `timed` seconds of some, and NaN for the others.

    A step between two that were timed is interpolated. Drawing the first atoms and clearing are
    not timed again: they count for what they added to the quick way's usual step.
    """
    steps, known = np.arange(len(timed)), ~np.isnan(timed)
    quick = np.diff(history["seconds"], prepend=0)
    has_more_to_do = history["cleared"].to_numpy() | (steps == 0)
    extra = has_more_to_do * np.maximum(quick - np.median(quick), 0)
    return np.cumsum(np.interp(steps, steps[known], timed[known]) + extra)
