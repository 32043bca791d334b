"""The separable base dictionary Φ of cropped wavelets."""

from dataclasses import dataclass
from functools import cache
from math import prod

import numpy as np
import pywt
import scipy.sparse
from numpy.typing import ArrayLike

from trainlets.dictionary.channels import axis_from_end, channel_cosines, without_channels
from trainlets.kernels.device import get_device
from trainlets.kernels.layouts import Rows, Separable
from trainlets.runtime.validation import as_rows

MAX_LENGTH = 4096
# Entries of a factor that holds two axes. With its copies, that is about a gigabyte.
_MOST_FOLDED = 2**25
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
        Each at most 4,096. With `channel_axis`, an image's three axes.
    wavelet : str
        A discrete wavelet of PyWavelets.
    channel_axis : int, optional
        The axis of `shape` that holds the channels. Each wavelet then comes once for each cosine
        across them: for RGB, in brightness and in two colour differences.
    """

    shape: tuple[int, ...]
    wavelet: str = "sym4"
    channel_axis: int | None = None

    def __post_init__(self) -> None:
        sizes = tuple(np.atleast_1d(self.shape))
        axes = (1, 2) if self.channel_axis is None else (3,)
        if len(sizes) not in axes or not all(isinstance(n, np.integer) and n > 0 for n in sizes):
            raise ValueError(
                "shape must be one or two positive integers, or three with channel_axis, "
                f"not {self.shape!r}"
            )
        object.__setattr__(self, "shape", tuple(int(n) for n in sizes))
        if self.channel_axis is not None:
            object.__setattr__(self, "channel_axis", axis_from_end(self.channel_axis, self.shape))
        if max(self.shape) > MAX_LENGTH:
            raise ValueError(
                f"shape {self.shape} is past the limit of {MAX_LENGTH} along an axis; "
                "if the rows are flattened images, give image_shape=(height, width)"
            )
        if self.wavelet not in pywt.wavelist(kind="discrete"):
            raise ValueError(f"wavelet {self.wavelet!r} is not a discrete wavelet of PyWavelets")

    @property
    def factors(self) -> tuple[scipy.sparse.csr_array, ...]:
        """The wavelets down the columns and along the rows. A signal is an image of one row.

        With channels, two of the three axes share a factor, so that to a kernel the image is gray.
        """
        return _factors(self)

    @property
    def factor_grams(self) -> tuple[scipy.sparse.csr_array, ...]:
        """ΦᵀΦ, likewise as two factors."""
        down, across = (factor @ factor.T for factor in _spatial_factors(self))
        if self.channel_axis is None:
            return down, across
        # The cosines are orthonormal, so channels add no entry to a row.
        return _fold(down, across, np.eye(self.shape[self.channel_axis]), self.channel_axis)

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


def _spatial_factors(basis: WaveletBasis) -> tuple[scipy.sparse.csr_array, ...]:
    sides = (1, *without_channels(basis.shape, basis.channel_axis))[-2:]
    return tuple(cropped_wavelets(n, basis.wavelet) for n in sides)


@cache
def _factors(basis: WaveletBasis) -> tuple[scipy.sparse.csr_array, ...]:
    down, across = _spatial_factors(basis)
    if basis.channel_axis is None:
        return down, across
    cosines = channel_cosines(basis.shape[basis.channel_axis])
    return _fold(down, across, cosines * (abs(cosines) > _ROUNDING), basis.channel_axis)


def _fold(
    down: scipy.sparse.csr_array, across: scipy.sparse.csr_array, channels: np.ndarray, axis: int
) -> tuple[scipy.sparse.csr_array, ...]:
    """The Kronecker product of all three, in the order of the image's axes, as two factors.

    The middle one joins whichever neighbour leaves fewer operations. Few channels so join a side,
    and many stay apart from the pixels of a small patch.
    """
    matrices = [down, across]
    matrices.insert(axis + 3, scipy.sparse.csr_array(channels))
    first, middle, last = matrices
    with_first = (
        first.nnz * middle.nnz * last.shape[0] + first.shape[0] * middle.shape[0] * last.nnz
    )
    with_last = first.nnz * middle.shape[0] * last.shape[0] + first.shape[0] * middle.nnz * last.nnz
    joins_first = with_first < with_last
    pair = (first, middle) if joins_first else (middle, last)
    if pair[0].nnz * pair[1].nnz > _MOST_FOLDED:
        raise ValueError(
            f"images of this size with {len(channels)} channels need too large a base: learn from "
            "their patches"
        )
    joined = scipy.sparse.kron(*pair, format="csr")
    return (joined, last) if joins_first else (first, joined)


@cache
def operators(basis: WaveletBasis, dtype: np.dtype) -> tuple[Separable, ...]:
    """Φᵀ, Φ and ΦᵀΦ, in the form that devices take."""

    def separable(left: scipy.sparse.sparray, right: scipy.sparse.sparray) -> Separable:
        pair = (Rows.from_scipy(factor.tocsr(), dtype) for factor in (left, right))
        return Separable(next(pair), next(pair), left.shape[1], right.shape[1])

    return (
        separable(*basis.factors),
        separable(*(factor.T for factor in basis.factors)),
        separable(*(gram.multiply(abs(gram) > _ROUNDING) for gram in basis.factor_grams)),
    )
