"""The doubly sparse dictionary D = ΦA."""

from typing import Any

import numpy as np

from trainlets.dictionary.resident import ResidentBasis, ResidentSparse
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.kernels.cpu.device import CpuDevice
from trainlets.kernels.device import Device
from trainlets.runtime.validation import (
    as_csr,
    as_rows,
    check_compressed,
    check_rows,
    working_dtype,
)


class SparseDictionary:
    """Atoms that are each a sparse sum of cropped wavelets.

    Parameters
    ----------
    basis : WaveletBasis
    coefficients : sparse or dense array of shape (n_components, basis.n_wavelets)
        A row per atom. The rows are copied, and rescaled so that the atoms have unit norm.
    """

    def __init__(self, basis: WaveletBasis, coefficients: Any) -> None:
        matrix = as_csr(coefficients, "coefficients").copy()
        if matrix.shape[1] != basis.n_wavelets or matrix.shape[0] == 0:
            raise ValueError(
                f"coefficients has shape {matrix.shape}, but needs a row per atom and a column "
                f"for each of the {basis.n_wavelets} wavelets"
            )
        matrix.sum_duplicates()
        dtype = working_dtype(matrix.dtype, "coefficients")
        if not np.isfinite(matrix.data).all():
            raise ValueError("coefficients holds NaN or infinity")
        precise = ResidentBasis(basis, CpuDevice(), np.float64)
        norms = precise.device.norms(precise.upload(matrix), precise.gram)
        if not np.isfinite(norms).all():
            raise ValueError("coefficients holds values too large to square")
        # Rows that are already unit stay as they are, so that saving and loading changes no bit.
        norms[(norms == 0) | (abs(norms - 1) < 8 * np.finfo(dtype).eps)] = 1
        matrix.data = (matrix.data / np.repeat(norms, np.diff(matrix.indptr))).astype(dtype)
        matrix.eliminate_zeros()
        self.basis, self.coefficients = basis, matrix

    @property
    def shape(self) -> tuple[int, int]:
        """(n_components, n_features), as of the dense dictionary."""
        return self.coefficients.shape[0], self.basis.n_features

    @property
    def dtype(self) -> np.dtype:
        return self.coefficients.dtype

    def __repr__(self) -> str:
        size = f"{self.shape[0]} atoms, {self.coefficients.nnz} non-zeros"
        return f"SparseDictionary({size}, {self.basis})"

    def on(self, device: Device, dtype: Any) -> ResidentSparse:
        # `coefficients` is public, and so may have been altered.
        matrix, shape = self.coefficients, (self.shape[0], self.basis.n_wavelets)
        check_compressed(matrix.indptr, matrix.indices, matrix.data, shape, "coefficients")
        basis = ResidentBasis(self.basis, device, dtype)
        norms = (np.diff(self.coefficients.indptr) > 0).astype(dtype)
        return ResidentSparse(basis, basis.upload(self.coefficients), device.upload(norms))

    def to_dense(self, rows: Any = None) -> np.ndarray:
        """The atoms, or those at `rows`, as unit rows of shape (n, n_features)."""
        chosen = self._choose(rows)
        out = np.empty((len(chosen), self.shape[1]), self.dtype)
        for start, block in self.on(CpuDevice(), self.dtype).dense_blocks(chosen):
            out[start : start + len(block)] = block
        return out

    def gram(self, rows: Any = None) -> np.ndarray:
        """The inner products of the atoms, or of those at `rows`, with every atom."""
        resident = self.on(CpuDevice(), self.dtype)
        return resident.gram if rows is None else resident.gram_rows(self._choose(rows))

    def synthesize(self, codes: Any, n_jobs: int | None = None) -> np.ndarray:
        """From codes (n, n_components), sparse or dense, to signals (n, n_features)."""
        check_rows(np.shape(codes), "codes", self.shape[0])
        codes = as_csr(codes, "codes")
        dtype = working_dtype(codes.dtype, "codes")
        resident = self.on(CpuDevice(n_jobs), dtype)
        out = np.empty((codes.shape[0], self.shape[1]), dtype)
        for block in self._blocks(len(out)):
            out[block] = resident.synthesize(codes[block].toarray().astype(dtype, copy=False))
        return out

    def correlate(self, signals: Any) -> np.ndarray:
        """The adjoint: from signals (n, n_features) to inner products (n, n_components)."""
        signals = as_rows(signals, "signals", self.shape[1])
        resident = self.on(CpuDevice(), signals.dtype)
        out = np.empty((len(signals), self.shape[0]), signals.dtype)
        for block in self._blocks(len(out)):
            out[block] = resident.correlate(resident.device.upload(signals[block]))
        return out

    def _choose(self, rows: Any) -> np.ndarray:
        return np.atleast_1d(np.arange(self.shape[0])[slice(None) if rows is None else rows])

    def _blocks(self, total: int) -> list[slice]:
        size = max(1, CpuDevice.block_elements // max(self.coefficients.shape))
        return [slice(start, start + size) for start in range(0, total, size)]
