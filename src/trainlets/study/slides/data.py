"""Signals for the slides' experiments: patches of photos, and planted models."""

from collections.abc import Sequence

import numpy as np
import pywt.data

from trainlets.io.images.eight_bit import read_image
from trainlets.ksvd.sweep import unit_atoms

# Runs draw from a pool of at most this many times their own number of patches.
POOL_FACTOR = 20


def patch_pool(photos: Sequence[str] | None, size: int, needed: int) -> np.ndarray:
    """Non-overlapping patches (n, size²) on 0–1, of `photos` or of PyWavelets' three."""
    if photos is None:
        readers = [pywt.data.aero, pywt.data.ascent, pywt.data.camera]
        images, n_photos = (read() for read in readers), len(readers)
    else:
        images, n_photos = (np.asarray(read_image(photo)) for photo in photos), len(photos)
    random = np.random.default_rng(0)
    pool = [np.empty((0, size * size), np.uint8)]
    for image in images:
        rows, columns = image.shape[0] // size, image.shape[1] // size
        blocks = image[: rows * size, : columns * size].reshape(rows, size, columns, size)
        patches = blocks.swapaxes(1, 2).reshape(rows * columns, size * size)
        pool.append(
            patches[random.permutation(len(patches))[: -(-POOL_FACTOR * needed // n_photos)]]
        )
    found = np.concatenate(pool)
    if len(found) < needed:
        raise ValueError(
            f"the slides need {needed:,} patches of {size}×{size} pixels, but the "
            f"{n_photos:,} photos of slides.photos hold {len(found):,}"
        )
    return found.astype(np.float32) / 255


def planted_signals(
    random: np.random.Generator, n_samples: int, n_features: int, n_atoms: int, nonzeros: int
) -> tuple[np.ndarray, np.ndarray]:
    """Noiseless signals with Gaussian codes over random unit atoms, and those atoms.

    With `nonzeros == n_atoms`, the signals fill a subspace of that dimension.
    """
    atoms = unit_atoms(random.standard_normal((n_atoms, n_features)))
    chosen = random.random((n_samples, n_atoms)).argsort(axis=1) < nonzeros
    return (random.standard_normal(chosen.shape) * chosen) @ atoms, atoms


def add_noise(random: np.random.Generator, signals: np.ndarray, decibels: float) -> np.ndarray:
    """Add white noise at the given ratio of signal to noise."""
    level = np.sqrt(np.mean(signals**2)) * 10 ** (-decibels / 20)
    return signals + level * random.standard_normal(signals.shape)
