"""Step rules: where the atoms start, and how a coded batch moves them."""

from typing import Protocol

import scipy.sparse

from trainlets.dictionary.norms import energies, reciprocal
from trainlets.kernels.layouts import Array, Move
from trainlets.learning.new_atoms import random_atoms
from trainlets.learning.training_state import Batch, Training


class StepRule(Protocol):
    def start(self, training: Training) -> scipy.sparse.csr_array:
        """The first A, of shape (n_atoms, n_wavelets)."""

    def move(self, training: Training, batch: Batch) -> Move:
        """How the atoms should change. The loop applies it; only `training.notes` may be set."""


class PublishedStep:
    """The report's Figure 1: U ← γU + η∇ and A ← P(A − U), with η = ‖∇‖ / ‖Φ∇X‖.

    A is never renormalised. Its norms grow, which is all the decay that the step has.
    """

    def __init__(self, momentum: float = 0.92) -> None:
        self.momentum = momentum

    def start(self, training: Training) -> scipy.sparse.csr_array:
        return random_atoms(training, training.n_atoms)

    def used(self, codes: Array) -> Array:
        return abs(codes).sum(0) > 0

    def move(self, training: Training, batch: Batch) -> Move:
        device, xp, norms = training.device, training.device.xp, training.dictionary.norms
        codes = batch.codes * reciprocal(xp, norms)
        moved = self.used(codes)
        codes *= moved
        # With signals as rows, ∇ = −XᵀE for E = RΦ. Both norms follow from batch-sized
        # matrices, so ∇ is never formed.
        errors = training.basis.analyze(batch.residuals)
        overlaps = device.matmul(codes, codes.T)
        size = xp.trace(overlaps)
        overlaps *= reciprocal(xp, size)
        gradient = (overlaps * device.matmul(errors, errors.T)).sum()
        change = device.matmul(overlaps, training.basis.synthesize(errors))
        if batch.masks is not None:
            change *= batch.masks
        step = xp.sqrt(abs(gradient) * reciprocal(xp, size * energies(device, change).sum()))
        return Move(self.momentum * xp.ones_like(norms), step * codes, errors, moved)
