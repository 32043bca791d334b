"""Turning images and atoms into pictures, with arrays alone."""

import math

import numpy as np
from numpy.typing import ArrayLike


def tile(
    images: ArrayLike, columns: int | None = None, *, gap: int = 2, fill: float = 255
) -> np.ndarray:
    """Lay images out in one picture, row by row.

    Parameters
    ----------
    images : array of shape (n, height, width) or (n, height, width, channels)
    columns : int, optional
        Images in each row. By default the grid is about square.
    gap : int
        Pixels between neighbours.
    fill : float
        Value of the gaps and of the cells left over.

    Returns
    -------
    ndarray of shape (grid height, grid width) or (grid height, grid width, channels)
        Of the images' dtype.
    """
    images = np.asarray(images)
    if images.ndim not in (3, 4) or len(images) == 0:
        raise ValueError(f"expected a stack of one or more images, not shape {images.shape}")
    count, height, width = images.shape[:3]
    columns = columns or math.ceil(math.sqrt(count))
    rows = math.ceil(count / columns)
    size = (rows * (height + gap) - gap, columns * (width + gap) - gap)
    picture = np.full(size + images.shape[3:], fill, images.dtype)
    for index, image in enumerate(images):
        top, left = index // columns * (height + gap), index % columns * (width + gap)
        picture[top : top + height, left : left + width] = image
    return picture


def stretch(atoms: ArrayLike) -> np.ndarray:
    """Rescale each of (n, ...) atoms from its own range to uint8; a flat one is mid-gray."""
    atoms = np.asarray(atoms)
    stretched = np.full(atoms.shape, 128, np.uint8)
    for index, atom in enumerate(atoms):
        atom = atom.astype(np.float64)
        if (span := np.ptp(atom)) > 0:
            # 256 equal bins, the last one closed, as in a histogram.
            stretched[index] = np.minimum((atom - atom.min()) / span * 256, 255)
    return stretched


def entropy(atoms: ArrayLike) -> np.ndarray:
    """Bits in the 256-bin histogram of each of (n, ...) atoms over its own range: shape (n,)."""
    bits = []
    for atom in stretch(atoms):
        counts = np.bincount(atom.ravel())
        shares = counts[counts > 0] / atom.size
        bits.append(np.sum(shares * np.log2(1 / shares)))
    return np.array(bits)


def order_by_entropy(atoms: ArrayLike) -> np.ndarray:
    """Indices of (n, ...) atoms from the highest entropy to the lowest."""
    return np.argsort(-entropy(atoms), kind="stable")
