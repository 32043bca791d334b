"""A symmetric block of the Gram matrix, packed so that a product reads half of it, once.

Only the lower triangle L is kept, with its diagonal halved, so the product is Lx + Lᵀx. Rows go
in fours, interleaved a vector at a time and padded with zeros.
"""

from typing import Any

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    count_lanes,
    lane_sum,
    lanes_of,
    load,
    peek,
    poke,
    splat,
    store,
)
from trainlets.kernels.layouts import Array


def allocate_triangle(size: int, dtype: Any) -> Array:
    return aligned_zeros((size + 2 * count_lanes(dtype)) ** 2 // 2, dtype)


@helper
def pack_triangle(triangle: Array, gram: Array, support: Array) -> None:
    lanes, size, n_atoms = lanes_of(triangle), len(support), len(gram)
    at = 0
    for first in range(0, size, 4):
        r0, r1 = support[first] * n_atoms, support[min(first + 1, size - 1)] * n_atoms
        r2 = support[min(first + 2, size - 1)] * n_atoms
        r3 = support[min(first + 3, size - 1)] * n_atoms
        edge = first // lanes * lanes
        for start in range(0, edge, lanes):
            for lane in range(lanes):
                column = peek(support, start + lane)
                poke(triangle, at + lane, peek(gram, r0 + column))
                poke(triangle, at + lanes + lane, peek(gram, r1 + column))
                poke(triangle, at + 2 * lanes + lane, peek(gram, r2 + column))
                poke(triangle, at + 3 * lanes + lane, peek(gram, r3 + column))
            at += 4 * lanes
        for row in range(first, first + 4):
            store(triangle, at, splat(triangle, 0))
            if row < size:
                for place in range(edge, row + 1):
                    triangle[at + place - edge] = gram[support[row], support[place]]
                triangle[at + row - edge] /= 2
            at += lanes


@helper
def multiply_triangle(out: Array, triangle: Array, x: Array, size: int) -> None:
    """out ← block·x, where x is padded with zeros and `out` has room to match."""
    lanes = lanes_of(triangle)
    out[: size + lanes] = 0
    at = 0
    for first in range(0, size, 4):
        x0, x1 = splat(x, peek(x, first)), splat(x, peek(x, first + 1))
        x2, x3 = splat(x, peek(x, first + 2)), splat(x, peek(x, first + 3))
        s0 = s1 = s2 = s3 = splat(x, 0)
        for start in range(0, first + 1, lanes):
            along, total = load(x, start), load(out, start)
            row = load(triangle, at)
            s0, total = s0 + row * along, total + row * x0
            row = load(triangle, at + lanes)
            s1, total = s1 + row * along, total + row * x1
            row = load(triangle, at + 2 * lanes)
            s2, total = s2 + row * along, total + row * x2
            row = load(triangle, at + 3 * lanes)
            s3, total = s3 + row * along, total + row * x3
            store(out, start, total)
            at += 4 * lanes
        out[first] += lane_sum(s0)
        out[first + 1] += lane_sum(s1)
        out[first + 2] += lane_sum(s2)
        out[first + 3] += lane_sum(s3)
