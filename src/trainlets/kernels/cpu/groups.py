"""Finding groups of similar windows, and the noise in each group. All is float32."""

import numpy as np

from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import lanes_of, load, peek, poke, splat, store
from trainlets.kernels.layouts import Array

# The side of the square of places that is searched: two vectors.
SEARCH = 32
# Added to a Gram matrix's diagonal, as a share of its trace, so that float32 can invert it.
LOADING = 2e-6


@kernel
def find_groups(groups: Array, guide: Array, firsts: Array, height: int, width: int) -> None:
    """For each window (top, left) in `firsts`, the places of the nearest ones, itself among them.

    `groups` is (n, size, 2). `guide` has SEARCH more columns than the image.
    """
    stride, lanes, one = guide.shape[1], lanes_of(guide), splat(guide, 1)
    tops, lefts = guide.shape[0] - height + 1, stride - SEARCH - width + 1
    down, across = min(SEARCH, tops), min(SEARCH, lefts)
    nearness = np.empty(down * SEARCH, np.float32)
    chosen, sizes, guess = np.empty(len(nearness), np.int32), np.empty_like(nearness), 0.0
    for n in range(len(firsts)):
        y, x = firsts[n]
        top = min(max(y - SEARCH // 2, 0), tops - down)
        left = min(max(x - SEARCH // 2, 0), lefts - across)
        for row in range(0, down, 2):
            below = min(row + 1, down - 1)
            a = b = c = d = one
            for i in range(height):
                upper, lower = (top + row + i) * stride + left, (top + below + i) * stride + left
                for j in range(width):
                    own = splat(guide, peek(guide, (y + i) * stride + x + j))
                    p, q = load(guide, upper + j) - own, load(guide, upper + j + lanes) - own
                    r, s = load(guide, lower + j) - own, load(guide, lower + j + lanes) - own
                    a, b, c, d = a + p * p, b + q * q, c + r * r, d + s * s
            store(nearness, row * SEARCH, one / a)
            store(nearness, row * SEARCH + lanes, one / b)
            store(nearness, below * SEARCH, one / c)
            store(nearness, below * SEARCH + lanes, one / d)
        for row in range(down):
            for column in range(across, SEARCH):
                poke(nearness, row * SEARCH + column, 0)
        itself = (y - top) * SEARCH + x - left
        poke(nearness, itself, 2)
        found = select_largest(chosen, sizes, nearness, groups.shape[1], 0.6 * guess)
        guess = 1.0
        for k in range(groups.shape[1]):
            # Distances that are not finite leave too few.
            chosen[k] = chosen[k] if k < found else itself
            groups[n, k, 0], groups[n, k, 1] = top + chosen[k] // SEARCH, left + chosen[k] % SEARCH
            guess = min(guess, peek(nearness, chosen[k]))


@kernel
def add_group_noise(
    totals: Array,
    weights: Array,
    noisy: Array,
    pilot: Array,
    groups: Array,
    taper: Array,
    ridge: float,
) -> None:
    """Add each group's weighted noise into the plane `totals`, and its weights into `weights`.

    With a group's noisy windows as the rows of Y, and the pilot's as those of P, each less its one
    mean, the noise is λ(PPᵀ + λI)⁻¹Y, where λ is `ridge` times a window's pixels. A window weighs
    more, the less noise stays in it.
    """
    (height, width), size, stride = taper.shape, groups.shape[1], totals.shape[1]
    rows = np.empty((size, taper.size), np.float32)
    pilots, noise = np.empty_like(rows), np.empty_like(rows)
    gram, passed = np.empty((size, size), np.float32), np.empty(size, np.float32)
    padded = np.zeros((size, -(-size // lanes_of(gram)) * lanes_of(gram)), np.float32)
    for n in range(len(groups)):
        _gather(rows, noisy, groups[n], height, width)
        _gather(pilots, pilot, groups[n], height, width)
        np.dot(pilots, pilots.T, gram)
        _to_filter(gram, padded, ridge * taper.size, passed)
        np.dot(gram, rows, noise)
        for k in range(size):
            share = np.float32(1 / (1 / size + passed[k]))
            for i in range(height):
                at, source = (groups[n, k, 0] + i) * stride + groups[n, k, 1], i * width
                for j in range(width):
                    weight = share * peek(taper, source + j)
                    value = weight * peek(noise, k * taper.size + source + j)
                    poke(weights, at + j, peek(weights, at + j) + weight)
                    poke(totals, at + j, peek(totals, at + j) + value)


@helper
def _gather(rows: Array, plane: Array, places: Array, height: int, width: int) -> None:
    for k in range(len(places)):
        for i in range(height):
            source = (places[k, 0] + i) * plane.shape[1] + places[k, 1]
            for j in range(width):
                poke(rows, (k * height + i) * width + j, peek(plane, source + j))
    total = np.float32(0)
    for at in range(rows.size):
        total += peek(rows, at)
    mean = total / np.float32(rows.size)
    for at in range(rows.size):
        poke(rows, at, peek(rows, at) - mean)


@helper
def _to_filter(gram: Array, padded: Array, ridge: float, passed: Array) -> None:
    """G ← F = ridge·(G + ridge·I)⁻¹, and `passed` ← the squared norms of the rows of I − F."""
    order, stride, lanes = len(gram), padded.shape[1], lanes_of(gram)
    shift = np.float32(ridge)
    for i in range(order):
        shift += np.float32(LOADING) * gram[i, i]
        for j in range(order):
            poke(padded, i * stride + j, peek(gram, i * order + j))
    # Gauss-Jordan elimination in place. A positive definite matrix needs no pivoting.
    for k in range(order):
        pivot = np.float32(1) / (peek(padded, k * stride + k) + shift)
        for i in range(order):
            poke(passed, i, peek(padded, i * stride + k))
            poke(padded, i * stride + k, i == k)
        for column in range(0, stride, lanes):
            scaled = load(padded, k * stride + column) * splat(gram, pivot)
            for i in range(order):
                at = i * stride + column
                store(padded, at, load(padded, at) - scaled * splat(gram, peek(passed, i)))
            store(padded, k * stride + column, scaled)
    for i in range(order):
        square = np.float32(0)
        for j in range(order):
            value = np.float32(ridge) * peek(padded, i * stride + j)
            poke(gram, i * order + j, value)
            square += value * value
        passed[i] = max(0, square + 1 - 2 * gram[i, i])
