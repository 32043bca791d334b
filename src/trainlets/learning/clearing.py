"""Clearing (§3.3): replace atoms that are rarely used, or too like another."""

from typing import Protocol

import numpy as np
import scipy.sparse

from trainlets.dictionary.norms import energies
from trainlets.learning.new_atoms import random_atoms, wavelet_codes
from trainlets.learning.training_data import Signals
from trainlets.learning.training_state import Training
from trainlets.pursuit.methods import MatchingPursuit


class Clearing(Protocol):
    def __call__(self, training: Training, signals: Signals) -> int:
        """Replace atoms with `training.replace`, given the next batch, and say how many."""


class WorstExampleClearing:
    """The report's clearing: the new atoms are the examples that three atoms represent worst.

    Rarely used atoms go first. Then the less used of each similar pair goes, so that one stays.
    Only `subset` randomly chosen atoms are inspected, each against all the others.
    """

    judged_with: int | None = 3

    def __init__(
        self, subset: int | None = None, min_uses: int = 1, max_similarity: float = 0.98
    ) -> None:
        self.subset, self.min_uses, self.max_similarity = subset, min_uses, max_similarity

    def __call__(self, training: Training, signals: Signals) -> int:
        cleared = self.select(training)
        if len(cleared):
            training.replace(cleared, self.replacements(training, signals, len(cleared)))
        return len(cleared)

    def select(self, training: Training) -> np.ndarray:
        inspected = training.generator("inspection").permutation(training.n_atoms)[: self.subset]
        inspected = inspected[np.argsort(training.uses[inspected], kind="stable")]
        cleared = np.zeros(training.n_atoms, bool)
        cleared[inspected] = training.uses[inspected] < self.min_uses
        remaining = inspected[~cleared[inspected]]
        for start in range(0, len(remaining), 64):
            block = remaining[start : start + 64]
            for atom, similar in zip(
                block, training.similarities(block) > self.max_similarity, strict=True
            ):
                cleared[atom] = (similar & ~cleared).any()
        return np.flatnonzero(cleared)

    def replacements(
        self, training: Training, signals: Signals, count: int
    ) -> scipy.sparse.csr_array:
        examples = training.device.download(signals.rows)[
            self.worst_first(training, signals)[:count]
        ]
        parts = [wavelet_codes(training, examples)]
        # Once the batch is exhausted, other examples stand in.
        order = training.generator("examples").permutation(len(training.examples))
        others = np.resize(order, count - len(examples))
        for start in range(0, len(others), 128):
            parts.append(
                wavelet_codes(training, training.examples.read(others[start : start + 128]).rows)
            )
        return scipy.sparse.vstack(parts, format="csr")

    def worst_first(self, training: Training, signals: Signals) -> np.ndarray:
        pursuit = MatchingPursuit(recursive=False) if self.judged_with else None
        residuals = training.code(signals, pursuit, self.judged_with).residuals
        return np.argsort(
            -training.device.download(energies(training.device, residuals)), kind="stable"
        )


class PostClearing(WorstExampleClearing):
    """The slides' Post: the examples that the run's own pursuit represents worst."""

    judged_with = None


class RandomClearing(WorstExampleClearing):
    """The slides' Random: the new atoms are drawn as the published start is."""

    def replacements(
        self, training: Training, signals: Signals, count: int
    ) -> scipy.sparse.csr_array:
        return random_atoms(training, count)
