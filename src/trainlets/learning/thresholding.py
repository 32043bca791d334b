"""Hard thresholding: which entries of A survive a move."""

from typing import Protocol

import numpy as np
import scipy.sparse

from trainlets.kernels.layouts import Move, Rows
from trainlets.learning.training import Training


class Thresholding(Protocol):
    def __call__(self, training: Training, move: Move) -> Rows: ...


class AtomwiseThresholding:
    """Each atom keeps its k largest entries."""

    def __call__(self, training: Training, move: Move) -> Rows:
        counts = np.full(training.n_atoms, training.atom_nonzeros)
        return training.device.update(training.atoms, training.memory, move, counts)


class GlobalThresholding:
    """A keeps its m·k largest entries, once each atom has its `minimum` largest (§3.2).

    The dense A + U is never sorted. Each atom offers a few more entries than it has, and is asked
    for more only if all of them were taken.
    """

    def __init__(self, minimum: int = 1) -> None:
        self.minimum = minimum

    def __call__(self, training: Training, move: Move) -> Rows:
        device, length = training.device, training.basis.wavelets.n_wavelets
        moved = device.download(move.moved)
        held = np.diff(device.download(training.atoms.indptr))
        asked = np.where(
            moved, np.minimum(np.maximum(held, self.minimum) * 5 // 4 + 8, length), held
        )
        offers = self._ask(training, training.atoms, move, asked)
        # Memory that has absorbed the atoms must not be given them again.
        atoms = training.atoms._replace(values=training.atoms.values * (not move.absorbs))
        while True:
            taken = self._take(offers, training.n_atoms * training.atom_nonzeros)
            wanting = moved & (np.diff(taken.indptr) == asked) & (asked < length)
            if not wanting.any():
                return training.basis.upload(taken)
            asked = np.where(wanting, np.minimum(4 * asked, length), asked)
            # The momentum has been updated once already.
            again = Move(
                device.xp.ones_like(move.decay), 0 * move.weights, move.rows, device.upload(wanting)
            )
            offers.data[np.repeat(wanting, np.diff(offers.indptr))] = 0
            offers = offers + self._ask(training, atoms, again, asked * wanting)

    def _ask(
        self, training: Training, atoms: Rows, move: Move, counts: np.ndarray
    ) -> scipy.sparse.csr_array:
        offers = training.device.update(atoms, training.memory, move, counts)
        return training.basis.download(offers)

    def _take(self, offers: scipy.sparse.csr_array, budget: int) -> scipy.sparse.csr_array:
        if offers.nnz <= budget:
            return offers
        sizes = abs(offers.data)
        if self.minimum:
            sizes[_largest_of_each_row(sizes, offers.indptr, self.minimum)] = np.inf
        taken = offers.copy()
        taken.data[np.argpartition(sizes, offers.nnz - budget)[: offers.nnz - budget]] = 0
        taken.eliminate_zeros()
        return taken


def _largest_of_each_row(sizes: np.ndarray, indptr: np.ndarray, count: int) -> np.ndarray:
    """Mark the `count` largest entries of each compressed row, and the earlier of equals."""
    counts = np.diff(indptr)
    # A positive float's bits sort as it does, so one integer sort orders every row's entries.
    owners = np.repeat(np.arange(len(counts), dtype=np.uint64), counts)
    keys = owners << np.uint64(32) | sizes.astype(np.float32).view(np.uint32)
    ordered, ends = np.sort(keys), indptr[1:]
    edges = ordered[np.minimum(ends - np.minimum(counts, count), len(keys) - 1)]
    bounds = np.repeat(edges, counts)
    marked = keys >= bounds
    # Cropping leaves duplicate wavelets, so ties are common.
    excess = (ends - np.searchsorted(ordered, edges) - count) * (counts > 0)
    for row in np.flatnonzero(excess > 0):
        tied = indptr[row] + np.flatnonzero(keys[indptr[row] : ends[row]] == edges[row])
        marked[tied[-excess[row] :]] = False
    return marked
