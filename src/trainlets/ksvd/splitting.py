"""Trading the least useful atoms for a split of the most strained ones.

Alternating minimisation gets stuck with two atoms on one true atom, and one atom stretched over
two. All three are in use, so replacing unused atoms cannot help.
"""

import numpy as np
from scipy.sparse import csc_array
from scipy.sparse.linalg import norm

from trainlets.kernels.cpu.ksvd.split_directions import measure_strain
from trainlets.ksvd.replacement import random_atoms
from trainlets.ksvd.sweep import TrainingSignals, index_arrays, unit_atoms

# Split atoms need a few sweeps to find their places: between rounds, and before the fit ends.
PERIOD = 3
SETTLING = 8
MOST_TRADED = 1 / 16
# A lost atom's users may turn to any other, and not only to its neighbour, so they lose less.
LOSS_SHARE = 0.25


def split_is_due(iteration: int, max_iter: int) -> bool:
    return iteration % PERIOD == 0 and iteration <= max_iter - SETTLING


def split_atoms(
    signals: TrainingSignals,
    atoms: np.ndarray,
    codes: csc_array,
    residual: np.ndarray,
    random: np.random.RandomState,
    positive: bool = False,
) -> None:
    """Move weak atoms, in place, to where the error should fall by more than it rises.

    If codes are `positive`, an atom's opposite cannot stand in for it.
    """
    directions = random_atoms(len(atoms), atoms.shape[1], random).astype(atoms.dtype)
    gains = np.zeros(len(atoms))
    measure_strain(residual, *index_arrays(codes), directions, gains)
    overlaps = atoms @ atoms.T if positive else np.abs(atoms @ atoms.T)
    np.fill_diagonal(overlaps, 0)
    energies = norm(codes, axis=0) ** 2 * (signals.n_observed / residual.size)
    losses = LOSS_SHARE * energies * (1 - overlaps.max(axis=1) ** 2)

    # Unused atoms have just been replaced. No atom takes part in two trades.
    free = energies > 0
    for weak in np.argsort(np.where(free, losses, np.inf))[: max(1, int(MOST_TRADED * len(atoms)))]:
        if not free[weak]:
            continue
        free[weak] = False
        strained = np.argmax(gains * free)
        if gains[strained] * free[strained] <= max(losses[weak], 0):
            break
        free[[strained, overlaps[weak].argmax()]] = False
        step = np.sqrt(min(1, gains[strained] / energies[strained])) * directions[strained]
        atoms[[weak, strained]] = unit_atoms(atoms[strained] + np.array([step, -step]))
