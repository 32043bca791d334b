"""Training signals, and one sweep of atom updates over them."""

from typing import Any

import numpy as np
from scipy.sparse import csc_array, csr_array

from trainlets.dictionary.norms import unit_rows
from trainlets.kernels.cpu.ksvd.sweep import (
    ATOM_ONLY,
    ONE_ALTERNATION,
    SINGULAR_PAIR,
    subtract_codes,
    sweep_atoms,
)
from trainlets.kernels.device import get_device
from trainlets.pursuit.encode import sparse_encode
from trainlets.runtime.threads import count_threads, parallel_for
from trainlets.runtime.validation import check_no_fill_value

RULES = {"ksvd": SINGULAR_PAIR, "aksvd": ONE_ALTERNATION, "sgk": ATOM_ONLY, "nsgk": ATOM_ONLY}
# Fewer signals than this are not worth waking another thread for.
_CHUNK = 8192
_HOST = get_device("cpu", 1)


class TrainingSignals:
    """A copy of the signals with zeros where they are missing, in units that cannot overflow.

    Parameters
    ----------
    signals : ndarray of shape (n_samples, n_features), or images; float32 or float64
    mask : boolean ndarray of shape (n_samples, n_features) or (1, n_features), or None
    n_jobs : int or None

    Attributes
    ----------
    values : ndarray of shape (n_samples, n_features)
        The signals over `unit`, a power of two, so that no digit changes.
    observed : ndarray of shape (n_samples, n_features), or with no rows
        The mask as the kernels take it.
    """

    def __init__(self, signals: np.ndarray, mask: np.ndarray | None, n_jobs: int | None) -> None:
        self.example_shape, signals = signals.shape[1:], signals.reshape(len(signals), -1)
        self.mask = None if mask is None or mask.all() else mask
        self.threads = count_threads(n_jobs)
        self.nothing = np.empty((0, signals.shape[1]), signals.dtype)
        self.observed, self.n_observed = self.nothing, signals.size
        if self.mask is not None:
            signals = np.where(self.mask, signals, 0)
            self.observed = np.broadcast_to(self.mask, signals.shape).astype(signals.dtype, "C")
            self.n_observed = int(np.count_nonzero(self.observed))
        if self.n_observed == 0:
            raise ValueError("the mask leaves no entry observed (True means observed)")
        check_no_fill_value(signals, "X")
        exponent = int(np.frexp(max(signals.max(), -signals.min()))[1]) - 1
        self.unit = 2.0**exponent
        self.values = np.ldexp(signals, -exponent, order="C")

    def read(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Those of the `values`, and their masks if any."""
        return self.values[indices], None if self.mask is None else self.observed[indices] > 0

    def encode(self, atoms: np.ndarray, n_nonzero_coefs: int, **options: Any) -> csr_array:
        return sparse_encode(
            self.values, atoms, n_nonzero_coefs, mask=self.mask, n_jobs=self.threads, **options
        )

    def residual(self, atoms: np.ndarray, codes: csr_array) -> np.ndarray:
        """What the codes leave of the observed entries, of shape (n_samples, n_features)."""
        residual = np.empty_like(self.values)
        starts, columns = index_arrays(codes)

        def subtract(start: int, stop: int) -> None:
            rows, bounds = slice(start, stop), starts[start : stop + 1]
            subtract_codes(self.values[rows], atoms, bounds, columns, codes.data, residual[rows])

        parallel_for(subtract, len(residual), _CHUNK, self.threads)
        if self.mask is not None:
            residual *= self.observed
        return residual

    def completed(
        self, atoms: np.ndarray, codes: csr_array, rows: np.ndarray | slice = slice(None)
    ) -> np.ndarray:
        """Those signals, with each missing entry as the codes predict it."""
        if self.mask is None:
            return self.values[rows]
        return np.where(self.observed[rows], self.values[rows], codes[rows] @ atoms)

    def rmse(self, residual: np.ndarray) -> float:
        """The error per observed entry, in the signals' own units."""
        total = row_energies(residual).sum(dtype=np.float64)
        return self.unit * float(np.sqrt(total / self.n_observed))


def sweep(
    signals: TrainingSignals,
    atoms: np.ndarray,
    codes: csc_array,
    residual: np.ndarray,
    update: str,
    *,
    ridge: float = 0.0,
    group_penalty: float = 0.0,
    spares: np.ndarray | None = None,
    offset: np.ndarray | None = None,
) -> None:
    """Update every used atom in turn; `atoms`, `codes` and `residual` change in place."""
    sweep_atoms(
        atoms,
        residual,
        signals.observed,
        *index_arrays(codes),
        codes.data,
        RULES[update],
        float(ridge),
        float(group_penalty),
        1e-6 if atoms.dtype == np.float32 else 1e-12,
        signals.nothing if spares is None else spares,
        signals.nothing if offset is None else offset,
    )


def row_energies(rows: np.ndarray) -> np.ndarray:
    return np.vecdot(rows, rows)


def unit_atoms(rows: np.ndarray) -> np.ndarray:
    """Scale rows of any magnitude to unit norm. Zero rows stay zero."""
    return unit_rows(_HOST, np.ascontiguousarray(rows), "atoms")[0]


def index_arrays(codes: csr_array | csc_array) -> tuple[np.ndarray, np.ndarray]:
    """One index type, so that each kernel compiles once."""
    return codes.indptr.astype(np.intp, copy=False), codes.indices.astype(np.intp, copy=False)
