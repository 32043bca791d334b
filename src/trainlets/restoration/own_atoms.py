"""Learning atoms from the image that they are to restore."""

from collections.abc import Callable

import numpy as np

from trainlets.ksvd.replacement import replace_unused
from trainlets.ksvd.sweep import TrainingSignals, sweep, unit_atoms
from trainlets.runtime.threads import serial_blas

# An atom with fewer users in a round has only learned their noise.
FEWEST_USERS = 3


def cosine_atoms(shape: tuple[int, int], redundancy: float) -> np.ndarray:
    """Flat unit atoms of zero mean, with `redundancy` times the DCT's frequencies on each axis."""
    waves = []
    for side in shape:
        count = round(redundancy * side) if side > 1 else 1
        wave = np.cos(np.outer(np.arange(count), np.arange(side) + 0.5) * np.pi / count)
        wave[1:] -= wave[1:].mean(axis=1, keepdims=True)
        waves.append(wave)
    return unit_atoms(np.kron(*waves)[1:])


def learn_atoms(
    draw: Callable[[np.random.RandomState], np.ndarray],
    start: np.ndarray,
    rounds: int,
    nonzeros: int,
    threshold: float,
    n_jobs: int | None,
) -> np.ndarray:
    """Move the flat atoms `start` by AK-SVD, on the flat windows that `draw` gives in each round.

    Fresh windows keep the atoms from learning one sample's noise. A window takes up to `nonzeros`
    atoms, while each lowers its squared error by `threshold`². The seed is fixed.
    """
    random, atoms = np.random.RandomState(0), start.astype(np.float32)
    with serial_blas():
        for rounds_left in reversed(range(rounds)):
            windows = draw(random).astype(np.float32, copy=False)
            if not windows.any():
                continue
            signals = TrainingSignals(windows, None, n_jobs)
            codes = signals.encode(atoms, nonzeros, min_score=threshold / signals.unit)
            residual, by_atom = signals.residual(atoms, codes), codes.tocsc()
            sweep(signals, atoms, by_atom, residual, "aksvd")
            if rounds_left:
                idle = np.flatnonzero(np.diff(by_atom.indptr) < FEWEST_USERS)
                replace_unused("post", idle, signals, atoms, codes, residual, random)
    return atoms
