"""Where the channels of a colour or spectral image lie, and the transform across them."""

from dataclasses import dataclass
from math import prod
from numbers import Integral
from typing import Self

import numpy as np


def axis_from_end(channel_axis: int, shape: tuple[int, ...]) -> int:
    """The axis as a negative number, which names it in one image and in a stack alike."""
    whole = isinstance(channel_axis, Integral) and not isinstance(channel_axis, bool)
    if not whole or not -len(shape) <= channel_axis < len(shape):
        raise ValueError(f"channel_axis={channel_axis!r} is not an axis of shape {shape}")
    return int(channel_axis) % len(shape) - len(shape)


def stack_channel_axis(channel_axis: int | None, shape: tuple[int, ...], name: str) -> int | None:
    """`axis_from_end` for a stack of images, whose first axis counts them."""
    if channel_axis is None:
        return None
    if len(shape) != 4:
        raise ValueError(
            f"with channel_axis, {name} must be a stack of images with four axes, such as "
            f"(n, height, width, channels), not {shape}"
        )
    if (axis := axis_from_end(channel_axis, shape)) == -4:
        raise ValueError(
            f"channel_axis={channel_axis} is the axis that counts the images; for "
            "(n, channels, height, width), pass channel_axis=1"
        )
    return axis


def without_channels(shape: tuple[int, ...], channel_axis: int | None) -> tuple[int, ...]:
    sizes = list(shape)
    if channel_axis is not None:
        del sizes[channel_axis]
    return tuple(sizes)


def channel_cosines(count: int) -> np.ndarray:
    """The orthonormal DCT across channels, a row for each frequency.

    It turns red, green and blue into brightness and two faint colour differences, which are far
    sparser, as it does any smooth spectrum. White noise stays white.
    """
    # Here, so that gray work does not wait for the import.
    from scipy.fft import dct

    return dct(np.eye(count), norm="ortho", axis=0)


@dataclass(frozen=True)
class Channels:
    """A flat row as `runs` runs through its `count` channels. By default, one gray channel."""

    runs: int = 1
    count: int = 1

    @classmethod
    def of(cls, shape: tuple[int, ...], channel_axis: int | None) -> Self:
        """For rows that flatten images of `shape`."""
        if channel_axis is None:
            return cls()
        return cls(prod(shape[:channel_axis]), shape[channel_axis])

    def view(self, rows: np.ndarray) -> np.ndarray:
        """Flat rows as (n, runs, count, values in a row)."""
        length = rows.shape[1] // (self.runs * self.count)
        return rows.reshape(len(rows), self.runs, self.count, length)

    def sums(self, rows: np.ndarray) -> np.ndarray:
        """Of each channel, as (n, count) in float64."""
        return self.view(rows).sum(axis=(1, 3), dtype=np.float64)

    def add(self, rows: np.ndarray, offsets: np.ndarray) -> np.ndarray:
        """New flat rows, with each channel raised by its entry in `offsets` (n, count)."""
        raised = np.add(self.view(rows), offsets[:, None, :, None], dtype=offsets.dtype, order="C")
        return raised.reshape(rows.shape)

    def centre(
        self, rows: np.ndarray, masks: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Float rows less each channel's observed mean, and zero where hidden; and the means."""
        rows = rows if masks is None else np.where(masks, rows, 0)
        seen = rows.shape[1] // self.count if masks is None else np.maximum(self.sums(masks), 1)
        means = (self.sums(rows) / seen).astype(rows.dtype)
        centred = self.add(rows, -means)
        return centred if masks is None else centred * masks, means
