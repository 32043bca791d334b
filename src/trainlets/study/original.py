"""Variant A: OSDL with the faults that the report's §3.3 and §3.4 describe and remove."""

import numpy as np

from trainlets.kernels.layouts import Array, Move
from trainlets.learning.clearing import WorstExampleClearing
from trainlets.learning.new_atoms import wavelet_codes
from trainlets.learning.steps import PublishedStep
from trainlets.learning.training_data import Signals
from trainlets.learning.training_state import Batch, Training


class OriginalStep(PublishedStep):
    """Finds the used atoms by a signed sum, and leaves stale records for the clearing."""

    def used(self, codes: Array) -> Array:
        return codes.sum(0) != 0

    def move(self, training: Training, batch: Batch) -> Move:
        # Both are as they stand before this batch, so a clearing finds them one step old.
        training.notes["stale uses"] = training.device.upload(training.uses.copy())
        training.notes["stale gram"] = training.dictionary.gram
        return super().move(training, batch)


class OriginalClearing(WorstExampleClearing):
    """One pass over stale records, which replaces both atoms of a similar pair.

    Once the batch is exhausted, it inserts the same example again and again.
    """

    def __call__(self, training: Training, signals: Signals) -> int:
        download = training.device.download
        similar = abs(download(training.notes["stale gram"])) > self.max_similarity
        np.fill_diagonal(similar, False)
        rare = download(training.notes["stale uses"]) < self.min_uses
        cleared = np.flatnonzero(rare | similar.any(axis=1))
        if len(cleared):
            worst = self.worst_first(training, signals)[: len(cleared)]
            atoms = wavelet_codes(training, download(signals.rows)[worst])
            training.replace(cleared, atoms[np.minimum(np.arange(len(cleared)), len(worst) - 1)])
        return len(cleared)
