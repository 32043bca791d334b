"""The state of a greedy pursuit over a set of atoms, and its one step."""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import tight
from trainlets.kernels.cpu.simd import (
    aligned_zeros,
    bits_at_least,
    lane_max,
    lanes_of,
    larger,
    load,
    lowest_bit,
    peek,
    poke,
    splat,
    store,
    zero_unless_above,
)
from trainlets.kernels.cpu.tiles import column_offset, subtract_tile, tiled_zeros
from trainlets.kernels.layouts import Array

# The rows of `Frontier.state`: each atom's correlation with the residual; the squared norm of
# its part outside the chosen span; the least such norm that counts; its weight; its score.
CORRELATION, OUTSIDE, FLOOR, WEIGHT, SCORE = range(5)


class Frontier(NamedTuple):
    # Row t holds every atom's inner product with the t-th orthonormal direction, in tiles.
    directions: Array
    state: Array

    @classmethod
    def allocate(cls, depth: int, n_atoms: int, dtype: Any) -> "Frontier":
        directions = tiled_zeros(depth, n_atoms, dtype)
        return cls(directions, aligned_zeros((5, len(directions) * directions.shape[2]), dtype))


@tight
def read_column(out: Array, directions: Array, atom: int, first: int, last: int) -> None:
    """out[first:last] ← the atom's inner products with those directions."""
    at, step = column_offset(directions, atom), 4 * lanes_of(directions)
    for t in range(first, last):
        poke(out, t, peek(directions, at + t * step))


@tight
def best_atom(state: Array, recursive: bool) -> int:
    """Score every atom, and return the first of the best."""
    lanes, width = lanes_of(state), state.shape[1]
    best = splat(state, 0)
    for at in range(0, width, lanes):
        correlation = load(state, CORRELATION * width + at)
        outside = load(state, OUTSIDE * width + at)
        score = correlation * correlation * load(state, WEIGHT * width + at)
        if recursive:
            score = score / outside
        score = zero_unless_above(score, outside, load(state, FLOOR * width + at))
        store(state, SCORE * width + at, score)
        best = larger(score, best)
    best = splat(state, lane_max(best))
    for at in range(0, width, lanes):
        bits = bits_at_least(load(state, SCORE * width + at), best)
        if bits:
            return at + lowest_bit(bits)
    return 0


@tight
def add_direction(
    frontier: Frontier, atom: int, row: Array, overlaps: Array, first: int, step: int
) -> tuple[float, float]:
    """Make `atom` direction number `step`; return its pivot and the signal's part along it.

    `row` is the atom's Gram row, already cleared of the directions before `first`, and
    `overlaps` holds its inner products with the others.
    """
    directions, state = frontier
    lanes, width = lanes_of(state), state.shape[1]
    pivot = np.sqrt(state[OUTSIDE, atom])
    along = state[CORRELATION, atom] / pivot
    shrink, removed = splat(state, 1 / pivot), splat(state, along)
    for tile in range(len(directions)):
        at, out_at = tile * 4 * lanes, (tile * directions.shape[1] + step) * 4 * lanes
        a, b, c, d = subtract_tile(row, at, directions, tile, overlaps, first, step)
        _project(frontier, a * shrink, removed, at, out_at, width)
        _project(frontier, b * shrink, removed, at + lanes, out_at + lanes, width)
        _project(frontier, c * shrink, removed, at + 2 * lanes, out_at + 2 * lanes, width)
        _project(frontier, d * shrink, removed, at + 3 * lanes, out_at + 3 * lanes, width)
    state[OUTSIDE, atom] = 0
    return pivot, along


@tight
def _project(frontier: Frontier, part: Any, removed: Any, at: int, out_at: int, width: int) -> None:
    state = frontier.state
    store(frontier.directions, out_at, part)
    store(state, CORRELATION * width + at, load(state, CORRELATION * width + at) - removed * part)
    store(state, OUTSIDE * width + at, load(state, OUTSIDE * width + at) - part * part)
