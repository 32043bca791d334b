"""The atoms that fill a photo's holes: waves to start with, then its own or a model's."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trainlets.dictionary.base import Dictionary
from trainlets.kernels.cpu.masked_windows import MOST_ATOMS
from trainlets.restoration.masked_coder import field_covariance
from trainlets.runtime.threads import serial_blas

WAVE_SIDE = 16
# Waves' frequencies, in cycles per pixel: how far apart, and the highest.
WAVE_STEP, WAVE_LIMIT = 1 / 24, 0.4

SIDE = 12
N_ATOMS = 512
N_EXAMPLES = 20_000
EXAMPLES_PER_ATOM = 8
ITERATIONS = 3
# Examples are multiplied by this power of the field's covariance, so that detail shapes the atoms.
WHITENING = -0.65
# Fills up to this deep are good enough to learn from. Deeper ones would teach their own blur.
TRUSTED_DEPTH = 2
# A model's atoms are cut down to this side, as a window consults only so many pixels.
LARGEST_SIDE = 16


def wave_atoms() -> np.ndarray:
    """Plane waves of every direction, in two phases: (n, side, side)."""
    steps = np.arange(-(most := int(WAVE_LIMIT / WAVE_STEP)), most + 1) * WAVE_STEP
    down, across = (grid.ravel() for grid in np.meshgrid(steps, steps))
    # The first half mirrors the second, and between them lies the constant.
    kept = (np.arange(len(down)) > len(down) // 2) & (np.hypot(down, across) <= WAVE_LIMIT)
    places = np.indices((WAVE_SIDE, WAVE_SIDE)) - (WAVE_SIDE - 1) / 2
    phases = 2 * np.pi * np.tensordot(np.column_stack([down, across])[kept], places, 1)
    return np.concatenate([np.cos(phases), np.sin(phases)])


def photo_atoms(plane: np.ndarray, depths: np.ndarray, threads: int) -> np.ndarray | None:
    """Atoms (n, side, side) learned from a filled plane, or None if it is too small or flat."""
    # Here, so that other work does not wait for scikit-learn's import.
    from trainlets.ksvd.fixed_size import KSVD

    if min(plane.shape) < SIDE:
        return None
    examples = _draw_examples(plane, depths)
    if not (count := min(N_ATOMS, len(examples) // EXAMPLES_PER_ATOM)):
        return None
    with serial_blas():
        variances, axes = np.linalg.eigh(field_covariance((SIDE, SIDE)))
        whiten = axes * variances**WHITENING
        learner = KSVD(
            count,
            1,
            max_iter=ITERATIONS,
            replacement="post",
            n_jobs=threads,
            verbose=False,
            random_state=0,
        )
        atoms = learner.fit(examples @ whiten.astype(np.float32)).components_
        return (atoms @ np.linalg.inv(whiten)).reshape(-1, SIDE, SIDE)


def _draw_examples(plane: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Flat windows less their means, within ±1, and the likelier the more they vary."""
    random = np.random.default_rng(0)
    windows = sliding_window_view(plane, (SIDE, SIDE))
    total = windows.shape[0] * windows.shape[1]
    drawn = np.sort(random.choice(total, min(total, 4 * N_EXAMPLES), replace=False))
    tops, lefts = np.divmod(drawn, windows.shape[1])
    deepest = sliding_window_view(depths, (SIDE, SIDE))[tops, lefts].max(axis=(1, 2))
    trusted = deepest <= max(TRUSTED_DEPTH, np.quantile(deepest, 0.25))
    rows = windows[tops[trusted], lefts[trusted]].reshape(-1, SIDE**2)
    spans = np.ptp(rows, axis=1)
    rows = rows[spans > 0]
    rows -= rows.mean(axis=1, keepdims=True)
    rows /= spans.max()
    rows = rows.astype(np.float32, copy=False)
    # The shortest of exponential waiting times are a weighted sample without replacement.
    rates = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    return rows[np.argsort(-rates / random.exponential(size=len(rows)))[:N_EXAMPLES]]


def model_atoms(dictionary: Dictionary, shape: tuple[int, int]) -> np.ndarray:
    """A model's atoms of that `shape` as gray ones (n, height, width), few and small enough."""
    n_atoms, channels = dictionary.shape[0], dictionary.channels
    chosen = np.linspace(0, n_atoms - 1, min(n_atoms, MOST_ATOMS)).round().astype(np.intp)
    pieces = []
    with serial_blas():
        for rows in np.array_split(chosen, -(-len(chosen) // 32)):
            planes = channels.view(dictionary.to_dense(rows)).swapaxes(1, 2)
            patterns = _main_patterns(planes.reshape(len(rows), channels.count, -1))
            pieces += [_busiest_piece(pattern.reshape(shape)) for pattern in patterns]
    return np.stack(pieces)


def _main_patterns(planes: np.ndarray) -> np.ndarray:
    """The strongest mix of each atom's channels. Its colour is left for each window to find."""
    planes = planes.astype(np.float64)
    centred = planes - planes.mean(axis=2, keepdims=True)
    mixes = np.linalg.eigh(centred @ centred.mT).eigenvectors[:, :, -1]
    patterns = np.einsum("nc,ncp->np", mixes, centred)
    # What rounding leaves of a constant atom is no pattern.
    real = np.linalg.norm(patterns, axis=1) > 1e-6 * np.linalg.norm(planes, axis=(1, 2))
    return patterns * real[:, None]


def _busiest_piece(atom: np.ndarray) -> np.ndarray:
    if max(atom.shape) <= LARGEST_SIDE:
        return atom
    height, width = (min(side, LARGEST_SIDE) for side in atom.shape)
    pieces = sliding_window_view(atom, (height, width))[:: height // 2 or 1, :: width // 2 or 1]
    return pieces[np.unravel_index(pieces.var(axis=(2, 3)).argmax(), pieces.shape[:2])].copy()
