"""The state of a greedy pursuit over a set of atoms, and its one step."""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    bits_at_least,
    lane_at,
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
from trainlets.kernels.cpu.vectors.tiles import column_offset, subtract_tile, tiled_zeros
from trainlets.kernels.layouts import Array, GreedyRule

# The rows of `Greedy.state`: each atom's correlation with the residual; the squared norm of
# its part outside the chosen span; the least such norm that counts; its weight; its score.
CORRELATION, OUTSIDE, FLOOR, WEIGHT, SCORE = range(5)


class Greedy(NamedTuple):
    # Row t holds every atom's inner product with the t-th orthonormal direction, in tiles.
    directions: Array
    state: Array

    @classmethod
    def allocate(cls, depth: int, n_atoms: int, dtype: Any) -> "Greedy":
        directions = tiled_zeros(depth, n_atoms, dtype)
        return cls(directions, aligned_zeros((5, len(directions) * directions.shape[2]), dtype))


@helper
def set_norms(state: Array, diagonal: Array, rule: GreedyRule) -> None:
    width, independence = state.shape[1], state.dtype.type(rule.limits.independence)
    tiny = np.finfo(state.dtype).tiny
    for atom in range(len(diagonal)):
        poke(state, FLOOR * width + atom, max(independence * peek(diagonal, atom), tiny))
    for atom in range(len(diagonal)):
        norm = state.dtype.type(1) if rule.recursive else max(peek(diagonal, atom), tiny)
        poke(state, WEIGHT * width + atom, peek(rule.weights, atom) / norm)


@helper(inline=True)
def helps(state: Array, atom: int, diagonal: float, min_score: float, rule: GreedyRule) -> bool:
    """Whether the atom scores enough, and by more than rounding."""
    correlation = peek(state, CORRELATION * state.shape[1] + atom)
    scores = peek(state, SCORE * state.shape[1] + atom) > min_score
    return scores and correlation * correlation > rule.limits.noise * diagonal


@helper(inline=True)
def read_column(out: Array, directions: Array, atom: int, first: int, last: int) -> None:
    """out[first:last] ← the atom's inner products with those directions."""
    at, step = column_offset(directions, atom), 4 * lanes_of(directions)
    for t in range(first, last):
        poke(out, t, peek(directions, at + t * step))


@helper(inline=True)
def best_atom(state: Array, recursive: bool) -> int:
    """Score every atom, and return the first of the best."""
    best, width = splat(state, 0), state.shape[1]
    for at in range(0, width, lanes_of(state)):
        correlation = load(state, CORRELATION * width + at)
        outside = load(state, OUTSIDE * width + at)
        best = larger(_score(state, at, correlation, outside, recursive), best)
    return _first_of(state, best)


@helper(inline=True)
def measure_direction(state: Array, atom: int) -> tuple[float, float]:
    """The norm of the atom's part outside the chosen span, and the signal's part along that."""
    pivot = np.sqrt(peek(state, OUTSIDE * state.shape[1] + atom))
    return pivot, peek(state, CORRELATION * state.shape[1] + atom) / pivot


@helper(inline=True)
def add_direction(
    greedy: Greedy,
    atom: int,
    row: Array,
    overlaps: Array,
    first: int,
    step: int,
    recursive: bool,
) -> int:
    """Make `atom` direction number `step`, and return the best atom after it.

    `row` is the atom's Gram row, already cleared of the directions before `first`, and
    `overlaps` holds its inner products with the others.
    """
    directions, state = greedy
    lanes, width = lanes_of(state), state.shape[1]
    pivot, along = measure_direction(state, atom)
    shrink, removed, best = splat(state, 1 / pivot), splat(state, along), splat(state, 0)
    # Where in `state` each lane met its best score, and where the loop is.
    found, here, stride = splat(state, 0), splat(state, 0), splat(state, lanes)
    poke(state, OUTSIDE * width + atom, 0)
    for tile in range(len(directions)):
        parts = subtract_tile(row, tile * 4 * lanes, directions, tile, overlaps, first, step)
        for index in range(4):
            at, part = (tile * 4 + index) * lanes, parts[index] * shrink
            store(directions, ((tile * directions.shape[1] + step) * 4 + index) * lanes, part)
            correlation = load(state, CORRELATION * width + at) - removed * part
            outside = load(state, OUTSIDE * width + at) - part * part
            store(state, CORRELATION * width + at, correlation)
            store(state, OUTSIDE * width + at, outside)
            score = _score(state, at, correlation, outside, recursive)
            found = larger(zero_unless_above(here, score, best), found)
            best, here = larger(score, best), here + stride
    winners = bits_at_least(best, splat(state, lane_max(best)))
    # Several lanes tie, or none wins because a score is NaN.
    if winners & (winners - 1) or not winners:
        return _first_of(state, best)
    lane = lowest_bit(winners)
    return np.int64(lane_at(found, lane)) + lane


@helper(inline=True)
def _score(state: Array, at: int, correlation: Any, outside: Any, recursive: bool) -> Any:
    width = state.shape[1]
    score = correlation * correlation * load(state, WEIGHT * width + at)
    if recursive:
        score = score / outside
    score = zero_unless_above(score, outside, load(state, FLOOR * width + at))
    store(state, SCORE * width + at, score)
    return score


@helper(inline=True)
def _first_of(state: Array, best: Any) -> int:
    """The first atom whose score is the highest of `best`'s lanes."""
    lanes, width = lanes_of(state), state.shape[1]
    best = splat(state, lane_max(best))
    # A word of bits at a time, since each branch is a guess that the CPU may get wrong.
    for start in range(0, width, 4 * lanes):
        bits = 0
        for index in range(4):
            scores = load(state, SCORE * width + start + index * lanes)
            bits |= bits_at_least(scores, best) << index * lanes
        if bits:
            return start + lowest_bit(bits)
    return 0
