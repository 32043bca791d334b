"""Where a pursuit gets the atoms' inner products, for a whole batch of signals at once."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from trainlets.kernels.gpu.rows import Factors
from trainlets.kernels.layouts import GreedyRule, Problem, Rows


class StoredGram(NamedTuple):
    gram: Tensor

    def rows(self, chosen: Tensor, masks: Tensor | None) -> Tensor:
        """For each signal, its chosen row of the Gram matrix."""
        return self.gram[chosen]

    def product(self, codes: Tensor, masks: Tensor | None) -> Tensor:
        """For each signal, its dense code times the Gram matrix."""
        return codes @ self.gram


class DenseAtoms(NamedTuple):
    atoms: Tensor

    def rows(self, chosen: Tensor, masks: Tensor | None) -> Tensor:
        return self._correlate(self.atoms[chosen], masks)

    def product(self, codes: Tensor, masks: Tensor | None) -> Tensor:
        return self._correlate(codes @ self.atoms, masks)

    def _correlate(self, signals: Tensor, masks: Tensor | None) -> Tensor:
        return (signals if masks is None else signals * masks) @ self.atoms.T


class SparseAtoms(NamedTuple):
    atoms: Rows
    transposed: Rows
    basis_gram: Factors
    multiply: Callable[[Rows, Tensor], Tensor]

    def rows(self, chosen: Tensor, masks: Tensor | None) -> Tensor:
        picks = self.atoms.values.new_zeros(len(self.atoms.indptr) - 1, len(chosen))
        return self.product(picks.scatter_(0, chosen[None], 1).T, masks)

    def product(self, codes: Tensor, masks: Tensor | None) -> Tensor:
        fields = self.basis_gram(self.multiply(self.transposed, codes.T))
        return self.multiply(self.atoms, fields).T


def select_signals(problem: Problem, which: Tensor | slice) -> Problem:
    shared = len(problem.diagonals) == 1
    return Problem(
        problem.source,
        problem.correlations[which],
        problem.diagonals if shared else problem.diagonals[which],
        None if problem.masks is None else problem.masks[which],
    )


def select_goals(rule: GreedyRule, which: slice) -> GreedyRule:
    return rule._replace(min_energies=rule.min_energies[which], min_scores=rule.min_scores[which])
