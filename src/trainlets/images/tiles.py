"""Cutting a large image into tiles, so that work on it takes bounded memory."""

from collections.abc import Callable
from itertools import pairwise, product
from typing import NamedTuple

import numpy as np

# Denoising's margins add about an eighth to the work on a tile of this side.
SIDE = 768

Region = tuple[slice, slice]


class Tile(NamedTuple):
    """Use as `result[..., *tile.core] = process(image[..., *tile.padded])[..., *tile.kept]`."""

    core: Region
    # The core and its margins, as far as the image goes.
    padded: Region
    # The core, within `padded`.
    kept: Region

    @property
    def pixels(self) -> int:
        rows, columns = self.core
        return (rows.stop - rows.start) * (columns.stop - columns.start)


def cut_into_tiles(shape: tuple[int, ...], margin: int, side: int | None = None) -> list[Tile]:
    """Tiles of nearly equal size, whose cores cover the last two axes of `shape` once."""
    spans = (_spans(size, margin, max(side or SIDE, 4 * margin)) for size in shape[-2:])
    return [Tile(*zip(*pair, strict=True)) for pair in product(*spans)]


def rewrite_in_tiles(
    planes: np.ndarray, margin: int, process: Callable[[np.ndarray, Tile], np.ndarray]
) -> None:
    """Replace each tile of `planes` by what `process` makes of it, with its old margins."""
    waiting: list[tuple[Region, np.ndarray]] = []
    for tile in cut_into_tiles(planes.shape, margin):
        while waiting and waiting[0][0][0].stop <= tile.padded[0].start:
            core, result = waiting.pop(0)
            planes[..., *core] = result
        waiting.append((tile.core, process(planes[..., *tile.padded], tile)[..., *tile.kept]))
    for core, result in waiting:
        planes[..., *core] = result


def _spans(size: int, margin: int, side: int) -> list[tuple[slice, slice, slice]]:
    spans = []
    for start, stop in pairwise(np.linspace(0, size, -(-size // side) + 1).astype(int).tolist()):
        first, last = max(0, start - margin), min(size, stop + margin)
        spans.append((slice(start, stop), slice(first, last), slice(start - first, stop - first)))
    return spans
