"""Coding on a small dense dictionary on the CPU, where one kernel does a block's whole work."""

from copy import copy
from functools import lru_cache

import numpy as np
import scipy.sparse

from trainlets.dictionary.norms import reciprocal
from trainlets.dictionary.resident import ResidentDense
from trainlets.kernels.cpu.device import CpuDevice
from trainlets.kernels.cpu.omp import small
from trainlets.kernels.layouts import Rows
from trainlets.pursuit.methods import MatchingPursuit
from trainlets.pursuit.problem import ridge_on_atoms, visible_share
from trainlets.pursuit.request import Request

# Elements of the atoms, and of the directions, that stay in a core's cache.
_MOST_ELEMENTS = 2**18


def is_small(request: Request) -> bool:
    dictionary, (n_atoms, n_features) = request.dictionary, request.dictionary.shape
    return (
        type(request.pursuit) is MatchingPursuit
        and isinstance(dictionary, ResidentDense)
        and isinstance(dictionary.device, CpuDevice)
        and len(request.counts) == 1
        and n_atoms * max(n_features, 2 * request.counts[0]) <= _MOST_ELEMENTS
    )


class SmallCoder:
    """For a request that `is_small`: with its Gram matrix, or else with a mask for each signal."""

    def __init__(self, request: Request) -> None:
        dictionary, pursuit = request.dictionary, request.pursuit
        assert isinstance(pursuit, MatchingPursuit) and isinstance(dictionary.device, CpuDevice)
        self.threads = dictionary.device.threads
        features, n_atoms = dictionary.source.features, dictionary.shape[0]
        ridges = np.zeros(len(features) * features.shape[2], dictionary.dtype)
        ridges[:n_atoms] = ridge_on_atoms(dictionary, request.ridge)
        atoms = small.SmallAtoms(
            features,
            ridges,
            reciprocal(np, dictionary.norms.astype(np.float64)),
            visible_share(dictionary.dtype),
            float(np.finfo(request.dtype).eps),
        )
        rule, exponent = pursuit.rule(dictionary, request.counts)
        gram = dictionary.gram if request.use_gram else None
        self._parts = atoms, gram, np.sign(dictionary.norms) + ridges[:n_atoms], rule
        self._bounds = np.empty((len(request.min_scores), 2))
        self._bounds[:, 0] = -1 if request.max_errors is None else request.max_errors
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
        try:
            work = self._workspaces.pop()
        except IndexError:
            work = small.allocate(*self._parts)
        # Read-only arrays are another type to Numba, and would compile the kernel again.
        rows = np.array(rows, self._precision, order="C", copy=not rows.flags.writeable or None)
        size = len(rows) * self._depth
        indptr, indices = np.empty(len(rows) + 1, np.int32), np.empty(size, np.int32)
        values = np.empty(size, self._precision)
        bounds = self._first_bounds if block is None else self._bounds[block]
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


@lru_cache
def _empty_matrix(n_rows: int, n_columns: int) -> scipy.sparse.csr_array:
    return scipy.sparse.csr_array((n_rows, n_columns))
