"""Checks on users' arrays and settings, with errors that name the cause."""

from math import prod
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse


def working_dtype(dtype: Any, name: str) -> np.dtype:
    """float64 stays float64; smaller floats, integers and booleans become float32."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {dtype}")
    return np.dtype(np.float64 if dtype.kind == "f" and dtype.itemsize >= 8 else np.float32)


def as_array(data: Any, name: str) -> Any:
    """An array, or the object itself if it reads rows lazily as a face store does."""
    if scipy.sparse.issparse(data):
        raise TypeError(f"{name} must be dense; call .toarray() on sparse input")
    lazy = all(hasattr(data, attribute) for attribute in ("shape", "dtype", "__getitem__"))
    return data if lazy and isinstance(data.dtype, np.dtype) else np.asarray(data)


def check_rows(shape: tuple[int, ...], name: str, length: int) -> None:
    if len(shape) < 2:
        raise ValueError(
            f"{name} must have one row per signal, but has shape {shape}; "
            f"for a single signal pass {name}[None]"
        )
    if prod(shape[1:]) != length:
        raise ValueError(f"{name} has rows of shape {shape[1:]}, but {length} values are expected")


def as_rows(data: Any, name: str, length: int) -> np.ndarray:
    """Flat floating-point rows of the given length."""
    array = np.asarray(as_array(data, name))
    check_rows(array.shape, name, length)
    return array.reshape(len(array), length).astype(working_dtype(array.dtype, name), copy=False)


def as_mask(mask: Any, shape: tuple[int, ...]) -> np.ndarray:
    """A mask for data of `shape`, as (n, n_features), or (1, n_features) if all rows share it."""
    mask = np.asarray(mask)
    length = prod(shape[1:])
    if mask.shape not in (shape, shape[1:], (shape[0], length), (length,), (1, length)):
        raise ValueError(f"mask has shape {mask.shape}, but must be {shape} or {shape[1:]}")
    if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
        raise ValueError("mask must be boolean, with True for an observed value")
    return mask.astype(bool, copy=False).reshape(-1, length)


def check_count(value: Any, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def check_positive(value: Any, name: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def as_amounts(value: Any, name: str, length: int) -> np.ndarray:
    """One non-negative number for all, or one each, as `length` float64 values."""
    amounts = np.asarray(value, np.float64)
    if amounts.shape not in ((), (length,)):
        raise ValueError(f"{name} must be one number or {length}, but has shape {amounts.shape}")
    if not 0 <= amounts.min(initial=0) <= amounts.max(initial=0) < np.inf:
        raise ValueError(f"{name} must be finite and not negative")
    return np.broadcast_to(amounts, length)
