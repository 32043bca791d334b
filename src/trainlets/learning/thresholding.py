"""Hard thresholding: which entries of A survive a move."""

from typing import Protocol

import numpy as np
import scipy.sparse

from trainlets.kernels.cpu.vectors.selection import reserve_largest
from trainlets.kernels.layouts import Move, Rows
from trainlets.learning.training_state import Training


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
        sizes, indptr = abs(offers.data), offers.indptr.astype(np.int64)
        if self.minimum:
            reserve_largest(sizes, indptr, self.minimum)
        cut = np.partition(sizes, offers.nnz - budget)[offers.nnz - budget]
        kept = sizes > cut
        # Cropping leaves duplicate wavelets, so ties are common. The earlier entry wins.
        kept[np.flatnonzero(sizes == cut)[: budget - np.count_nonzero(kept)]] = True
        return Rows(offers.indptr, offers.indices, offers.data * kept).to_scipy(offers.shape[1])
