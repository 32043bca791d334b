"""What every dictionary offers, however it holds its atoms."""

import warnings
import zlib
from abc import ABC, abstractmethod
from math import prod

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike

from trainlets.dictionary.channels import Channels
from trainlets.dictionary.resident import Resident
from trainlets.dictionary.statistics import CodeStatistics
from trainlets.kernels.device import Device
from trainlets.runtime.validation import as_csr, as_rows, check_rows, working_dtype

RowChoice = ArrayLike | slice | None
type Matrix = ArrayLike | scipy.sparse.sparray | scipy.sparse.spmatrix


class Dictionary(ABC):
    """Atoms of one shape. Methods take and give them flat, a row each."""

    _statistics: CodeStatistics | None = None

    @property
    @abstractmethod
    def atom_shape(self) -> tuple[int, ...]:
        """The shape of one atom, and so of the signals that the atoms represent."""

    @property
    @abstractmethod
    def channel_axis(self) -> int | None:
        """The axis of `atom_shape` that holds channels, counted from the end. None for gray."""

    @property
    def channels(self) -> Channels:
        """Where the channels lie in a flat atom."""
        return Channels.of(self.atom_shape, self.channel_axis)

    @property
    @abstractmethod
    def dtype(self) -> np.dtype:
        """float32 or float64."""

    @property
    def shape(self) -> tuple[int, int]:
        """(n_components, n_features)."""
        return self._count(), prod(self.atom_shape)

    @property
    def statistics(self) -> CodeStatistics | None:
        """The mean and covariance of the codes, as `fit` or `gather_statistics` measured them.

        None if they were never measured, and with a warning if the atoms have changed since.
        """
        if self._statistics is not None and self._statistics.checksum != self.checksum():
            warnings.warn(
                "the atoms have changed since the statistics of their codes were gathered, so "
                "those are left out; trainlets.gather_statistics(model, examples) gives new ones",
                stacklevel=2,
            )
            return None
        return self._statistics

    @statistics.setter
    def statistics(self, statistics: CodeStatistics | None) -> None:
        self._statistics = statistics

    def inherit_statistics(self, earlier: "Dictionary") -> None:
        """Take over the statistics of `earlier` atoms, so that their loss is warned of."""
        self._statistics = earlier._statistics

    def checksum(self) -> int:
        """A number that changes with the atoms, even when they are edited in place."""
        total = zlib.crc32(repr(self).encode())
        for array in self._arrays():
            total = zlib.crc32(np.ascontiguousarray(array).data, total)
        return total

    def for_centred_signals(self) -> "Dictionary":
        """The atoms with which to code signals that have lost their channels' means."""
        return self

    def to_dense(self, rows: RowChoice = None) -> np.ndarray:
        """The atoms, or those at `rows`, as an array of shape (n, n_features)."""
        return self._atoms_at(self._choose(rows))

    def gram(self, rows: RowChoice = None) -> np.ndarray:
        """The inner products of the atoms, or of those at `rows`, with every atom."""
        return self._gram(None if rows is None else self._choose(rows))

    def synthesize(self, codes: Matrix, n_jobs: int | None = None) -> np.ndarray:
        """From `codes` (n, n_components), sparse or dense, to signals (n, n_features).

        It uses up to `n_jobs` threads: by default, every core that the process was given.
        """
        check_rows(np.shape(codes), "codes", self.shape[0])
        matrix = as_csr(codes, "codes")
        return self._synthesize(matrix, working_dtype(matrix.dtype, "codes"), n_jobs)

    def correlate(self, signals: ArrayLike) -> np.ndarray:
        """The adjoint: from `signals` (n, n_features) to inner products (n, n_components)."""
        return self._correlate(as_rows(signals, "signals", self.shape[1], self.atom_shape))

    @abstractmethod
    def on(self, device: Device, dtype: DTypeLike) -> Resident:
        """The atoms as pursuit takes them: on `device`, in `dtype`, and of unit norm."""

    @abstractmethod
    def equals(self, other: "Dictionary") -> bool:
        """Whether `other` holds the same atoms in the same way."""

    @abstractmethod
    def _count(self) -> int: ...

    @abstractmethod
    def _arrays(self) -> list[np.ndarray]: ...

    @abstractmethod
    def _atoms_at(self, chosen: np.ndarray) -> np.ndarray: ...

    @abstractmethod
    def _gram(self, chosen: np.ndarray | None) -> np.ndarray: ...

    @abstractmethod
    def _synthesize(
        self, codes: scipy.sparse.csr_array, dtype: np.dtype, n_jobs: int | None
    ) -> np.ndarray: ...

    @abstractmethod
    def _correlate(self, signals: np.ndarray) -> np.ndarray: ...

    def _choose(self, rows: RowChoice) -> np.ndarray:
        every = np.arange(self.shape[0])
        return every if rows is None else np.atleast_1d(every[rows])  # type: ignore[index]
