"""The four kernels of a round of OMP, in the order in which they run.

A signal's `directions` are (slab, atom, SLAB): every atom's inner products with the orthonormal
directions, SLAB steps to a slab. Its round covers the steps from `starts` to `ends`. `wanted` is
the length of its shortlist, and zero once it has stopped. The three rows of `limits` hold each
atom's weight, least squared norm outside the span, and least squared correlation.
"""

import triton
import triton.language as tl

from trainlets.kernels.gpu.fused.compiler import Kernel


@Kernel
def commit(
    correlations: tl.tensor,
    outsides: tl.tensor,
    scores: tl.tensor,
    limits: tl.tensor,
    directions: tl.tensor,
    supports: tl.tensor,
    alongs: tl.tensor,
    starts: tl.tensor,
    ends: tl.tensor,
    wanted: tl.tensor,
    width: tl.tensor,
    depth: tl.tensor,
    SLAB: tl.constexpr,
    TILE: tl.constexpr,
    BLOCK: tl.constexpr,
    RECURSIVE: tl.constexpr,
) -> None:
    """Remove the last round's kept directions from the residual and the atoms; score the atoms."""
    signal = tl.program_id(1).to(tl.int64)
    end = tl.load(ends + signal)
    if (tl.load(wanted + signal) > 0) & (end < depth):
        atoms = tl.program_id(0) * TILE + tl.arange(0, TILE)
        steps = tl.load(starts + signal) + tl.arange(0, BLOCK)[None, :]
        directions = _own(directions, signal, width, depth, SLAB)
        new = tl.load(directions + _place(atoms[:, None], steps, width, SLAB), steps < end, 0)
        along = tl.load(alongs + signal * depth + steps, steps < end, 0)
        chosen = tl.load(supports + signal * depth + steps, steps < end, -1)
        at = signal * width + atoms
        correlation = tl.load(correlations + at) - tl.sum(new * along, 1)
        # A chosen atom is left with nothing outside the span, whatever the rounding or the ridge.
        removed = tl.sum(tl.where(atoms[:, None] == chosen, float("inf"), new * new), 1)
        outside = tl.maximum(tl.load(outsides + at) - removed, 0)
        weight, floor = tl.load(limits + atoms), tl.load(limits + width + atoms)
        tl.store(correlations + at, correlation)
        tl.store(outsides + at, outside)
        tl.store(scores + at, _score(correlation, outside, weight, floor, RECURSIVE))


@Kernel
def overlap(
    products: tl.tensor,
    directions: tl.tensor,
    shortlists: tl.tensor,
    ends: tl.tensor,
    wanted: tl.tensor,
    width: tl.tensor,
    depth: tl.tensor,
    SLAB: tl.constexpr,
    LISTED: tl.constexpr,
    SQUARE: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    """The shortlisted atoms' inner products within the chosen span: the lower squares of them."""
    signal = tl.program_id(2).to(tl.int64)
    end = tl.load(ends + signal)
    needed = (tl.load(wanted + signal) > 0) & (end > 0) & (end < depth)
    if needed & (tl.program_id(0) >= tl.program_id(1)):
        rows = tl.program_id(0) * SQUARE + tl.arange(0, SQUARE)
        columns = tl.program_id(1) * SQUARE + tl.arange(0, SQUARE)
        left = tl.maximum(tl.load(shortlists + signal * LISTED + rows), 0).to(tl.int32)
        right = tl.maximum(tl.load(shortlists + signal * LISTED + columns), 0).to(tl.int32)
        directions = _own(directions, signal, width, depth, SLAB)
        total = _within_span(directions, left, right, end, width, SLAB, PRECISION)
        tl.store(products + (signal * LISTED + rows[:, None]) * LISTED + columns[None, :], total)


@Kernel
def guess(
    supports: tl.tensor,
    pivots: tl.tensor,
    alongs: tl.tensor,
    energies: tl.tensor,
    inverses: tl.tensor,
    bars: tl.tensor,
    starts: tl.tensor,
    guessed: tl.tensor,
    ends: tl.tensor,
    wanted: tl.tensor,
    correlations: tl.tensor,
    outsides: tl.tensor,
    scores: tl.tensor,
    limits: tl.tensor,
    shortlists: tl.tensor,
    products: tl.tensor,
    gram: tl.tensor,
    min_energies: tl.tensor,
    min_scores: tl.tensor,
    n_atoms: tl.tensor,
    width: tl.tensor,
    depth: tl.tensor,
    BLOCK: tl.constexpr,
    LISTED: tl.constexpr,
    SQUARE: tl.constexpr,
    RECURSIVE: tl.constexpr,
) -> None:
    """Take up to BLOCK steps on the shortlist alone. The first is certain to be right.

    `inverses` gets the inverse of the steps' Cholesky factor. `bars` gets their scores, and last
    the lowest score on the shortlist.
    """
    signal = tl.program_id(0).to(tl.int64)
    start, n_steps = tl.load(ends + signal), 0
    if (tl.load(wanted + signal) > 0) & (start < depth):
        real = correlations.dtype.element_ty
        places, order = tl.arange(0, LISTED), tl.arange(0, BLOCK)
        shortlists, products = shortlists + signal * LISTED, products + signal * LISTED * LISTED
        bars, history = bars + signal * (BLOCK + 1), signal * depth + start
        atoms = tl.load(shortlists + places).to(tl.int32)
        listed, at = atoms >= 0, signal * width + atoms
        correlation, outside = (
            tl.load(correlations + at, listed, 0),
            tl.load(outsides + at, listed, 0),
        )
        weight, floor = (
            tl.load(limits + atoms, listed, 0),
            tl.load(limits + width + atoms, listed, 1),
        )
        tl.store(bars + BLOCK, tl.min(tl.load(scores + at, listed, 0)))
        min_energy, min_score = tl.load(min_energies + signal), tl.load(min_scores + signal)
        energy = tl.load(energies + history)
        trial, inverse = tl.zeros((BLOCK, LISTED), real), tl.zeros((BLOCK, BLOCK), real)
        going = energy > min_energy
        while going:
            score = _score(correlation, outside, weight, floor, RECURSIVE)
            best = tl.max(score)
            pick = tl.min(tl.where(score == best, places, LISTED - 1))
            atom, picked = tl.maximum(tl.load(shortlists + pick), 0), places == pick
            row = tl.load(gram + atom * n_atoms + atoms, listed, 0)
            lower = pick // SQUARE >= places // SQUARE
            pair = tl.where(lower, pick * LISTED + places, places * LISTED + pick)
            row -= tl.load(products + pair, listed, 0)
            noise = tl.load(limits + 2 * width + atom)
            overlaps = tl.sum(tl.where(picked[None, :], trial, 0), 1)[:, None]
            own = tl.sum(tl.where(picked, correlation, 0))
            pivot = tl.sqrt(tl.sum(tl.where(picked, outside, 0)))
            going = (best > min_score) & (own * own > noise)
            if going:
                along, now = own / pivot, order == n_steps
                row = (row - tl.sum(overlaps * trial, 0)) / pivot
                undo = (now.to(real) - tl.sum(overlaps * inverse, 0)) / pivot
                trial = tl.where(now[:, None], row[None, :], trial)
                inverse = tl.where(now[:, None], undo[None, :], inverse)
                correlation -= along * row
                outside = tl.where(picked, 0, outside - row * row)
                energy -= along.to(tl.float64) * along.to(tl.float64)
                tl.store(supports + history + n_steps, atom)
                tl.store(pivots + history + n_steps, pivot)
                tl.store(alongs + history + n_steps, along)
                tl.store(bars + n_steps, best)
                n_steps += 1
                tl.store(energies + history + n_steps, energy, start + n_steps < depth)
                going = (n_steps < BLOCK) & (start + n_steps < depth) & (energy > min_energy)
        tl.store(inverses + (signal * BLOCK + order[:, None]) * BLOCK + order[None, :], inverse)
    # Every thread must have read these before one overwrites them.
    tl.debug_barrier()
    tl.store(starts + signal, start)
    tl.store(guessed + signal, n_steps)
    tl.store(ends + signal, start + n_steps)
    tl.store(wanted + signal, 0, n_steps == 0)


@Kernel
def extend(
    directions: tl.tensor,
    ends: tl.tensor,
    correlations: tl.tensor,
    outsides: tl.tensor,
    scores: tl.tensor,
    limits: tl.tensor,
    supports: tl.tensor,
    alongs: tl.tensor,
    inverses: tl.tensor,
    bars: tl.tensor,
    starts: tl.tensor,
    guessed: tl.tensor,
    gram: tl.tensor,
    n_atoms: tl.tensor,
    width: tl.tensor,
    depth: tl.tensor,
    SLAB: tl.constexpr,
    TILE: tl.constexpr,
    BLOCK: tl.constexpr,
    RECURSIVE: tl.constexpr,
    PRECISION: tl.constexpr,
) -> None:
    """Extend the guessed directions to a tile of atoms, and end the round where one would win."""
    signal = tl.program_id(1).to(tl.int64)
    n_steps = tl.load(guessed + signal)
    if n_steps > 0:
        atoms, order = tl.program_id(0) * TILE + tl.arange(0, TILE), tl.arange(0, BLOCK)
        start, taken = tl.load(starts + signal), order < n_steps
        chosen = tl.load(supports + signal * depth + start + order, taken, 0)
        directions = _own(directions, signal, width, depth, SLAB)
        pairs = chosen[None, :].to(tl.int64) * n_atoms + atoms[:, None]
        rows = tl.load(gram + pairs, atoms[:, None] < n_atoms, 0)
        rows -= _within_span(directions, atoms, chosen, start, width, SLAB, PRECISION)
        inverse = tl.load(inverses + (signal * BLOCK + order[None, :]) * BLOCK + order[:, None])
        new = tl.dot(rows, inverse, input_precision=PRECISION, out_dtype=rows.dtype)
        steps = start + order[None, :]
        tl.store(directions + _place(atoms[:, None], steps, width, SLAB), new, taken[None, :])

        # Each atom's score after each step, against the winner's at the next.
        at, bars = signal * width + atoms[:, None], bars + signal * (BLOCK + 1)
        along = tl.load(alongs + signal * depth + steps, taken[None, :], 0)
        correlation = tl.load(correlations + at) - tl.cumsum(new * along, 1)
        outside = tl.load(outsides + at) - tl.cumsum(new * new, 1)
        unlisted = tl.load(scores + at) <= tl.load(bars + BLOCK)
        weight = tl.where(unlisted, tl.load(limits + atoms[:, None]), 0)
        floor = tl.load(limits + width + atoms[:, None])
        score = _score(correlation, outside, weight, floor, RECURSIVE)
        following = order[None, :] + 1
        wins = score > tl.load(bars + following, following < n_steps, 0)
        kept = tl.min(tl.where(wins, following, BLOCK))
        if kept < n_steps:
            tl.atomic_min(ends + signal, start + kept, sem="relaxed")


@triton.jit
def _within_span(
    directions: tl.tensor,
    left: tl.tensor,
    right: tl.tensor,
    end: tl.tensor,
    width: tl.tensor,
    SLAB: tl.constexpr,
    PRECISION: tl.constexpr,
) -> tl.tensor:
    """The inner products of two lists of atoms, within the span of the first `end` directions."""
    steps = tl.arange(0, SLAB)
    total = tl.zeros((left.shape[0], right.shape[0]), directions.dtype.element_ty)
    for first in range(0, end, SLAB):
        slab = directions + first * width.to(tl.int64)
        a = tl.load(slab + left[:, None] * SLAB + steps[None, :])
        b = tl.load(slab + right[None, :] * SLAB + steps[:, None])
        b = tl.where(first + steps[:, None] < end, b, 0)
        total = tl.dot(a, b, total, input_precision=PRECISION, out_dtype=total.dtype)
    return total


@triton.jit
def _score(
    correlation: tl.tensor,
    outside: tl.tensor,
    weight: tl.tensor,
    floor: tl.tensor,
    RECURSIVE: tl.constexpr,
) -> tl.tensor:
    score = correlation * correlation * weight
    if RECURSIVE:
        score = score / tl.where(outside > floor, outside, 1)
    return tl.where(outside > floor, score, 0)


@triton.jit
def _own(
    directions: tl.tensor, signal: tl.tensor, width: tl.tensor, depth: tl.tensor, SLAB: tl.constexpr
) -> tl.tensor:
    return directions + signal * ((depth + SLAB - 1) // SLAB * SLAB) * width


@triton.jit
def _place(atoms: tl.tensor, steps: tl.tensor, width: tl.tensor, SLAB: tl.constexpr) -> tl.tensor:
    return ((steps // SLAB).to(tl.int64) * width + atoms) * SLAB + steps % SLAB
