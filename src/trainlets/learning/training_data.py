"""Training data as the learner sees it: flat, centred, and on the scale of 8-bit pixels."""

import hashlib
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from trainlets.dictionary.channels import Channels
from trainlets.kernels.layouts import Array
from trainlets.runtime.sampling import evenly_spaced
from trainlets.runtime.types import LazyArray
from trainlets.runtime.validation import FILL_SIZE, check_no_fill_value, split_mask

PIXEL_RANGE = 255.0


class Signals(NamedTuple):
    """Centred rows, zero where `masks` hides them, and the means that were removed.

    The means are (n,), or (n, channels) if there are several channels.
    """

    rows: Array
    masks: Array | None
    means: Array


class Examples:
    """Rows of an array, a memory map or a face store, read on demand.

    Rows that come as a masked array hide their own values, besides those that `masks` hides.
    """

    def __init__(
        self,
        data: LazyArray,
        masks: np.ndarray | None,
        dtype: np.dtype,
        scale: float = 1.0,
        channels: Channels | None = None,
    ) -> None:
        self.channels = channels or Channels()
        self.data, self.masks, self.dtype, self.scale = data, masks, np.dtype(dtype), scale

    def __len__(self) -> int:
        return int(self.data.shape[0])

    def read(self, indices: np.ndarray) -> Signals:
        rows, masks = self.raw(indices)
        channels = self.channels
        pixels = rows.shape[1] // channels.count
        seen = pixels if masks is None else np.maximum(channels.sums(masks), 1)
        with np.errstate(invalid="ignore"):
            sums = channels.sums(rows)
        means = (sums / seen).astype(self.dtype)
        if not np.isfinite(means).all():
            culprit = indices[np.argmin(np.isfinite(means).all(axis=1))]
            raise ValueError(
                f"example {culprit} holds NaN or infinity; mark missing values with a mask"
            )
        # Going by the sums spares clean data another pass.
        if abs(sums).max() > FILL_SIZE:
            check_no_fill_value(rows, f"example {indices[abs(sums).max(axis=1).argmax()]}")
        rows = channels.add(rows, -means)
        if masks is not None:
            rows *= masks
        if self.scale != 1:
            rows *= self.dtype.type(self.scale)
        return Signals(rows, masks, means[:, 0] if channels.count == 1 else means)

    def blocks(self, elements: int = 2**22) -> Iterator[np.ndarray]:
        size = max(1, elements // int(np.prod(self.data.shape[1:])))
        for start in range(0, len(self), size):
            yield np.arange(start, min(start + size, len(self)))

    def value_range(self) -> float:
        """The spread of the values in up to 512 evenly spaced examples, or 1 if there is none."""
        rows, masks = self.raw(evenly_spaced(len(self), 512))
        values = rows if masks is None else rows[masks]
        check_no_fill_value(values, "X")
        spread = float(values.max()) - float(values.min()) if values.size else 0.0
        return spread if 0 < spread < np.inf else 1.0

    def fingerprint(self) -> str:
        digest = hashlib.sha256(repr((tuple(self.data.shape), str(self.data.dtype))).encode())
        if hasattr(self.data, "fingerprint"):
            digest.update(self.data.fingerprint.encode())
        else:
            for indices in self.blocks():
                for part in split_mask(self.data[indices]):
                    digest.update(b"" if part is None else np.ascontiguousarray(part).data)
        if self.masks is not None:
            digest.update(np.ascontiguousarray(self.masks).data)
        return digest.hexdigest()

    def raw(self, indices: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        """Flat rows in their own units, zero where hidden, and their masks."""
        masks = None if self.masks is None else self.masks[np.minimum(indices, len(self.masks) - 1)]
        rows, masks = split_mask(np.asanyarray(self.data[indices]).reshape(len(indices), -1), masks)
        return rows if masks is None else np.where(masks, rows, 0), masks
