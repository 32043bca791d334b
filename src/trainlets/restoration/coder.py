"""One view of every kind of model: atoms of some shape that approximate windows."""

import math
from typing import Any

import numpy as np

from trainlets.dictionary.sparse import SparseDictionary
from trainlets.pursuit.encode import sparse_encode


def find_atoms(model: Any) -> tuple[SparseDictionary | np.ndarray, tuple[int, int]]:
    """A model's atoms (m, pixels), and their height and width.

    Dense atoms record no shape: they are square if they can be, and otherwise one row.
    """
    atoms = getattr(model, "dictionary_", getattr(model, "components_", model))
    if isinstance(atoms, SparseDictionary):
        height, width = (1, *atoms.basis.shape)[-2:]
        return atoms, (height, width)
    if not isinstance(atoms, np.ndarray) or atoms.ndim not in (2, 3):
        raise ValueError(
            "the model must be a fitted OSDL or KSVD, a SparseDictionary, or an array of atoms "
            f"(m, height, width); this {type(model).__name__} has no atoms"
        )
    pixels = math.prod(atoms.shape[1:])
    height = atoms.shape[1] if atoms.ndim == 3 else math.isqrt(pixels)
    height = height if atoms.ndim == 3 or height**2 == pixels else 1
    return atoms.reshape(-1, pixels), (height, pixels // height)


class Coder:
    """Approximates windows by their mean and a few of a model's atoms."""

    def __init__(self, model: Any, n_jobs: int | None = None, device: str = "cpu") -> None:
        self.atoms, self.shape = find_atoms(model)
        if isinstance(self.atoms, np.ndarray):
            # K-SVD may have learned from patches with their means. Those now cost no atom.
            centred = self.atoms - self.atoms.mean(axis=1, keepdims=True)
            flat = np.linalg.norm(centred, axis=1) <= 1e-6 * np.linalg.norm(self.atoms, axis=1)
            self.atoms = centred * ~flat[:, None]
            self.atoms /= np.where(flat, 1, np.linalg.norm(centred, axis=1))[:, None]
        count, pixels = self.atoms.shape
        trained = getattr(model, "n_nonzero_coefs_", getattr(model, "n_nonzero_coefs", None))
        self.nonzeros = trained or max(1, min(count // 4, round(1.25 * math.sqrt(pixels))))
        self._hardware = {"n_jobs": n_jobs, "device": device}

    def approximate(
        self, windows: np.ndarray, nonzeros: int, mask: np.ndarray | None = None, **options: Any
    ) -> np.ndarray:
        """Approximate rows (n, pixels) from where `mask` is True, with `sparse_encode` options."""
        means = windows.mean(1, np.float64, keepdims=True, where=True if mask is None else mask)
        means = means.astype(windows.dtype)
        codes = sparse_encode(
            windows - means, self.atoms, nonzeros, mask=mask, **options, **self._hardware
        )
        dense = isinstance(self.atoms, np.ndarray)
        return (codes @ self.atoms if dense else self.atoms.synthesize(codes)) + means
