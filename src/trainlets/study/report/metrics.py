"""Measures of a dictionary and of the faces that it rebuilds."""

import numpy as np
from numpy.typing import DTypeLike
from scipy import ndimage

from trainlets.dictionary.sparse import SparseDictionary
from trainlets.images.mosaics import entropy

_BLOCK = 512


def centre(faces: np.ndarray, dtype: DTypeLike = np.float32) -> tuple[np.ndarray, np.ndarray]:
    """Turn faces (n, h, w) into rows (n, h·w) less their means, and the means (n, 1)."""
    rows = np.asarray(faces, dtype=dtype).reshape(len(faces), -1)
    means = rows.mean(axis=1, keepdims=True)
    return rows - means, means


def rmse(residual: np.ndarray) -> float:
    return float(np.sqrt(np.mean(np.square(residual), dtype=np.float64)))


def roughness(images: np.ndarray) -> float:
    """Return the root mean square of the Laplacian of images (n, h, w): high if grainy."""
    return rmse(ndimage.laplace(images, axes=(1, 2)))


def similarity_statistics(dictionary: SparseDictionary) -> dict[str, float]:
    """Summarise the absolute inner products of distinct atoms, counting each pair once."""
    products = np.abs(dictionary.gram())
    np.fill_diagonal(products, 0)
    pairs = products[np.triu_indices(len(products), 1)]
    return {
        "highest": float(pairs.max()),
        "highest_50": float(np.sort(pairs)[-50:].mean()),
        "mean_of_pairs": float(pairs.mean()),
        "mean_of_largest": float(products.max(axis=1).mean()),
    }


def rank_by_entropy(dictionary: SparseDictionary) -> np.ndarray:
    """Order the atoms from the highest entropy down, without holding them all."""
    rows = np.arange(dictionary.shape[0])
    blocks = np.split(rows, rows[_BLOCK::_BLOCK])
    values = np.concatenate([entropy(dictionary.to_dense(block)) for block in blocks])
    return np.argsort(-values, kind="stable")


def covered_area(atoms: np.ndarray) -> float:
    """Return the mean share of the pixels that holds 90% of an atom's energy: low if local."""
    energy = np.cumsum(np.sort(np.square(atoms), axis=1)[:, ::-1], axis=1, dtype=np.float64)
    return float(np.mean(np.argmax(energy >= 0.9 * energy[:, -1:], axis=1) + 1) / atoms.shape[1])
