"""Covering images with overlapping windows, and averaging what is made of each."""

from collections.abc import Callable

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from trainlets.kernels.cpu.windows import add_windows
from trainlets.runtime.validation import check_count

# Memory beyond the images' own is a small multiple of this, whatever their size and the overlap.
BATCH_PIXELS = 1 << 20


class Cover:
    """Windows over planes of `shape` (n, height, width), `overlap` deep along each axis.

    With no room for so many, they go a pixel apart and overhang into the mirrored image. Even such
    small shifts change which atoms are picked, so that averaging cancels their errors.
    A window goes through `channels` consecutive planes.
    """

    def __init__(
        self,
        shape: tuple[int, ...],
        window: tuple[int, int],
        overlap: int,
        channels: int = 1,
    ) -> None:
        check_fit(shape, window)
        overlap = check_count(overlap, "overlap")
        (tops, down), (lefts, across) = map(_starts, shape[1:], window, [overlap] * 2)
        self._window, self._margins = window, ((0, 0), down, across)
        firsts = np.meshgrid(np.arange(0, shape[0], channels), tops, lefts, indexing="ij")
        self._places = np.stack(firsts, axis=-1).reshape(-1, 3)
        self._through_channels = np.outer(np.arange(channels), [1, 0, 0])

    def average(
        self,
        process: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]],
        planes: np.ndarray,
        advance: Callable[[float], object] = lambda _: None,
    ) -> np.ndarray:
        """The weighted mean, at each pixel, of what `process` makes of the windows over it.

        `process` takes windows as rows, and returns new rows and a weight for each. `advance` is
        told each share of the work that is done.
        """
        padded = np.pad(planes, self._margins, "symmetric") if np.any(self._margins) else planes
        view = sliding_window_view(padded, self._window, (1, 2))
        totals, weights = np.zeros_like(padded, order="C"), np.zeros_like(padded, order="C")
        # A window's rim is its least accurate part, and tapering it also hides the seams.
        taper = window_taper(self._window).astype(totals.dtype)
        channels = len(self._through_channels)
        length = channels * taper.size
        count, size = len(self._places), max(1, BATCH_PIXELS // length)
        for start in range(0, count, size):
            firsts = self._places[start : start + size, None]
            places = (firsts + self._through_channels).reshape(-1, 3)
            rows, shares = process(view[*places.T].reshape(-1, length))
            shares = shares.astype(totals.dtype).repeat(channels)
            add_windows(totals, weights, places, rows.reshape(len(places), -1), shares, taper)
            advance(len(rows) / count)
        totals /= weights
        _, (top, _), (left, _) = self._margins
        return totals[:, top:, left:][:, : planes.shape[1], : planes.shape[2]]


def check_fit(shape: tuple[int, ...], window: tuple[int, int]) -> None:
    height, width = shape[-2:]
    if height < window[0] or width < window[1]:
        hint = "pass channel_axis=-1 for colour" if width <= 4 else "resize it or use smaller atoms"
        raise ValueError(
            f"the image is {height}×{width} pixels, smaller than the {window[0]}×{window[1]} "
            f"atoms: {hint}"
        )


def _starts(size: int, window: int, overlap: int) -> tuple[np.ndarray, tuple[int, int]]:
    """Where the windows start along one axis, and the margins that it needs before and after."""
    overlap = min(overlap, window)
    room = size - window
    count = max(overlap, -(-room // (window // overlap)) + 1)
    overhang = max(0, count - 1 - room)
    starts = np.linspace(0, room + overhang, count).round().astype(np.intp)
    return starts, (overhang // 2, overhang - overhang // 2)


def window_taper(window: tuple[int, int]) -> np.ndarray:
    """Weights for a window's pixels, which fall towards its rim."""
    return np.outer(*(np.sin(np.pi * (np.arange(size) + 0.5) / size) for size in window))
