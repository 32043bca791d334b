"""Covering images with overlapping windows, and averaging what is made of each."""

from collections.abc import Iterator
from numbers import Integral

import numpy as np
from tqdm import tqdm

# Memory beyond the images' own is a small multiple of this, whatever their size and the overlap.
BATCH_PIXELS = 1 << 22


def cover(
    shape: tuple[int, ...], window: tuple[int, int], overlap: int, verbose: bool | None
) -> Iterator[np.ndarray]:
    """Yield batches (batch, window pixels) of flat indices into planes (n, height, width).

    Windows at one position follow each other, so that a batch often shares one mask.
    """
    count, height, width = shape
    if not isinstance(overlap, Integral) or overlap < 1:
        raise ValueError(f"overlap must be a positive integer, not {overlap!r}")
    if height < window[0] or width < window[1]:
        hint = (
            "pass channel_axis=-1 for colour" if width <= 4 else "resize it, or use smaller atoms"
        )
        raise ValueError(
            f"the image is {height}×{width} pixels, smaller than the {window[0]}×{window[1]} "
            f"atoms: {hint}"
        )
    rows, columns = _spans(height, window[0], overlap), _spans(width, window[1], overlap)
    total = len(rows) * len(columns) * count
    batch = max(1, BATCH_PIXELS // (window[0] * window[1]))
    hidden = None if verbose is None else not verbose
    with tqdm(total=total, unit="window", delay=1, leave=False, disable=hidden) as progress:
        for start in range(0, total, batch):
            row, column, plane = np.unravel_index(
                np.arange(start, min(start + batch, total)), (len(rows), len(columns), count)
            )
            first = (plane[:, None] * height + rows[row]) * width
            yield (first[:, :, None] + columns[column][:, None, :]).reshape(len(plane), -1)
            progress.update(len(plane))


def _spans(size: int, window: int, overlap: int) -> np.ndarray:
    """The pixels (windows, window) that each window takes along one axis.

    With no room for `overlap` windows they go a pixel apart and overhang into the mirrored image.
    Even such small shifts change which atoms are picked, so that averaging cancels their errors.
    """
    overlap = min(overlap, window)
    room = size - window
    count = max(overlap, -(-room // (window // overlap)) + 1)
    overhang = max(0, count - 1 - room)
    starts = np.linspace(0, room + overhang, count).round().astype(np.intp)
    pixels = np.pad(np.arange(size), (overhang // 2, overhang - overhang // 2), mode="symmetric")
    return pixels[starts[:, None] + np.arange(window)]


class Average:
    """The weighted mean of windows, at each pixel of some planes."""

    def __init__(self, planes: np.ndarray) -> None:
        self._totals = np.zeros(planes.shape, planes.dtype)
        self._weights = np.zeros(planes.shape, planes.dtype)

    def add(
        self, indices: np.ndarray, windows: np.ndarray, weights: np.ndarray | float = 1
    ) -> None:
        """Count in a batch from `cover`, with weights that broadcast against it."""
        weights = np.broadcast_to(np.asarray(weights, self._totals.dtype), indices.shape).ravel()
        # Flat operands of one dtype keep NumPy on its fast path.
        values = windows.ravel().astype(weights.dtype, copy=False) * weights
        np.add.at(self._totals.ravel(), indices.ravel(), values)
        np.add.at(self._weights.ravel(), indices.ravel(), np.ascontiguousarray(weights))

    def finish(self) -> np.ndarray:
        """The planes, with NaN where no window fell."""
        with np.errstate(invalid="ignore"):
            return np.divide(self._totals, self._weights, out=self._totals)
