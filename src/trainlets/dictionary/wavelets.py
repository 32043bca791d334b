"""The separable base dictionary Φ of cropped wavelets."""

from dataclasses import dataclass
from functools import cache
from math import prod

import numpy as np
import pywt
import scipy.sparse
from numpy.typing import ArrayLike

from trainlets.kernels.device import get_device
from trainlets.kernels.layouts import Rows, Separable
from trainlets.runtime.validation import as_rows

MAX_LENGTH = 4096
# PyWavelets' filters are orthogonal only to about this precision.
_ROUNDING = 1e-10


@cache
def cropped_wavelets(length: int, wavelet: str = "sym4") -> scipy.sparse.csr_array:
    """The 1-D base dictionary, as unit rows of shape (n_wavelets, length), coarsest first.

    These are the periodic wavelets of all scales on a signal at least twice as long, cut down to
    its centre. Unlike periodic ones, they do not tie a signal's two ends together.
    """
    if length == 1:
        return scipy.sparse.csr_array(np.ones((1, 1)))
    depth = (length - 1).bit_length() + 1
    full = 2**depth
    centre = (full - length) // 2 + np.arange(length)
    blocks = []
    for level, is_detail in [(0, False), *((level, True) for level in range(depth))]:
        impulse = np.eye(1, 2**level)[0]
        bands = (None, impulse) if is_detail else (impulse, None)
        shape = pywt.idwt(*bands, wavelet, mode="periodization")
        while len(shape) < full:
            shape = pywt.idwt(shape, None, wavelet, mode="periodization")
        # The other wavelets of a scale are shifts of the first.
        shifts = np.arange(0, full, full >> level)[:, None]
        block = shape[(centre - shifts) % full]
        norms = np.linalg.norm(block, axis=1)
        blocks.append(scipy.sparse.csr_array(block[norms > 0] / norms[norms > 0, None]))
    return scipy.sparse.vstack(blocks, format="csr")


@dataclass(frozen=True)
class WaveletBasis:
    """Cropped wavelets for signals or images, applied one axis at a time and never formed.

    Parameters
    ----------
    shape : (length,) or (height, width)
        Each at most 4,096.
    wavelet : str
        A discrete wavelet of PyWavelets.
    """

    shape: tuple[int, ...]
    wavelet: str = "sym4"

    def __post_init__(self) -> None:
        sizes = tuple(np.atleast_1d(self.shape))
        if len(sizes) not in (1, 2) or not all(isinstance(n, np.integer) and n > 0 for n in sizes):
            raise ValueError(f"shape must be one or two positive integers, not {self.shape!r}")
        object.__setattr__(self, "shape", tuple(int(n) for n in sizes))
        if max(self.shape) > MAX_LENGTH:
            raise ValueError(
                f"shape {self.shape} is past the limit of {MAX_LENGTH} along an axis; "
                "if the rows are flattened images, give image_shape=(height, width)"
            )
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise ValueError(f"wavelet {self.wavelet!r} is not a discrete wavelet of PyWavelets")

    @property
    def factors(self) -> tuple[scipy.sparse.csr_array, ...]:
        """The wavelets down the columns and along the rows. A signal is an image of one row."""
        return tuple(cropped_wavelets(n, self.wavelet) for n in (1, *self.shape)[-2:])

    @property
    def grid(self) -> tuple[int, ...]:
        """The shape of a signal's coefficients, which are flattened row by row."""
        return tuple(factor.shape[0] for factor in self.factors)

    @property
    def n_features(self) -> int:
        return prod(self.shape)

    @property
    def n_wavelets(self) -> int:
        return prod(self.grid)

    def analyze(self, signals: ArrayLike) -> np.ndarray:
        """Φᵀ: from `signals` (n, n_features) to (n, n_wavelets)."""
        return self._apply(0, as_rows(signals, "signals", self.n_features))

    def synthesize(self, coefficients: ArrayLike) -> np.ndarray:
        """Φ: from `coefficients` (n, n_wavelets) to (n, n_features)."""
        return self._apply(1, as_rows(coefficients, "coefficients", self.n_wavelets))

    def _apply(self, which: int, flat: np.ndarray) -> np.ndarray:
        device = get_device("cpu")
        return device.transform(operators(self, flat.dtype)[which], device.upload(flat))


@cache
def operators(basis: WaveletBasis, dtype: np.dtype) -> tuple[Separable, ...]:
    """Φᵀ, Φ and ΦᵀΦ, in the form that devices take."""

    def separable(left: scipy.sparse.sparray, right: scipy.sparse.sparray) -> Separable:
        pair = (Rows.from_scipy(factor.tocsr(), dtype) for factor in (left, right))
        return Separable(next(pair), next(pair), left.shape[1], right.shape[1])

    grams = [factor @ factor.T for factor in basis.factors]
    return (
        separable(*basis.factors),
        separable(*(factor.T for factor in basis.factors)),
        separable(*(gram.multiply(abs(gram) > _ROUNDING) for gram in grams)),
    )
