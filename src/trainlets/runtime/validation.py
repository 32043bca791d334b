"""Checks on users' arrays and settings, with errors that name the cause."""

from math import prod
from numbers import Integral, Real
from typing import Any

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike, DTypeLike

# Files mark gaps with 1e20 or more. A value counts as such a mark if it is this large, and this
# many times the small values around it.
FILL_SIZE, _FILL_RATIO = 1e15, 1e9


def working_dtype(dtype: DTypeLike, name: str) -> np.dtype:
    """float64 stays float64; smaller floats, integers and booleans become float32."""
    dtype = np.dtype(dtype)
    if dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold real numbers, not {dtype}")
    return np.dtype(np.float64 if dtype.kind == "f" and dtype.itemsize >= 8 else np.float32)


def as_array(data: Any, name: str) -> Any:
    """An array, or the object itself if it reads rows lazily as a face store does."""
    if isinstance(data, np.ndarray):
        return data
    if scipy.sparse.issparse(data):
        raise TypeError(f"{name} must be dense; call .toarray() on sparse input")
    return data if _is_lazy(data) else _keep_mask(data)


def read_whole(data: Any) -> Any:
    """All of a source that reads rows lazily: `np.asarray` would drop the masks of its slices."""
    return data[:] if _is_lazy(data) and len(data.shape) else data


def _is_lazy(data: Any) -> bool:
    indexed = hasattr(data, "shape") and hasattr(data, "__getitem__")
    typed = isinstance(getattr(data, "dtype", None), np.dtype)
    return indexed and typed and not scipy.sparse.issparse(data)


def split_mask(
    data: object, mask: np.ndarray | None = None
) -> tuple[np.ndarray, np.ndarray | None]:
    """A plain array, and `mask` less whatever a `numpy.ma` mask hides. None observes all."""
    if type(data) is np.ndarray:
        return data, mask
    array = _keep_mask(data)
    if np.ma.is_masked(array):
        observed = ~np.ma.getmaskarray(array)
        mask = observed if mask is None else observed & mask
    return np.asarray(array), mask


def as_complete(data: object, name: str) -> np.ndarray:
    """A plain array, for uses in which a missing value has no meaning."""
    array, observed = split_mask(as_array(data, name))
    if observed is not None:
        raise ValueError(f"{name} is a masked array with hidden values; fill them first")
    return array


def has_mask(data: object) -> bool:
    """Whether this is a masked array, or a list of them."""
    items = data if isinstance(data, list | tuple) else [data]
    return any(map(np.ma.isMaskedArray, items))


def _keep_mask(data: object) -> np.ndarray:
    data = read_whole(data)
    return np.ma.asarray(data) if has_mask(data) else np.asarray(data)


def check_no_fill_value(values: np.ndarray, name: str) -> None:
    """Refuse a mark for a gap, such as 1e36, beside which every real value would round to zero."""
    peak = max(float(values.max(initial=0)), -float(values.min(initial=0)))
    if FILL_SIZE < peak < np.inf:
        small = float(np.quantile(np.abs(values[values != 0]), 0.1, method="lower"))
        if peak > _FILL_RATIO * small:
            raise ValueError(
                f"{name} holds a value of size {peak:.3g} among ones of {small:.3g}, which looks "
                "like a fill value; mark missing values with a mask"
            )


def check_compressed(
    indptr: np.ndarray, indices: np.ndarray, values: np.ndarray, shape: tuple[int, ...], name: str
) -> None:
    """Check compressed rows. SciPy's own check trusts `indptr` if it ends at zero."""
    if not (
        indptr.dtype.kind in "iu"
        and indptr.shape == (shape[0] + 1,)
        and indptr[0] == 0
        and (indptr[:-1] <= indptr[1:]).all()
        and indices.shape == values.shape == (indptr[-1],)
    ):
        raise ValueError(
            f"{name} needs an indptr of {shape[0] + 1} whole numbers, which rise from 0 to the "
            "number of indices and of values"
        )
    if indices.dtype.kind not in "iu" or indices.min(initial=0) < 0:
        raise ValueError(f"{name} has indices that are negative or not whole")
    if indices.size and indices.max() >= shape[1]:
        raise ValueError(f"{name} has the index {indices.max()}, past its size of {shape[1]}")


def as_csr(matrix: Any, name: str) -> scipy.sparse.csr_array:
    """Compressed rows, checked before SciPy's conversions, which check no index either."""
    layout = matrix.format if scipy.sparse.issparse(matrix) else None
    if layout is None:
        matrix = as_complete(matrix, name)
    if matrix.ndim != 2:
        raise ValueError(f"{name} must be a matrix, but has shape {matrix.shape}")
    if layout in ("csr", "csc"):
        shape = matrix.shape if layout == "csr" else matrix.shape[::-1]
        check_compressed(matrix.indptr, matrix.indices, matrix.data, shape, name)
    return scipy.sparse.csr_array(matrix)


def check_rows(
    shape: tuple[int, ...], name: str, length: int | None = None, image: tuple[int, ...] = ()
) -> None:
    """Rows must hold `length` values. If both they and `image` have several axes, those agree."""
    if len(shape) < 2:
        raise ValueError(
            f"{name} must have one row per signal, but has shape {shape}; "
            f"for a single signal pass {name}[None]"
        )
    if length is not None and prod(shape[1:]) != length:
        raise ValueError(f"{name} has rows of shape {shape[1:]}, but {length} values are expected")
    if len(shape) > 2 and len(image) > 1 and shape[1:] != image:
        raise ValueError(f"{name} has rows of shape {shape[1:]}, but the atoms are {image}")


def as_rows(data: ArrayLike, name: str, length: int, image: tuple[int, ...] = ()) -> np.ndarray:
    """Flat floating-point rows of the given length."""
    array = as_complete(data, name)
    check_rows(array.shape, name, length, image)
    return array.reshape(len(array), length).astype(working_dtype(array.dtype, name), copy=False)


def as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> np.ndarray:
    """A mask for data of `shape`, as (n, n_features), or (1, n_features) if all rows share it."""
    mask = np.ma.filled(mask, False)
    length = prod(shape[1:])
    if mask.shape not in (shape, shape[1:], (shape[0], length), (length,), (1, length)):
        raise ValueError(f"mask has shape {mask.shape}, but must be {shape} or {shape[1:]}")
    if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
        raise ValueError("mask must be boolean, with True for an observed value")
    return mask.astype(bool, copy=False).reshape(-1, length)


def check_count(value: object, name: str, least: int = 1) -> int:
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < least:
        raise ValueError(f"{name} must be an integer of at least {least}, not {value!r}")
    return int(value)


def current_count(model: Any) -> int:
    """A fitted model's non-zeros per code: the setting as it is now, or else the fitted default."""
    chosen = getattr(model, "n_nonzero_coefs", None)
    return check_count(model.n_nonzero_coefs_ if chosen is None else chosen, "n_nonzero_coefs")


def check_positive(value: object, name: str) -> float:
    if not isinstance(value, Real) or not 0 < float(value) < np.inf:
        raise ValueError(f"{name} must be a positive number, not {value!r}")
    return float(value)


def as_amounts(value: object, name: str, length: int) -> np.ndarray:
    """One non-negative number for all, or one each, as `length` float64 values."""
    if type(value) is float and 0 <= value < np.inf:
        return np.full(length, value)
    amounts = as_complete(value, name).astype(np.float64)
    if amounts.shape not in ((), (length,)):
        raise ValueError(f"{name} must be one number or {length}, but has shape {amounts.shape}")
    if not 0 <= amounts.min(initial=0) <= amounts.max(initial=0) < np.inf:
        raise ValueError(f"{name} must be finite and not negative")
    return np.broadcast_to(amounts, length)
