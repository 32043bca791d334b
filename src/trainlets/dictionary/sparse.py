"""The doubly sparse dictionary D = ΦA."""

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from trainlets.dictionary.base import Dictionary, Matrix
from trainlets.dictionary.resident import ResidentBasis, ResidentSparse
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.kernels.device import Device, get_device
from trainlets.runtime.validation import (
    as_csr,
    check_compressed,
    working_dtype,
)


class SparseDictionary(Dictionary):
    """Atoms that are each a sparse sum of cropped wavelets.

    Parameters
    ----------
    basis : WaveletBasis
        Its shape is that of the atoms.
    coefficients : sparse or dense array of shape (n_components, basis.n_wavelets)
        A row per atom. The rows are copied, and rescaled so that the atoms have unit norm.
    """

    def __init__(self, basis: WaveletBasis, coefficients: Matrix) -> None:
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
        precise = ResidentBasis(basis, get_device("cpu"), np.float64)
        norms = precise.device.norms(precise.upload(matrix), precise.gram)
        if not np.isfinite(norms).all():
            raise ValueError("coefficients holds values too large to square")
        # Rows that are already unit stay as they are, so that saving and loading changes no bit.
        norms[(norms == 0) | (abs(norms - 1) < 8 * np.finfo(dtype).eps)] = 1
        matrix.data = (matrix.data / np.repeat(norms, np.diff(matrix.indptr))).astype(dtype)
        matrix.eliminate_zeros()
        self.basis, self.coefficients = basis, matrix

    @property
    def atom_shape(self) -> tuple[int, ...]:
        return self.basis.shape

    @property
    def channel_axis(self) -> int | None:
        return self.basis.channel_axis

    @property
    def dtype(self) -> np.dtype:
        return self.coefficients.dtype

    def __repr__(self) -> str:
        size = f"{self.shape[0]} atoms, {self.coefficients.nnz} non-zeros"
        return f"SparseDictionary({size}, {self.basis})"

    def on(self, device: Device, dtype: DTypeLike) -> ResidentSparse:
        # `coefficients` is public, and so may have been altered.
        matrix, shape = self.coefficients, (self.shape[0], self.basis.n_wavelets)
        check_compressed(matrix.indptr, matrix.indices, matrix.data, shape, "coefficients")
        basis = ResidentBasis(self.basis, device, dtype)
        norms = (np.diff(self.coefficients.indptr) > 0).astype(dtype)
        return ResidentSparse(basis, basis.upload(self.coefficients), device.upload(norms))

    def equals(self, other: Dictionary) -> bool:
        return (
            isinstance(other, SparseDictionary)
            and self.basis == other.basis
            and all(
                np.array_equal(getattr(self.coefficients, part), getattr(other.coefficients, part))
                for part in ("indptr", "indices", "data")
            )
        )

    def _count(self) -> int:
        return self.coefficients.shape[0]

    def _arrays(self) -> list[np.ndarray]:
        matrix = self.coefficients
        return [matrix.data, matrix.indices, matrix.indptr]

    def _atoms_at(self, chosen: np.ndarray) -> np.ndarray:
        out = np.empty((len(chosen), self.shape[1]), self.dtype)
        for start, block in self.on(get_device("cpu"), self.dtype).dense_blocks(chosen):
            out[start : start + len(block)] = block
        return out

    def _gram(self, chosen: np.ndarray | None) -> np.ndarray:
        resident = self.on(get_device("cpu"), self.dtype)
        return resident.gram if chosen is None else resident.gram_rows(chosen)

    def _synthesize(
        self, codes: scipy.sparse.csr_array, dtype: np.dtype, n_jobs: int | None
    ) -> np.ndarray:
        resident = self.on(get_device("cpu", n_jobs), dtype)
        out = np.empty((codes.shape[0], self.shape[1]), dtype)
        for block in self._blocks(len(out)):
            out[block] = resident.synthesize(codes[block].toarray().astype(dtype, copy=False))
        return out

    def _correlate(self, signals: np.ndarray) -> np.ndarray:
        resident = self.on(get_device("cpu"), signals.dtype)
        out = np.empty((len(signals), self.shape[0]), signals.dtype)
        for block in self._blocks(len(out)):
            out[block] = resident.correlate(resident.device.upload(signals[block]))
        return out

    def _blocks(self, total: int) -> list[slice]:
        size = max(1, get_device("cpu").block_elements // max(self.coefficients.shape))
        return [slice(start, start + size) for start in range(0, total, size)]
