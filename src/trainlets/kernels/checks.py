"""Kernels check no index. These check what a file or a user's own part would hand them."""

from functools import cache
from types import ModuleType
from typing import Any

import numpy as np

from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, Codes, Move, Rows
from trainlets.runtime.validation import check_compressed


def checked_array(
    device: Device, array: Any, shape: tuple[int, ...], dtype: Any, name: str
) -> Array:
    """The array as kernels take it. Its values are not read, so a GPU is not waited for."""
    if tuple(np.shape(array)) != shape:
        raise ValueError(f"{name} has shape {tuple(np.shape(array))}, but must have {shape}")
    array = device.upload(array) if isinstance(array, np.ndarray) else array
    return device.xp.asarray(array, dtype=_spelt_by(device.xp, dtype))


@cache
def _spelt_by(xp: ModuleType, dtype: Any) -> Any:
    return getattr(xp, np.dtype(dtype).name)


def checked_move(device: Device, move: Move, shape: tuple[int, int], dtype: Any) -> Move:
    """A move for atoms of `shape` (n_atoms, n_wavelets), less its `values`."""
    n_atoms, n_signals = shape[0], len(move.rows)
    return Move(
        checked_array(device, move.decay, (n_atoms,), dtype, "the move's decay"),
        checked_array(device, move.weights, (n_signals, n_atoms), dtype, "the move's weights"),
        checked_array(device, move.rows, (n_signals, shape[1]), dtype, "the move's rows"),
        checked_array(device, move.moved, (n_atoms,), bool, "the move's `moved`"),
        bool(move.absorbs),
    )


def checked_atoms(device: Device, atoms: Rows, shape: tuple[int, int], dtype: Any) -> Rows:
    """Atoms of `shape` (n_atoms, n_wavelets), from the host or the device."""
    indptr, indices, values = (_on_host(device, part) for part in atoms)
    check_compressed(indptr, indices, values, shape, "the matrix of atoms")
    if np.diff(indptr).max() > shape[1]:
        raise ValueError(f"an atom has more entries than the {shape[1]} wavelets")
    if values.dtype.kind not in "biuf" or not np.isfinite(values).all():
        raise ValueError("the matrix of atoms must hold finite real numbers")
    parts: tuple[np.ndarray, ...] = (
        indptr.astype(np.int64),
        indices.astype(np.int32),
        values.astype(dtype),
    )
    return Rows(*map(device.upload, parts))


def checked_codes(device: Device, codes: Codes, shape: tuple[int, int], dtype: Any) -> Codes:
    """Codes of `shape` (n_signals, n_atoms), from the host or the device."""
    indices, values = (_on_host(device, part) for part in codes)
    if indices.ndim != 2 or indices.shape != values.shape or len(values) != shape[0]:
        raise ValueError(
            f"the pursuit gave indices of shape {indices.shape} and values of shape "
            f"{values.shape}, but both need a row for each of {shape[0]} signals"
        )
    if not np.isfinite(values).all():
        raise ValueError("the pursuit gave NaN or infinity")
    filled = values != 0
    used = indices[filled]
    if indices.dtype.kind not in "iu" or ((used < 0) | (used >= shape[1])).any():
        raise ValueError(f"the pursuit must give whole indices from 0 to {shape[1] - 1}")
    if len(np.unique(np.nonzero(filled)[0] * shape[1] + used.astype(np.int64))) < len(used):
        raise ValueError("the pursuit gave one atom twice in a code")
    return Codes(*map(device.upload, ((indices * filled).astype(np.int32), values.astype(dtype))))


def _on_host(device: Device, array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else np.asarray(device.download(array))
