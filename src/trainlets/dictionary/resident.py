"""Dictionaries as they live on a device, ready for pursuit: with atoms of unit norm."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse

from trainlets.dictionary.wavelets import WaveletBasis, operators
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, Rows


def reciprocal(xp: Any, values: Array) -> Array:
    """1/values, and zero for zero."""
    return (values > 0) / xp.where(values > 0, values, xp.ones_like(values))


class ResidentBasis:
    """Φ on a device, at one precision."""

    def __init__(self, basis: WaveletBasis, device: Device, dtype: Any) -> None:
        self.wavelets, self.device, self.dtype = basis, device, np.dtype(dtype)
        self._analysis, self._synthesis, self.gram = map(
            device.operator, operators(basis, self.dtype)
        )

    def analyze(self, signals: Array) -> Array:
        return self.device.transform(self._analysis, signals)

    def synthesize(self, coefficients: Array) -> Array:
        return self.device.transform(self._synthesis, coefficients)

    def upload(self, coefficients: scipy.sparse.csr_array) -> Rows:
        return Rows(*map(self.device.upload, Rows.from_scipy(coefficients, self.dtype)))

    def download(self, atoms: Rows) -> scipy.sparse.csr_array:
        return Rows(*map(self.device.download, atoms)).to_scipy(self.wavelets.n_wavelets)


class ResidentSparse:
    """D = ΦA. `norms` are those that the atoms had as given."""

    def __init__(self, basis: ResidentBasis, atoms: Rows, norms: Array | None = None) -> None:
        self.basis, self.device, self.dtype = basis, basis.device, basis.dtype
        self.shape = (len(atoms.indptr) - 1, basis.wavelets.n_features)
        self.norms = self.device.norms(atoms, basis.gram) if norms is None else norms
        self.atoms = self.device.scale(atoms, reciprocal(self.device.xp, self.norms))

    @cached_property
    def gram(self) -> Array:
        return self.device.gram(self.atoms, self.basis.gram)

    @cached_property
    def source(self) -> Any:
        return self.device.sparse_source(self.atoms, self.basis.gram)

    @cached_property
    def dense(self) -> "ResidentDense":
        atoms = self.device.zeros(self.shape, self.dtype)
        for start, block in self.dense_blocks(np.arange(self.shape[0])):
            atoms[start : start + len(block)] = block
        return ResidentDense(self.device, atoms, self.norms, self.dtype)

    def dense_blocks(self, chosen: np.ndarray) -> Iterator[tuple[int, Array]]:
        size = max(1, self.device.block_elements // self.basis.wavelets.n_wavelets)
        size = min(size, max(1, self.device.block_elements // self.shape[0]))
        for start in range(0, len(chosen), size):
            part = chosen[start : start + size]
            picks = np.zeros((len(part), self.shape[0]), self.dtype)
            picks[np.arange(len(part)), part] = 1
            yield start, self.synthesize(self.device.upload(picks))

    def gram_rows(self, chosen: np.ndarray) -> Array:
        return self.device.gram(self.atoms, self.basis.gram, chosen)

    def correlate(self, signals: Array) -> Array:
        return self.device.correlate(self.atoms, self.basis.analyze(signals))

    def synthesize(self, codes: Array) -> Array:
        n_wavelets = self.basis.wavelets.n_wavelets
        return self.basis.synthesize(self.device.combine(self.atoms, codes, n_wavelets))


class ResidentDense:
    """A dense dictionary of unit `atoms`, which had the given `norms`."""

    def __init__(self, device: Device, atoms: Array, norms: Array, dtype: Any) -> None:
        self.device, self.atoms, self.norms, self.dtype = device, atoms, norms, np.dtype(dtype)
        self.shape = tuple(atoms.shape)

    @classmethod
    def normalise(cls, device: Device, atoms: np.ndarray, dtype: Any) -> "ResidentDense":
        unit, norms = unit_rows(atoms, dtype, "dictionary")
        return cls(device, device.upload(unit), device.upload(norms.astype(dtype)), dtype)

    @property
    def dense(self) -> "ResidentDense":
        return self

    @cached_property
    def gram(self) -> Array:
        return self.device.dense_gram(self.atoms)

    @cached_property
    def source(self) -> Any:
        return self.device.dense_source(self.atoms)

    @cached_property
    def squares(self) -> Array:
        return self.atoms * self.atoms

    def correlate(self, signals: Array) -> Array:
        return self.device.matmul(signals, self.atoms.T)


Resident = ResidentSparse | ResidentDense


def unit_rows(rows: np.ndarray, dtype: Any, name: str) -> tuple[np.ndarray, np.ndarray]:
    """Rows scaled to unit norm, and their norms in float64, whatever their units."""
    rows = rows.astype(dtype, copy=False)
    with np.errstate(over="ignore", invalid="ignore"):
        energies = np.einsum("ij,ij->i", rows, rows)
    norms = np.sqrt(energies, dtype=np.float64)
    # Squares overflow or vanish long before the values do.
    extreme = np.flatnonzero(~((energies > 1e-25) & (energies < np.inf)))
    if len(extreme):
        if not np.isfinite(rows[extreme]).all():
            raise ValueError(f"{name} holds NaN or infinity; mark missing values with a mask")
        peaks = np.abs(rows[extreme]).max(axis=1).astype(np.float64)
        norms[extreme] = peaks * np.linalg.norm(
            rows[extreme] * reciprocal(np, peaks)[:, None], axis=1
        )
        if norms.max() > np.finfo(dtype).max:
            raise ValueError(f"{name} holds values too large to sum; mark fill values with a mask")
    divisors = np.where(norms > 0, norms, 1).astype(dtype)
    return np.divide(rows, divisors[:, None], order="C"), norms
