"""The data that passes between policies and a device's kernels."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse

# A NumPy array on the CPU, a tensor on a GPU.
Array = Any
# A smaller sum of squares has lost digits to underflow.
LEAST_SQUARE = 1e-25
# The largest of a `CoarseMemory`'s levels.
TOP_LEVEL = 127
_FLOATS: dict[int, np.dtype] = {4: np.dtype(np.float32), 8: np.dtype(np.float64)}


def float_type(array: Array) -> np.dtype:
    """NumPy's name for the precision of a floating-point array on any device."""
    return _FLOATS[array.itemsize]


class Rows(NamedTuple):
    """A sparse matrix in compressed rows. A row may be padded with zero values."""

    indptr: Array
    indices: Array
    values: Array

    @classmethod
    def from_scipy(cls, matrix: scipy.sparse.csr_array, dtype: Any) -> "Rows":
        indptr, indices = matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32)
        return cls(indptr, indices, matrix.data.astype(dtype))

    def to_scipy(self, n_columns: int) -> scipy.sparse.csr_array:
        shape = (len(self.indptr) - 1, n_columns)
        matrix = scipy.sparse.csr_array((self.values, self.indices, self.indptr), shape, copy=True)
        matrix.eliminate_zeros()
        matrix.sort_indices()
        return matrix


class Separable(NamedTuple):
    """The map X ↦ left·X·rightᵀ, on flat rows that each hold a `height` × `width` matrix."""

    left: Rows
    right: Rows
    height: int
    width: int


class Codes(NamedTuple):
    """Sparse codes as two (n_signals, slots) arrays. A slot with value zero is empty."""

    indices: Array
    values: Array


class Problem(NamedTuple):
    """What a pursuit knows of a block of signals, each scaled to unit norm.

    `correlations` is (n_signals, n_atoms). `diagonals` holds the atoms' squared norms plus any
    ridge: one row for all signals, or a row each when `masks` (n_signals, n_features) is given.
    """

    source: Any
    correlations: Array
    diagonals: Array
    masks: Array | None


class GreedyRule(NamedTuple):
    """How OMP chooses and when it stops.

    An atom's score is `weights`·correlation²/norm², where the norm is that of the atom's part
    outside the chosen span if `recursive`. Pursuit of signal i stops after `counts[-1]` atoms,
    once the residual's energy is at most `min_energies[i]`, or once no score is above
    `min_scores[i]`. A code is returned for each of `counts`, which ascend.
    """

    counts: Array
    recursive: bool
    weights: Array
    min_energies: Array
    min_scores: Array
    limits: "Limits"


class Penalty(NamedTuple):
    """Signal i pays levels[i]·weights[j]·|x| + ½·ridges[j]·x² for atom j. All in float64."""

    levels: Array
    weights: Array
    ridges: Array
    positive: bool


class Rounds(NamedTuple):
    """A shortlist pursuit's plan, on the host.

    Round i lists `lengths[i]` atoms, and lasts until `ends[i]` have been chosen in all.
    """

    ends: np.ndarray
    lengths: np.ndarray


class Limits(NamedTuple):
    """Where rounding takes over, for unit signals."""

    # An atom with a smaller share of its squared norm outside the chosen span is dependent.
    independence: float
    # A smaller squared correlation is rounding noise.
    noise: float
    # Coefficients with more energy than this cancel each other beyond the working precision.
    cancellation: float

    @classmethod
    @cache
    def of(cls, dtype: Any) -> "Limits":
        epsilon = float(np.finfo(dtype).eps)
        return cls(epsilon**0.6, (8 * epsilon) ** 2, 0.01 / epsilon)


class CoarseMemory(NamedTuple):
    """The atoms' dense memory in a byte an entry: row j is `levels[j]`·`units[j]`.

    It serves moves that absorb, and leaves out the entries that A itself holds. The rest lie below
    the atom's threshold, so one unit suits them all.
    """

    levels: Array
    units: Array


class Move(NamedTuple):
    """One update of the atoms A and their dense memory U, both with a row per atom.

    First U ← decay·U + weightsᵀ·rows, with `decay` (n_atoms,), `weights` (n_signals, n_atoms)
    and `rows` (n_signals, n_wavelets). Each atom marked in `moved` is then thresholded from A + U.
    If the move `absorbs`, U starts from zero at A's places, and ends as A + U.
    Before all that, `values`, if given, take the place of those of A's entries.
    """

    decay: Array
    weights: Array
    rows: Array
    moved: Array
    absorbs: bool = False
    values: Array | None = None
