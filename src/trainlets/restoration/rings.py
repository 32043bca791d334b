"""Filling holes from the rim inwards, a ring at a time, and their cores from a coarser scale."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
from scipy.ndimage import distance_transform_cdt, map_coordinates

from trainlets.images.tiles import Region, Tile, cut_into_tiles
from trainlets.restoration.masked_coder import MaskedCoder

# The depths at which rings end. Thin ones predict best, but the first is wide enough to leave
# hardly any scattered pixels for a second.
RINGS = (0, 3, 5, 7, 9, 11, 13, 15)
# Between these depths, in pixels, the rings give way to the coarser fill, as their errors add up.
SURE_DEPTH, LAST_DEPTH = 10, RINGS[-1]

# Each coder moves the prediction so far towards its own, by its share. The first one's is 1.
type Coders = Sequence[tuple[MaskedCoder, float]]


def measure_depths(observed: np.ndarray) -> np.ndarray:
    """Each pixel's distance to an observed one, in a king's moves, up to `LAST_DEPTH` + 1."""
    depths = np.zeros(observed.shape, np.uint8)
    for tile in cut_into_tiles(observed.shape, LAST_DEPTH):
        if not observed[tile.core].all():
            found = distance_transform_cdt(~observed[tile.padded])[tile.kept]
            # It is negative where nothing is observed.
            depths[tile.core] = np.where((found < 0) | (found > LAST_DEPTH), LAST_DEPTH + 1, found)
    return depths


def fill_rings(
    planes: np.ndarray,
    depths: np.ndarray,
    coders: Coders,
    advance: Callable[[int], object] = lambda _: None,
) -> None:
    """Fill planes (channels, height, width) wherever `depths` is not zero, and count the pixels."""
    margin = max(max(coder.shape) for coder, _ in coders) - 1
    tiles = [(tile, depths[tile.core].max()) for tile in cut_into_tiles(depths.shape, margin)]
    if cores := [tile.core for tile, deepest in tiles if deepest > SURE_DEPTH]:
        coarse, observed = _halve(planes, depths)
        fill_rings(coarse, measure_depths(observed), coders)
        for core in cores:
            _enlarge(planes, coarse, depths, core)
            advance(int(np.count_nonzero(depths[core] > LAST_DEPTH)))
    for done, end in pairwise(RINGS):
        for tile, deepest in tiles:
            if deepest > done and (ring := _find_ring(depths, tile, done, end, margin)):
                box, wanted = ring
                _fill_ring(planes[:, *box], depths[box], depths[box] <= done, wanted, coders)
                advance(int(np.count_nonzero(wanted)))


def _find_ring(
    depths: np.ndarray, tile: Tile, done: int, end: int, margin: int
) -> tuple[Region, np.ndarray] | None:
    """A box with a margin around the tile's part of a ring, and that part's mask in the box."""
    ring = np.zeros(depths[tile.padded].shape, bool)
    ring[tile.kept] = (depths[tile.core] > done) & (depths[tile.core] <= end)
    if not ring.any():
        return None
    rows, columns = (np.flatnonzero(ring.any(axis=axis)) for axis in (1, 0))
    top, left = max(0, rows[0] - margin), max(0, columns[0] - margin)
    ring = ring[top : rows[-1] + margin + 1, left : columns[-1] + margin + 1]
    top, left = top + tile.padded[0].start, left + tile.padded[1].start
    return (slice(top, top + ring.shape[0]), slice(left, left + ring.shape[1])), ring


def _fill_ring(
    planes: np.ndarray, depths: np.ndarray, known: np.ndarray, wanted: np.ndarray, coders: Coders
) -> None:
    # The coders work in float32, whatever the units and the offset.
    seen = planes[:, known]
    lowest = seen.min(axis=1, keepdims=True)
    seen -= lowest
    span = seen.max() or 1
    scaled = np.zeros(planes.shape, np.float32)
    scaled[:, known] = seen / span
    fills = np.zeros((len(planes), np.count_nonzero(wanted)), planes.dtype)
    for coder, share in coders:
        reached, predicted = coder.predict(scaled, known, wanted)
        reached = reached[wanted]
        fills[:, reached] += share * (predicted - fills[:, reached])
    fills = fills * span + lowest
    doubt = np.maximum(depths[wanted] - float(SURE_DEPTH), 0) / (LAST_DEPTH + 1 - SURE_DEPTH)
    planes[:, wanted] = fills + doubt * (planes[:, wanted] - fills)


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


def _enlarge(planes: np.ndarray, coarse: np.ndarray, depths: np.ndarray, core: Region) -> None:
    """Interpolate a tile's deep pixels from the coarse planes."""
    rows, columns = np.nonzero(depths[core] > SURE_DEPTH)
    places = np.stack([rows + core[0].start, columns + core[1].start])
    for plane, source in zip(planes, coarse, strict=True):
        plane[*places] = map_coordinates(source, places / 2 - 0.25, order=1, mode="nearest")
