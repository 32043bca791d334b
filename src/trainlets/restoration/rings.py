"""Filling holes from the rim inwards, a ring at a time, and their cores from a coarser scale."""

from collections.abc import Callable, Iterator, Sequence

import numpy as np
from scipy.ndimage import distance_transform_cdt, map_coordinates

from trainlets.restoration.masked_coder import REACH, MaskedCoder

TILE = 512
# Between these depths, in pixels, the rings give way to the coarser fill, as their errors add up.
SURE_DEPTH, LAST_DEPTH = 10, 14

type Box = tuple[slice, slice]
# Each coder moves the prediction so far towards its own, by its share. The first one's is 1.
type Coders = Sequence[tuple[MaskedCoder, float]]


def measure_depths(observed: np.ndarray) -> np.ndarray:
    """Each pixel's distance to an observed one, in a king's moves, up to `LAST_DEPTH` + 1."""
    depths = np.zeros(observed.shape, np.uint8)
    for tile in _tiles(observed.shape):
        if not observed[tile].all():
            outer, inner = _widen(tile, LAST_DEPTH)
            found = distance_transform_cdt(~observed[outer])[inner]
            # It is negative where nothing is observed.
            depths[tile] = np.where((found < 0) | (found > LAST_DEPTH), LAST_DEPTH + 1, found)
    return depths


def fill_rings(
    planes: np.ndarray,
    depths: np.ndarray,
    coders: Coders,
    advance: Callable[[int], object] = lambda _: None,
) -> None:
    """Fill planes (channels, height, width) wherever `depths` is not zero, and count the pixels."""
    tiles = [(tile, depths[tile].max()) for tile in _tiles(depths.shape)]
    if cores := [tile for tile, deepest in tiles if deepest > SURE_DEPTH]:
        coarse, observed = _halve(planes, depths)
        fill_rings(coarse, measure_depths(observed), coders)
        for tile in cores:
            _enlarge(planes, coarse, depths, tile)
            advance(int(np.count_nonzero(depths[tile] > LAST_DEPTH)))
    for done in range(0, LAST_DEPTH, REACH):
        for tile, deepest in tiles:
            if deepest > done:
                advance(_fill_ring(planes, depths, coders, tile, done))


def _fill_ring(planes: np.ndarray, depths: np.ndarray, coders: Coders, tile: Box, done: int) -> int:
    """Predict a tile's pixels just deeper than `done`, from all those that are not."""
    ring = (depths[tile] > done) & (depths[tile] <= done + REACH)
    if not ring.any():
        return 0
    rows, columns = (np.flatnonzero(ring.any(axis=axis)) for axis in (1, 0))
    rows, columns = rows + tile[0].start, columns + tile[1].start
    box = slice(rows[0], rows[-1] + 1), slice(columns[0], columns[-1] + 1)
    outer, inner = _widen(box, max(max(coder.shape) for coder, _ in coders) - 1)
    values, depths = planes[:, *outer], depths[outer]
    known, wanted = depths <= done, np.zeros(depths.shape, bool)
    wanted[inner] = ~known[inner] & (depths[inner] <= done + REACH)

    # The coders work in float32, whatever the units and the offset.
    seen = values[:, known]
    lowest = seen.min(axis=1, keepdims=True)
    seen -= lowest
    span = seen.max() or 1
    scaled = np.zeros(values.shape, np.float32)
    scaled[:, known] = seen / span
    fills = np.zeros((len(planes), np.count_nonzero(wanted)), planes.dtype)
    for coder, share in coders:
        reached, predicted = coder.predict(scaled, known, wanted)
        reached = reached[wanted]
        fills[:, reached] += share * (predicted - fills[:, reached])
    fills = fills * span + lowest

    if done + REACH > SURE_DEPTH:
        doubt = np.maximum(depths[wanted] - float(SURE_DEPTH), 0) / (LAST_DEPTH + 1 - SURE_DEPTH)
        fills += doubt * (values[:, wanted] - fills)
    values[:, wanted] = fills
    return fills.shape[1]


def _halve(planes: np.ndarray, depths: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The mean of the observed pixels in each 2×2 block, and where there are any."""
    counts = np.zeros(depths[::2, ::2].shape, np.uint8)
    sums = np.zeros((len(planes), *counts.shape), planes.dtype)
    for row, column in np.ndindex(2, 2):
        seen = depths[row::2, column::2] == 0
        height, width = seen.shape
        counts[:height, :width] += seen
        part = sums[:, :height, :width]
        np.add(part, planes[:, row::2, column::2], out=part, where=seen)
    sums /= np.maximum(counts, 1)
    return sums, counts > 0


def _enlarge(planes: np.ndarray, coarse: np.ndarray, depths: np.ndarray, tile: Box) -> None:
    """Interpolate a tile's deep pixels from the coarse planes."""
    rows, columns = np.nonzero(depths[tile] > SURE_DEPTH)
    places = np.stack([rows + tile[0].start, columns + tile[1].start])
    for plane, source in zip(planes, coarse, strict=True):
        plane[*places] = map_coordinates(source, places / 2 - 0.25, order=1, mode="nearest")


def _tiles(shape: tuple[int, ...]) -> Iterator[Box]:
    for top in range(0, shape[0], TILE):
        for left in range(0, shape[1], TILE):
            yield slice(top, min(top + TILE, shape[0])), slice(left, min(left + TILE, shape[1]))


def _widen(box: Box, margin: int) -> tuple[Box, Box]:
    """The box with a margin, and its place in that."""
    rows, columns = box
    top, left = max(0, rows.start - margin), max(0, columns.start - margin)
    outer = slice(top, rows.stop + margin), slice(left, columns.stop + margin)
    inner = (
        slice(rows.start - top, rows.stop - top),
        slice(columns.start - left, columns.stop - left),
    )
    return outer, inner
