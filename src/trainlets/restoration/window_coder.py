"""Approximating an image's windows, apart from their means, by a dictionary's atoms."""

import math
import warnings

import numpy as np

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.conversion import DictionaryLike, as_dictionary
from trainlets.dictionary.dense import DenseDictionary
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.prepared_dictionary import prepare
from trainlets.runtime.validation import current_count


def window_shape(dictionary: Dictionary) -> tuple[int, int]:
    """The atoms' height and width. One-dimensional wavelets make windows of one row."""
    shape, is_dense = dictionary.atom_shape, isinstance(dictionary, DenseDictionary)
    if len(shape) == 2:
        return shape[0], shape[1]
    if len(shape) > 2:
        raise ValueError(f"the atoms have shape {shape}, but must be gray: (height, width)")
    if not is_dense:
        return 1, shape[0]
    side = math.isqrt(shape[0])
    remedy = "learn from examples of shape (n, height, width), or give atoms of that shape"
    if side**2 != shape[0]:
        raise ValueError(f"the atoms are flat rows of {shape[0]} values: {remedy}")
    warnings.warn(
        f"the atoms are flat rows, which are read as {side}×{side} pixels; to state their shape, "
        f"{remedy}",
        stacklevel=4,
    )
    return side, side


class WindowCoder:
    """Takes and gives windows as flat rows on the host. The atoms stay on the device."""

    def __init__(
        self, model: DictionaryLike, dtype: np.dtype, n_jobs: int | None, device: str
    ) -> None:
        dictionary = as_dictionary(model, "model")
        self.shape, self.dtype = window_shape(dictionary), dtype
        given = _centred(dictionary) if isinstance(dictionary, DenseDictionary) else model
        self._atoms = prepare(given, device, n_jobs).at(dtype)
        self._device = self._atoms.device
        default = max(1, min(dictionary.shape[0] // 9, dictionary.shape[1] // 8))
        self.nonzeros = current_count(model) if hasattr(model, "n_nonzero_coefs_") else default

    def approximate(self, windows: np.ndarray, nonzeros: int, threshold: float = 0) -> np.ndarray:
        """Rows (n, pixels) as their means plus at most `nonzeros` atoms each.

        Pursuit stops sooner if no atom would lower the squared error by `threshold`².
        """
        means = windows.mean(axis=1, dtype=np.float64, keepdims=True).astype(self.dtype)
        coder = Coder(self._atoms, nonzeros, min_score=threshold)
        rows = self._device.download(coder.approximate(self._device.upload(windows - means)).rows)
        rows += means
        return rows

    def synthesize(self, codes: np.ndarray) -> np.ndarray:
        """From dense codes (n, n_atoms) to rows (n, pixels)."""
        return self._device.download(self._atoms.synthesize(self._device.upload(codes)))

    def correlate(self, windows: np.ndarray) -> np.ndarray:
        """The adjoint of `synthesize`."""
        return self._device.download(self._atoms.correlate(self._device.upload(windows)))


def _centred(dictionary: DenseDictionary) -> np.ndarray:
    """K-SVD may have learned from patches with their means, which here cost no atom."""
    atoms = dictionary.to_dense()
    centred = atoms - atoms.mean(axis=1, keepdims=True)
    flat = np.linalg.norm(centred, axis=1) <= 1e-6 * np.linalg.norm(atoms, axis=1)
    return centred * ~flat[:, None]
