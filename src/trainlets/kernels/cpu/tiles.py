"""Tall tables stored as (tile, row, four vectors), so that a sum over rows reads straight on."""

from typing import Any

import numpy as np

from trainlets.kernels.cpu.compiler import tight
from trainlets.kernels.cpu.simd import (
    aligned_zeros,
    count_lanes,
    lanes_of,
    load,
    peek,
    prefetch,
    splat,
    store,
)
from trainlets.kernels.layouts import Array

# Sums held in registers at once: as many as the smallest register file (AVX2's) has room for.
GROUP = 6
# Rows reused by every group before moving on: 16 kB.
_BAND = 64


def tiled_zeros(n_rows: int, n_columns: int, dtype: Any) -> np.ndarray:
    width = 4 * count_lanes(dtype)
    return aligned_zeros((-(-n_columns // width), n_rows, width), dtype)


@tight
def column_offset(table: Array, column: int) -> int:
    """Where a column starts. Its entries lie four vectors apart."""
    width = 4 * lanes_of(table)
    return column // width * table.shape[1] * width + column % width


@tight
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


@tight
def subtract_rows(row: Array, table: Array, weights: Array, first: int, last: int) -> None:
    """row ← row − Σ weights[t]·table[t], for first ≤ t < last."""
    lanes = lanes_of(table)
    for tile in range(len(table)):
        at = tile * 4 * lanes
        vectors = subtract_tile(row, at, table, tile, weights, first, last)
        for part in range(4):
            store(row, at + part * lanes, vectors[part])


@tight
def subtract_product(out: Array, slots: Array, table: Array, weights: Array, depth: int) -> None:
    """out[slots[i]] ← out[slots[i]] − Σ weights[i // GROUP, t, i % GROUP]·table[t], for t < depth.

    A short last group spills into the last row of `out`.
    """
    lanes = lanes_of(table)
    n_groups = -(-len(slots) // GROUP)
    for tile in range(len(table)):
        for first in range(0, depth, _BAND):
            last = min(first + _BAND, depth)
            ahead = tile * table.shape[1] + last if last < depth else (tile + 1) * table.shape[1]
            for group in range(n_groups):
                o0, o1 = _row_at(out, slots, group, 0), _row_at(out, slots, group, 1)
                o2, o3 = _row_at(out, slots, group, 2), _row_at(out, slots, group, 3)
                o4, o5 = _row_at(out, slots, group, 4), _row_at(out, slots, group, 5)
                for part in range(4):
                    column = (4 * tile + part) * lanes
                    s0, s1 = load(out, o0 + column), load(out, o1 + column)
                    s2, s3 = load(out, o2 + column), load(out, o3 + column)
                    s4, s5 = load(out, o4 + column), load(out, o5 + column)
                    at = ((tile * table.shape[1] + first) * 4 + part) * lanes
                    weights_at = (group * weights.shape[1] + first) * GROUP
                    # The first group's passes fetch the next band while they compute.
                    next_at = (ahead * 4 + (part * _BAND if group == 0 else 0)) * lanes
                    next_step = lanes if group == 0 else 0
                    for _ in range(first, last):
                        vector = load(table, at)
                        prefetch(table, next_at)
                        s0 -= splat(table, peek(weights, weights_at)) * vector
                        s1 -= splat(table, peek(weights, weights_at + 1)) * vector
                        s2 -= splat(table, peek(weights, weights_at + 2)) * vector
                        s3 -= splat(table, peek(weights, weights_at + 3)) * vector
                        s4 -= splat(table, peek(weights, weights_at + 4)) * vector
                        s5 -= splat(table, peek(weights, weights_at + 5)) * vector
                        at += 4 * lanes
                        next_at += next_step
                        weights_at += GROUP
                    store(out, o0 + column, s0)
                    store(out, o1 + column, s1)
                    store(out, o2 + column, s2)
                    store(out, o3 + column, s3)
                    store(out, o4 + column, s4)
                    store(out, o5 + column, s5)


@tight
def _row_at(out: Array, slots: Array, group: int, member: int) -> int:
    place = group * GROUP + member
    return (peek(slots, place) if place < len(slots) else len(out) - 1) * out.shape[1]
