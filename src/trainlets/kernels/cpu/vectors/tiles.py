"""Tall tables stored as (tile, row, four vectors), so that a sum over rows reads straight on."""

from typing import Any

import numpy as np

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.vectors.simd import (
    STRIP_BYTES,
    VECTOR_BYTES,
    aligned_zeros,
    count_lanes,
    lanes_of,
    load,
    load_strip,
    peek,
    prefetch,
    splat,
    store,
    times,
)
from trainlets.kernels.layouts import Array

# Rows whose sums are held in registers at once, a strip of each.
GROUP = 6
_STRIP = STRIP_BYTES // VECTOR_BYTES
# Rows reused by every group before moving on: 16 kB.
_BAND = 64


def tiled_zeros(n_rows: int, n_columns: int, dtype: Any) -> np.ndarray:
    width = 4 * count_lanes(dtype)
    return aligned_zeros((-(-n_columns // width), n_rows, width), dtype)


@helper
def column_offset(table: Array, column: int) -> int:
    """Where a column starts. Its entries lie four vectors apart."""
    width = 4 * lanes_of(table)
    return column // width * table.shape[1] * width + column % width


@helper(inline=True)
def subtract_tile(
    start: Array, start_at: int, table: Array, tile: int, weights: Array, first: int, last: int
) -> Any:
    """The four vectors start − Σ weights[t]·table[tile, t], for first ≤ t < last."""
    lanes = lanes_of(table)
    a, b = load(start, start_at), load(start, start_at + lanes)
    c, d = load(start, start_at + 2 * lanes), load(start, start_at + 3 * lanes)
    at = (tile * table.shape[1] + first) * 4 * lanes
    for t in range(first, last):
        weight = splat(table, peek(weights, t))
        a -= weight * load(table, at)
        b -= weight * load(table, at + lanes)
        c -= weight * load(table, at + 2 * lanes)
        d -= weight * load(table, at + 3 * lanes)
        at += 4 * lanes
    return a, b, c, d


@helper
def subtract_rows(row: Array, table: Array, weights: Array, first: int, last: int) -> None:
    """row ← row − Σ weights[t]·table[t], for first ≤ t < last."""
    lanes = lanes_of(table)
    for tile in range(len(table)):
        at = tile * 4 * lanes
        vectors = subtract_tile(row, at, table, tile, weights, first, last)
        for part in range(4):
            store(row, at + part * lanes, vectors[part])


@helper
def subtract_product(out: Array, slots: Array, table: Array, weights: Array, depth: int) -> None:
    """out[slots[i]] ← out[slots[i]] − Σ weights[i // GROUP, t, i % GROUP]·table[t], for t < depth.

    A short last group spills into the last row of `out`.
    """
    lanes = lanes_of(table)
    n_groups = -(-len(slots) // GROUP)
    for tile in range(len(table)):
        for first in range(0, depth, _BAND):
            last = min(first + _BAND, depth)
            # The passes over this band fetch the next one, a vector for each row.
            row = tile * table.shape[1] + last if last < depth else (tile + 1) * table.shape[1]
            ahead, end = row * 4 * lanes, (row + _BAND) * 4 * lanes
            for group in range(n_groups):
                o0, o1 = _row_at(out, slots, group, 0), _row_at(out, slots, group, 1)
                o2, o3 = _row_at(out, slots, group, 2), _row_at(out, slots, group, 3)
                o4, o5 = _row_at(out, slots, group, 4), _row_at(out, slots, group, 5)
                for part in range(0, 4, _STRIP):
                    column = (4 * tile + part) * lanes
                    s0, s1 = load_strip(out, o0 + column), load_strip(out, o1 + column)
                    s2, s3 = load_strip(out, o2 + column), load_strip(out, o3 + column)
                    s4, s5 = load_strip(out, o4 + column), load_strip(out, o5 + column)
                    at = ((tile * table.shape[1] + first) * 4 + part) * lanes
                    weights_at = (group * weights.shape[1] + first) * GROUP
                    for _ in range(first, last):
                        strip = load_strip(table, at)
                        prefetch(table, min(ahead, end))
                        s0 -= times(strip, peek(weights, weights_at))
                        s1 -= times(strip, peek(weights, weights_at + 1))
                        s2 -= times(strip, peek(weights, weights_at + 2))
                        s3 -= times(strip, peek(weights, weights_at + 3))
                        s4 -= times(strip, peek(weights, weights_at + 4))
                        s5 -= times(strip, peek(weights, weights_at + 5))
                        at += 4 * lanes
                        ahead += lanes
                        weights_at += GROUP
                    store(out, o0 + column, s0)
                    store(out, o1 + column, s1)
                    store(out, o2 + column, s2)
                    store(out, o3 + column, s3)
                    store(out, o4 + column, s4)
                    store(out, o5 + column, s5)


@helper
def _row_at(out: Array, slots: Array, group: int, member: int) -> int:
    place = group * GROUP + member
    return (peek(slots, place) if place < len(slots) else len(out) - 1) * out.shape[1]
