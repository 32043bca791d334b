"""The atoms with which to denoise an image, learned from its own noisy windows."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.linalg import block_diag

from trainlets.dictionary.dense import DenseDictionary
from trainlets.images.planes import Layout
from trainlets.restoration.own_atoms import cosine_atoms, learn_atoms

GRAY_SIDE, COLOUR_SIDE = 9, 7
# More channels than this share gray atoms.
MOST_CHANNELS = 4
# Frequencies to start from along each axis, over the DCT's.
BRIGHTNESS_REDUNDANCY, COLOUR_REDUNDANCY = 2.5, 0.6
ROUNDS = 8
# In a round: at most so many, and a share of all.
MOST_WINDOWS, WINDOW_SHARE = 25_000, 0.25
# In units of σ, and stricter than for the final codes, so that atoms learn no noise.
THRESHOLD = 4.2


def atoms_under_noise(
    planes: np.ndarray, sigmas: np.ndarray, n_jobs: int | None
) -> DenseDictionary:
    """Atoms for those of planes (channels, height, width) that have noise, each over its σ."""
    noisy = np.flatnonzero(sigmas)
    channels = len(noisy) if len(noisy) <= MOST_CHANNELS else 1
    side = GRAY_SIDE if channels == 1 else COLOUR_SIDE
    shape = min(side, planes.shape[1]), min(side, planes.shape[2])
    windows = sliding_window_view(planes, shape, (1, 2))
    places = windows.shape[1] * windows.shape[2] * len(noisy) // channels
    count = min(MOST_WINDOWS, int(WINDOW_SHARE * places))

    def draw(random: np.random.RandomState) -> np.ndarray:
        chosen = noisy[None] if channels == len(noisy) else random.choice(noisy, (count, 1))
        tops, lefts = (random.randint(size, size=(count, 1)) for size in windows.shape[1:3])
        rows = windows[chosen, tops, lefts]
        rows -= rows.mean(axis=(2, 3), dtype=np.float64, keepdims=True)
        rows /= sigmas[chosen, None, None]
        rows = rows.reshape(count, channels * shape[0] * shape[1])
        # Most of the others would take no atom.
        return rows[np.vecdot(rows, rows) > rows.shape[1] + THRESHOLD**2]

    redundancies = BRIGHTNESS_REDUNDANCY, *[COLOUR_REDUNDANCY] * (channels - 1)
    start = block_diag(*(cosine_atoms(shape, redundancy) for redundancy in redundancies))
    atoms = learn_atoms(draw, start, ROUNDS, max(1, start.shape[1] // 4), THRESHOLD, n_jobs)
    # A dictionary's channels are an image's, not the planes'.
    return DenseDictionary(Layout((len(atoms), channels, *shape), 1).join(atoms), 1)
