"""The atoms that fill a photo's holes: waves to start with, then its own or a model's."""

from math import prod

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trainlets.dictionary.base import Dictionary
from trainlets.images.tiles import cut_into_tiles
from trainlets.kernels.cpu.masked_windows import MOST_ATOMS
from trainlets.ksvd.sweep import unit_atoms
from trainlets.restoration.masked_coder import field_covariance
from trainlets.restoration.own_atoms import learn_atoms
from trainlets.runtime.threads import serial_blas

WAVE_SIDE = 16
# Waves' frequencies, in cycles per pixel: how far apart, and the highest.
WAVE_STEP, WAVE_LIMIT = 1 / 24, 0.4

SIDE = 12
N_ATOMS = 512
MOST_EXAMPLES = 60_000
EXAMPLES_PER_ATOM = 8
ROUNDS, DRAWS_PER_ATOM = 3, 40
# Examples come from those tiles of about this side that have holes.
NEIGHBOURHOOD = 256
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
    if min(plane.shape) < SIDE:
        return None
    examples = _examples_near_holes(plane, depths)
    if not (count := min(N_ATOMS, len(examples) // EXAMPLES_PER_ATOM)):
        return None
    chances = np.sqrt(np.einsum("ij,ij->i", examples, examples, dtype=np.float64))
    chances /= chances.sum()

    def draw(random: np.random.RandomState, size: int = DRAWS_PER_ATOM * count) -> np.ndarray:
        """Windows that vary more are drawn more often."""
        return examples[random.choice(len(examples), size, p=chances)]

    with serial_blas():
        variances, axes = np.linalg.eigh(field_covariance((SIDE, SIDE)))
        whiten = axes * variances**WHITENING
        examples = examples @ whiten.astype(np.float32)
        start = unit_atoms(draw(np.random.RandomState(1), count))
        atoms = learn_atoms(draw, start, ROUNDS, nonzeros=1, threshold=0, n_jobs=threads)
        return (atoms @ np.linalg.inv(whiten)).reshape(-1, SIDE, SIDE)


def _examples_near_holes(plane: np.ndarray, depths: np.ndarray) -> np.ndarray:
    """Flat windows that are not constant, less their means and within ±1."""
    windows, covered = (sliding_window_view(array, (SIDE, SIDE)) for array in (plane, depths))
    random, places = np.random.default_rng(0), []
    # The windows of a tile reach SIDE − 1 pixels beyond its core.
    near = [
        (rows, columns)
        for (rows, columns), _, _ in cut_into_tiles(windows.shape[:2], 0, NEIGHBOURHOOD)
        if _is_partly_observed(
            depths[rows.start : rows.stop + SIDE - 1, columns.start : columns.stop + SIDE - 1]
        )
    ]
    for rows, columns in near:
        shape = rows.stop - rows.start, columns.stop - columns.start
        size = min(prod(shape), -(-MOST_EXAMPLES // len(near)))
        drawn = np.unravel_index(np.sort(random.choice(prod(shape), size, replace=False)), shape)
        places.append(np.add(drawn, [[rows.start], [columns.start]]))
    tops, lefts = np.hstack(places)
    deepest = covered[tops, lefts].max(axis=(1, 2))
    trusted = deepest <= max(TRUSTED_DEPTH, np.quantile(deepest, 0.25))
    examples = windows[tops[trusted], lefts[trusted]].reshape(-1, SIDE**2)
    spans = np.ptp(examples, axis=1)
    examples = examples[spans > 0]
    examples -= examples.mean(axis=1, dtype=np.float64, keepdims=True)
    examples /= spans.max()
    return examples.astype(np.float32, copy=False)


def _is_partly_observed(depths: np.ndarray) -> bool:
    return bool(depths.any() and not depths.all())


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
