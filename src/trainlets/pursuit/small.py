"""Coding on a small dense dictionary on the CPU, where one kernel does a block's whole work."""

from copy import copy
from dataclasses import replace
from functools import lru_cache

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from trainlets.dictionary.norms import reciprocal
from trainlets.dictionary.resident import ResidentDense
from trainlets.kernels.cpu.device import CpuDevice
from trainlets.kernels.cpu.omp import small
from trainlets.kernels.layouts import Rows
from trainlets.pursuit.methods import MatchingPursuit
from trainlets.pursuit.problem import ridge_on_atoms, visible_share
from trainlets.pursuit.request import Request

# Elements of the atoms, and of the directions, that stay in a core's cache.
MOST_ELEMENTS = 2**18
# Below this share of a signal's norm, float32 cannot tell when a residual meets its bound.
_TIGHTEST = 0.01


def is_small(request: Request) -> bool:
    dictionary, (n_atoms, n_features) = request.dictionary, request.dictionary.shape
    return (
        type(request.pursuit) is MatchingPursuit
        and isinstance(dictionary, ResidentDense)
        and isinstance(dictionary.device, CpuDevice)
        and len(request.counts) == 1
        and n_atoms * max(n_features, 2 * request.counts[0]) <= MOST_ELEMENTS
    )


class SmallCoder:
    """For a request that `is_small`: with its Gram matrix, or else with a mask for each signal."""

    def __init__(self, request: Request, tightest: float = 0.0) -> None:
        dictionary, pursuit = request.dictionary, request.pursuit
        assert isinstance(pursuit, MatchingPursuit) and isinstance(dictionary.device, CpuDevice)
        self.threads = dictionary.device.threads
        features, n_atoms = dictionary.source.features, dictionary.shape[0]
        ridges = np.zeros(len(features) * features.shape[2], dictionary.dtype)
        if request.ridge:
            ridges[:n_atoms] = ridge_on_atoms(dictionary, request.ridge)
        atoms = small.SmallAtoms(
            features,
            ridges,
            reciprocal(np, dictionary.norms.astype(np.float64)),
            visible_share(dictionary.dtype),
            float(np.finfo(request.dtype).eps),
            tightest,
        )
        rule, exponent = pursuit.rule(dictionary, request.counts)
        gram = dictionary.gram if request.use_gram else None
        self._parts = atoms, gram, np.sign(dictionary.norms) + ridges[:n_atoms], rule
        self._bounds = np.empty((len(request.min_scores), 2))
        self._bounds[:, 0] = -1 if request.max_errors is None else request.max_errors
        self._bounds[:, 1] = request.min_scores
        if exponent:
            with np.errstate(over="ignore"):
                self._bounds[:, 1] = np.ldexp(request.min_scores, -exponent)
        self._first_bounds = self._bounds[:1].copy()
        self._n_atoms, self._depth = n_atoms, request.counts[0]
        self._precision, self._dtype = dictionary.dtype, request.dtype
        # A thread takes one out while it works.
        self._workspaces: list[small.Workspace] = []

    def code(self, rows: np.ndarray, masks: np.ndarray | None, block: slice | None) -> Rows | None:
        """None if a row is too large or small to square, or is not finite.

        `block` says which of the request's signals these are. Without it, all are like its first.
        """
        bounds = self._first_bounds if block is None else self._bounds[block]
        return self.code_within(rows, masks, bounds)

    def code_within(
        self, rows: np.ndarray, masks: np.ndarray | None, bounds: np.ndarray
    ) -> Rows | None:
        """As `code`, given the `bounds` that the kernel takes."""
        try:
            work = self._workspaces.pop()
        except IndexError:
            work = small.allocate(*self._parts)
        rows = _writable(rows, self._precision)
        size = len(rows) * self._depth
        indptr, indices = np.empty(len(rows) + 1, np.int32), np.empty(size, np.int32)
        values = np.empty(size, self._precision)
        end = small.code_rows(Rows(indptr, indices, values), rows, masks, bounds, work)
        self._workspaces.append(work)
        if end < 0:
            return None
        if end < size:
            indices, values = indices[:end].copy(), values[:end].copy()
        return Rows(indptr, indices, values.astype(self._dtype, copy=False))

    def code_few(self, signals: np.ndarray) -> scipy.sparse.csr_array | None:
        """As `code`, for a whole call."""
        if (rows := self.code(signals.reshape(len(signals), -1), None, None)) is None:
            return None
        # SciPy's constructor takes as long as coding twenty patches.
        matrix = copy(_empty_matrix(len(signals), self._n_atoms))
        matrix.indptr, matrix.indices, matrix.data = rows
        return matrix


class DraftingCoder(SmallCoder):
    """Codes by error in float32, checks each residual in float64, and codes the misses again."""

    def __init__(self, request: Request) -> None:
        super().__init__(request)
        dictionary = request.dictionary.dense
        self._atoms = dictionary.atoms * dictionary.norms[:, None]
        self._drafter = SmallCoder(replace(request, dictionary=dictionary.in_float32), _TIGHTEST)

    def code_within(
        self, rows: np.ndarray, masks: np.ndarray | None, bounds: np.ndarray
    ) -> Rows | None:
        rows = _writable(rows, np.float32)
        if (draft := self._drafter.code_within(rows, None, bounds)) is None:
            return super().code_within(rows, None, bounds)
        missed = small.find_misses(draft, rows, self._atoms, bounds, self._depth)
        if not len(missed):
            return draft
        own = bounds[np.minimum(missed, len(bounds) - 1)]
        if (exact := super().code_within(rows[missed], None, own)) is None:
            return None
        order = np.arange(len(rows))
        order[missed] = len(rows) + np.arange(len(missed))
        both = scipy.sparse.vstack([part.to_scipy(self._n_atoms) for part in (draft, exact)])
        merged = both[order]
        return Rows(merged.indptr, merged.indices, merged.data)


def make_small_coder(request: Request) -> SmallCoder:
    pursuit = request.pursuit
    assert isinstance(pursuit, MatchingPursuit)
    plain = not (request.ridge or request.min_scores.any() or pursuit.weights is not None)
    drafts = request.max_errors is not None and request.dtype == np.float32 and request.use_gram
    if drafts and plain:
        norms, single = request.dictionary.norms, np.finfo(np.float32)
        if ((norms == 0) | (norms > single.tiny) & (norms < single.max)).all():
            return DraftingCoder(request)
    return SmallCoder(request)


def _writable(rows: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    """Read-only arrays are another type to Numba, and would compile the kernel again."""
    return np.array(rows, dtype, order="C", copy=not rows.flags.writeable or None)


@lru_cache
def _empty_matrix(n_rows: int, n_columns: int) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((n_rows, n_columns))
