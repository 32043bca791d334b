"""The atoms in use, their signs, and the Cholesky factor of their Gram matrix, in float64."""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.omp.triangle import back_substitute
from trainlets.kernels.cpu.vectors.simd import peek, poke
from trainlets.kernels.layouts import Array


class ActiveSet(NamedTuple):
    support: Array
    signs: Array
    x: Array
    factor: Array
    # The descent that is left, as factor⁻¹·gradient, and in terms of the coefficients.
    along: Array
    direction: Array

    @classmethod
    def allocate(cls, capacity: int) -> "ActiveSet":
        # An odd stride keeps a column out of one set of the cache.
        factor = np.empty((capacity | 1, capacity | 1))
        signs, x, along, direction = np.zeros((4, capacity))
        return cls(np.zeros(capacity, np.int32), signs, x, factor, along, direction)


@helper(inline=True)
def forward_substitute(values: Array, start: int, factor: Array, size: int) -> None:
    """values[start : start + size] ← factor⁻¹ times them."""
    for t in range(size):
        total, row = peek(values, start + t), t * len(factor)
        for s in range(t):
            total -= peek(factor, row + s) * peek(values, start + s)
        poke(values, start + t, total / peek(factor, row + t))


@helper(inline=True)
def append(
    active: ActiveSet, size: int, overlaps: Array, square: float, floor: float, gradient: float
) -> None:
    """Extend the factor by an atom with those inner products, and start its descent from zero.

    An atom inside the others' span gets the pivot `floor`. Its step is then so long that it pushes
    one of them out.
    """
    factor, row = active.factor, size * len(active.factor)
    for t in range(size):
        poke(factor, row + t, peek(overlaps, t))
        poke(active.along, t, 0)
    forward_substitute(factor, row, factor, size)
    for t in range(size):
        square -= peek(factor, row + t) ** 2
    pivot = np.sqrt(max(square, floor))
    poke(factor, row + size, pivot)
    active.along[size], active.x[size], active.signs[size] = gradient / pivot, 0, np.sign(gradient)


@helper(inline=True)
def descend(active: ActiveSet, size: int, diagonal: Array) -> int:
    """Move towards the minimum for these signs. Returns the place that hits zero first, or -1."""
    x, direction = active.x, active.direction
    back_substitute(direction, active.factor, active.along, size, active.support, diagonal)
    share, blocking = 1.0, -1
    for t in range(size):
        if peek(active.signs, t) * (peek(x, t) + share * peek(direction, t)) < 0:
            share, blocking = max(-peek(x, t) / peek(direction, t), 0.0), t
    for t in range(size):
        poke(x, t, peek(x, t) + share * peek(direction, t))
        poke(active.along, t, (1 - share) * peek(active.along, t))
    return blocking


@helper
def remove(active: ActiveSet, size: int, place: int) -> None:
    """Delete a row of the factor, and rotate its columns until it is triangular again."""
    factor, along, stride = active.factor, active.along, len(active.factor)
    for t in range(place, size - 1):
        active.support[t], active.signs[t] = active.support[t + 1], active.signs[t + 1]
        active.x[t] = active.x[t + 1]
        for s in range(t + 2):
            poke(factor, t * stride + s, peek(factor, (t + 1) * stride + s))
    for t in range(place, size - 1):
        a, b = peek(factor, t * stride + t), peek(factor, t * stride + t + 1)
        length = np.sqrt(a * a + b * b)
        cosine, sine = a / length, b / length
        for at in range(t * stride + t, (size - 1) * stride, stride):
            _rotate(factor, at, cosine, sine)
        _rotate(along, t, cosine, sine)


@helper(inline=True)
def _rotate(values: Array, at: int, cosine: float, sine: float) -> None:
    a, b = peek(values, at), peek(values, at + 1)
    poke(values, at, cosine * a + sine * b)
    poke(values, at + 1, cosine * b - sine * a)
