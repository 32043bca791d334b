"""One view of every kind of model: atoms of some shape that approximate windows."""

import math
from typing import Any

import numpy as np

from trainlets.dictionary.resident import Resident, ResidentDense, reciprocal, unit_rows
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.kernels.device import get_device
from trainlets.kernels.layouts import Array
from trainlets.pursuit.methods import Goal, MatchingPursuit, gram_pays, pose
from trainlets.runtime.validation import as_complete, check_count, current_count


def find_atoms(model: Any) -> tuple[SparseDictionary | np.ndarray, tuple[int, int]]:
    """A model's atoms (m, pixels), and their height and width.

    Dense atoms record no shape: they are square if they can be, and otherwise one row.
    """
    atoms = getattr(model, "dictionary_", getattr(model, "components_", model))
    if isinstance(atoms, SparseDictionary):
        height, width = (1, *atoms.basis.shape)[-2:]
        return atoms, (height, width)
    if not isinstance(atoms, np.ndarray) or atoms.ndim not in (2, 3) or atoms.size == 0:
        raise ValueError(
            "the model must be a fitted OSDL or KSVD, a SparseDictionary, or an array of atoms "
            f"(m, height, width); this {type(model).__name__} has no atoms"
        )
    pixels = math.prod(atoms.shape[1:])
    height = atoms.shape[1] if atoms.ndim == 3 else math.isqrt(pixels)
    height = height if atoms.ndim == 3 or height**2 == pixels else 1
    return as_complete(atoms, "the model").reshape(-1, pixels), (height, pixels // height)


class Coder:
    """A model's unit atoms on a device, where their Gram matrix is built once for all batches."""

    def __init__(self, model: Any, dtype: np.dtype, n_jobs: int | None, device: str) -> None:
        atoms, self.shape = find_atoms(model)
        self.dtype, self.device = np.dtype(dtype), get_device(device, n_jobs)
        self.n_atoms, pixels = atoms.shape
        self._atoms: Resident = (
            atoms.on(self.device, dtype)
            if isinstance(atoms, SparseDictionary)
            else ResidentDense.normalise(self.device, _centre(atoms), dtype)
        )
        default = max(1, min(self.n_atoms // 9, pixels // 8))
        self.nonzeros = current_count(model) if hasattr(model, "n_nonzero_coefs_") else default
        self._rows_needed = 0

    def approximate(self, windows: np.ndarray, nonzeros: int, threshold: float = 0) -> np.ndarray:
        """Rows (n, pixels) as their means plus at most `nonzeros` atoms each.

        Pursuit stops sooner if no atom would lower the squared error by `threshold`².
        """
        count = min(check_count(nonzeros, "n_nonzero_coefs"), *self._atoms.shape)
        means = windows.mean(axis=1, dtype=np.float64, keepdims=True).astype(self.dtype)
        unit, norms = unit_rows(windows - means, self.dtype, "the image")
        self._rows_needed += len(windows) * count
        use_gram = gram_pays(self.device, self.n_atoms, self.dtype, self._rows_needed)
        problem = pose(self._atoms, self.device.upload(unit), use_gram)
        goal = Goal([count], np.full(len(unit), -1.0), (threshold * reciprocal(np, norms)) ** 2)
        (codes,) = MatchingPursuit()(self._atoms, problem, goal)
        approximations = self._combine(self.device.densify(codes, self.n_atoms))
        return approximations * norms.astype(self.dtype)[:, None] + means

    def synthesize(self, codes: np.ndarray) -> np.ndarray:
        """From dense codes (n, n_atoms) to rows (n, pixels)."""
        return self._combine(self.device.upload(codes))

    def correlate(self, windows: np.ndarray) -> np.ndarray:
        """The adjoint of `synthesize`."""
        return self.device.download(self._atoms.correlate(self.device.upload(windows)))

    def _combine(self, codes: Array) -> np.ndarray:
        if isinstance(self._atoms, ResidentDense):
            return self.device.download(self.device.matmul(codes, self._atoms.atoms))
        return self.device.download(self._atoms.synthesize(codes))


def _centre(atoms: np.ndarray) -> np.ndarray:
    """K-SVD may have learned from patches with their means, which here cost no atom."""
    centred = atoms - atoms.mean(axis=1, keepdims=True)
    flat = np.linalg.norm(centred, axis=1) <= 1e-6 * np.linalg.norm(atoms, axis=1)
    return centred * ~flat[:, None]
