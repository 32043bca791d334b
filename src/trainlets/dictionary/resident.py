"""Dictionaries as they live on a device, ready for pursuit: with atoms of unit norm."""

import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import DTypeLike

from trainlets.dictionary.norms import reciprocal, unit_rows
from trainlets.dictionary.wavelets import WaveletBasis, operators
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, Rows, float_type


class ResidentBasis:
    """Φ on a device, at one precision."""

    def __init__(self, basis: WaveletBasis, device: Device, dtype: DTypeLike) -> None:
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


class Resident(ABC):
    """Unit atoms on a device. `norms` are those that they had as given."""

    def __init__(self, device: Device, shape: tuple[int, int], norms: Array) -> None:
        self.device, self.shape, self.norms = device, shape, norms
        self.dtype = float_type(norms)
        self._held_gram, self._lock = None, threading.Lock()

    @property
    def gram(self) -> Array:
        """Built on first use, and only once however many threads ask."""
        with self._lock:
            if self._held_gram is None:
                self._held_gram = self._build_gram()
            return self._held_gram

    def drop_dense_copy(self) -> None:
        """Free what masks needed, which can be a hundred times a sparse dictionary's size."""
        vars(self).pop("dense", None)

    @property
    def holds_gram(self) -> bool:
        return self._held_gram is not None

    @property
    @abstractmethod
    def source(self) -> Any:
        """The device's way to inner products when no Gram matrix is held."""

    @property
    @abstractmethod
    def dense(self) -> "ResidentDense": ...

    @abstractmethod
    def correlate(self, signals: Array) -> Array: ...

    @abstractmethod
    def synthesize(self, codes: Array) -> Array:
        """From dense codes to signals."""

    @abstractmethod
    def _build_gram(self) -> Array: ...


class ResidentSparse(Resident):
    """D = ΦA."""

    def __init__(self, basis: ResidentBasis, atoms: Rows, norms: Array | None = None) -> None:
        device, shape = basis.device, (len(atoms.indptr) - 1, basis.wavelets.n_features)
        super().__init__(device, shape, device.norms(atoms, basis.gram) if norms is None else norms)
        self.basis, self.atoms = basis, device.scale(atoms, reciprocal(device.xp, self.norms))

    @classmethod
    def with_gram(cls, basis: ResidentBasis, atoms: Rows) -> "ResidentSparse":
        """Take the norms from the Gram matrix, and so spare their own pass over the atoms."""
        xp, gram = basis.device.xp, basis.device.gram(atoms, basis.gram)
        dictionary = cls(basis, atoms, xp.sqrt(gram.diagonal().clip(0)))
        shrink = reciprocal(xp, dictionary.norms)
        gram *= shrink
        gram *= shrink[:, None]
        dictionary._held_gram = gram
        return dictionary

    def _build_gram(self) -> Array:
        return self.device.gram(self.atoms, self.basis.gram)

    @cached_property
    def source(self) -> Any:
        return self.device.sparse_source(self.atoms, self.basis.gram)

    @cached_property
    def dense(self) -> "ResidentDense":
        atoms = self.device.zeros(self.shape, self.dtype)
        for start, block in self.dense_blocks(np.arange(self.shape[0])):
            atoms[start : start + len(block)] = block
        return ResidentDense(self.device, atoms, self.norms)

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


class ResidentDense(Resident):
    def __init__(self, device: Device, atoms: Array, norms: Array) -> None:
        super().__init__(device, (atoms.shape[0], atoms.shape[1]), norms)
        self.atoms = atoms

    @classmethod
    def normalise(cls, device: Device, atoms: np.ndarray) -> "ResidentDense":
        unit, norms = unit_rows(device, device.upload(atoms), "dictionary")
        return cls(device, unit, device.upload(norms.astype(atoms.dtype)))

    @property
    def dense(self) -> "ResidentDense":
        return self

    def _build_gram(self) -> Array:
        return self.device.dense_gram(self.atoms)

    @cached_property
    def source(self) -> Any:
        return self.device.dense_source(self.atoms)

    @cached_property
    def in_float32(self) -> "ResidentDense":
        xp = self.device.xp
        rounded = (xp.asarray(part, dtype=xp.float32) for part in (self.atoms, self.norms))
        return ResidentDense(self.device, *rounded)

    @cached_property
    def squares(self) -> Array:
        return self.atoms * self.atoms

    def correlate(self, signals: Array) -> Array:
        return self.device.matmul(signals, self.atoms.T)

    def synthesize(self, codes: Array) -> Array:
        return self.device.matmul(codes, self.atoms)
