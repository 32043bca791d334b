"""Norms of rows, and scaling by them, on any device."""

from types import ModuleType

import numpy as np

from trainlets.kernels.device import Device
from trainlets.kernels.layouts import LEAST_SQUARE, Array


def reciprocal(xp: ModuleType, values: Array) -> Array:
    """1/values, and zero for zero."""
    positive = values > 0
    return positive / xp.where(positive, values, 1)


def energies(device: Device, rows: Array) -> Array:
    """The squared norm of each row."""
    return device.xp.einsum("ij,ij->i", rows, rows)


def unit_rows(device: Device, rows: Array, name: str) -> tuple[Array, np.ndarray]:
    """Rows scaled to unit norm, whatever their units; and their norms, in float64 on the host."""
    with np.errstate(over="ignore", invalid="ignore"):
        squares = device.download(energies(device, rows))
    norms = np.sqrt(squares, dtype=np.float64)
    # Squares overflow or vanish long before the values do.
    ordinary = (squares > LEAST_SQUARE) & (squares < np.inf)
    unit = rows * device.upload(1 / np.sqrt(np.where(ordinary, squares, 1)))[:, None]
    if not ordinary.all():
        extreme = device.upload(np.flatnonzero(~ordinary))
        values = device.download(rows[extreme]).astype(np.float64)
        if not np.isfinite(values).all():
            raise ValueError(f"{name} holds NaN or infinity; mark missing values with a mask")
        peaks = np.abs(values).max(axis=1, keepdims=True)
        values /= np.where(peaks > 0, peaks, 1)
        sizes = np.linalg.norm(values, axis=1, keepdims=True)
        unit[extreme] = device.upload((values * reciprocal(np, sizes)).astype(squares.dtype))
        with np.errstate(over="ignore"):
            norms[~ordinary] = (peaks * sizes)[:, 0]
        if norms.max() > np.finfo(squares.dtype).max:
            raise ValueError(f"{name} holds values too large to sum; mark fill values with a mask")
    return unit, norms
