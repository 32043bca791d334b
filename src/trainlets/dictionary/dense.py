"""A dictionary that holds every value of its atoms."""

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.channels import stack_channel_axis
from trainlets.dictionary.resident import ResidentDense
from trainlets.kernels.device import Device
from trainlets.runtime.validation import as_complete, working_dtype


class DenseDictionary(Dictionary):
    """Atoms given value by value, with the methods of a `SparseDictionary`.

    Parameters
    ----------
    atoms : array-like of shape (n_components, n_features) or (n_components, height, width)
        Of any norm, and with any further axes. Floating-point atoms are not copied.
    channel_axis : int, optional
        The axis of `atoms` that holds the channels of colour atoms, which restoration must know.
    """

    def __init__(self, atoms: ArrayLike, channel_axis: int | None = None) -> None:
        self.atoms = as_atoms(atoms, "atoms")
        self._channel_axis = stack_channel_axis(channel_axis, self.atoms.shape, "atoms")

    @property
    def atom_shape(self) -> tuple[int, ...]:
        return self.atoms.shape[1:]

    @property
    def channel_axis(self) -> int | None:
        return self._channel_axis

    @property
    def dtype(self) -> np.dtype:
        return self.atoms.dtype

    def __repr__(self) -> str:
        return f"DenseDictionary({len(self.atoms)} atoms of shape {self.atom_shape})"

    def for_centred_signals(self) -> "DenseDictionary":
        """K-SVD may have learned from examples with their means, so the atoms lose theirs."""
        atoms = self._rows(self.dtype)
        centred, _ = self.channels.centre(atoms)
        centred[np.linalg.norm(centred, axis=1) <= 1e-6 * np.linalg.norm(atoms, axis=1)] = 0
        return DenseDictionary(centred.reshape(self.atoms.shape), self.channel_axis)

    def on(self, device: Device, dtype: DTypeLike) -> ResidentDense:
        return ResidentDense.normalise(device, self._rows(dtype))

    def equals(self, other: Dictionary) -> bool:
        return (
            isinstance(other, DenseDictionary)
            and self.channel_axis == other.channel_axis
            and np.array_equal(self.atoms, other.atoms)
        )

    def _count(self) -> int:
        return len(self.atoms)

    def _arrays(self) -> list[np.ndarray]:
        return [self.atoms]

    def _atoms_at(self, chosen: np.ndarray) -> np.ndarray:
        return self._rows(self.dtype)[chosen]

    def _gram(self, chosen: np.ndarray | None) -> np.ndarray:
        rows = self._rows(self.dtype)
        return (rows if chosen is None else rows[chosen]) @ rows.T

    def _synthesize(
        self, codes: scipy.sparse.csr_array, dtype: np.dtype, n_jobs: int | None
    ) -> np.ndarray:
        return codes.astype(dtype, copy=False) @ self._rows(dtype)

    def _correlate(self, signals: np.ndarray) -> np.ndarray:
        return signals @ self._rows(signals.dtype).T

    def _rows(self, dtype: DTypeLike) -> np.ndarray:
        return self.atoms.reshape(self.shape).astype(dtype, copy=False)


def as_atoms(given: object, name: str) -> np.ndarray:
    array = as_complete(given, name)
    if array.ndim < 2 or array.size == 0:
        raise ValueError(
            f"{name} must be a fitted model, a SparseDictionary, or an array with an atom in each "
            f"row, not a {type(given).__name__} of shape {array.shape}"
        )
    array = array.astype(np.float64) if array.dtype == object else array
    return array.astype(working_dtype(array.dtype, name), copy=False)
