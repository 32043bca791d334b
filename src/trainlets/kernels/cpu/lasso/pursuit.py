"""The lasso by an active set: add the atoms that break optimality most, and drop any that hit zero.

Each round correlates every atom with the residual anew, so no error builds up.
"""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.sources import gram_product
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.lasso.active_set import (
    ActiveSet,
    append,
    descend,
    forward_substitute,
    remove,
)
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    bits_at_least,
    count_lanes,
    lane_max,
    lanes_of,
    larger,
    load,
    lowest_bit,
    magnitude,
    peek,
    poke,
    splat,
    store,
    zero_unless_above,
)
from trainlets.kernels.layouts import Array, Codes, Penalty, Problem

# From this many active atoms, a round costs enough to try several new ones.
_SEVERAL_FROM = 16
# Refining stalls at the rounding of the products, which can be a few times our estimate of it.
_MOST_REFINEMENTS, _CLOSE_ENOUGH = 5, 16


class Workspace(NamedTuple):
    active: ActiveSet
    # For every atom, padded to whole vectors: its correlation with the signal and with the fit;
    # the correlation with the residual above which it enters; and by how much it passes that.
    first: Array
    fitted: Array
    bounds: Array
    excess: Array
    listed: Array
    sizes: Array
    every_atom: Array
    # At the source's precision.
    coefficients: Array
    overlaps: Array
    one: Array
    scratch: Array

    @classmethod
    def allocate(cls, problem: Problem, capacity: int) -> "Workspace":
        n_atoms, dtype = problem.correlations.shape[1], problem.correlations.dtype
        width = -(-n_atoms // count_lanes(dtype)) * count_lanes(dtype)
        first, fitted, bounds, excess, sizes = aligned_zeros((5, width), dtype)
        return cls(
            ActiveSet.allocate(capacity), first, fitted, bounds, excess, np.empty(width, np.int32),
            sizes, np.arange(n_atoms, dtype=np.int32), np.empty(capacity, dtype),
            np.empty(capacity, dtype), np.ones(1, dtype), problem.source.scratch(1),
        )  # fmt: skip


@kernel
def lasso(
    out: Codes,
    settled: Array,
    problem: Any,
    penalty: Penalty,
    work: Workspace,
    start: int,
    stop: int,
) -> None:
    """Code some signals, and mark those that meet the conditions for a minimum."""
    active, n_atoms = work.active, len(work.every_atom)
    for signal in range(start, stop):
        diagonal = problem.diagonals[min(signal, len(problem.diagonals) - 1)]
        mask, level = problem.masks[min(signal, len(problem.masks) - 1)], penalty.levels[signal]
        for atom in range(n_atoms):
            poke(work.first, atom, peek(problem.correlations, signal * n_atoms + atom))
            poke(work.fitted, atom, 0)
        for atom in range(n_atoms):
            bound = level * peek(penalty.weights, atom)
            poke(work.bounds, atom, bound if peek(diagonal, atom) > 0 else np.inf)
        size, settled[signal] = _solve(work, problem.source, mask, diagonal, penalty, level)
        for t in range(size):
            out.indices[signal, t], out.values[signal, t] = active.support[t], active.x[t]


@helper
def _solve(
    work: Workspace, source: Any, mask: Array, diagonal: Array, penalty: Penalty, level: float
) -> tuple[Any, bool]:
    active, epsilon = work.active, np.finfo(work.first.dtype).eps
    support, size, refinements = active.support, np.int64(0), 0
    for _ in range(100 + 20 * len(support)):
        mass = 1.0
        for t in range(size):
            poke(work.coefficients, t, peek(active.x, t))
            mass += abs(peek(active.x, t))
        if size:
            gram_product(
                source, mask, work.scratch, support[:size], work.coefficients, work.every_atom,
                work.fitted,
            )  # fmt: skip
        # What rounding can put into a correlation.
        noise, moved = 4 * epsilon * mass, False
        for place in range(_list_entrants(work, size, noise, penalty.positive)):
            if size == len(support):
                return size, False
            atom = support[size] = work.listed[place]
            if size:
                entrant = support[size : size + 1]
                gram_product(
                    source, mask, work.scratch, entrant, work.one, support[:size], work.overlaps
                )
            correlation = np.float64(work.first[atom])
            for t in range(size):
                correlation -= peek(work.overlaps, t) * peek(active.x, t)
            sign = -1.0 if correlation < 0 and not penalty.positive else 1.0
            excess = sign * correlation - level * penalty.weights[atom]
            # The atoms just before it may have done its work.
            if excess > max(noise, work.excess[atom] / 2):
                square = np.float64(diagonal[atom])
                append(active, size, work.overlaps, square, 8 * epsilon * square, sign * excess)
                work.bounds[atom], moved = np.inf, True
                size = _minimise(work, size + 1, diagonal, penalty, level)
        if not moved:
            left = _gradient(work, size, penalty, level)
            if left <= noise or refinements == _MOST_REFINEMENTS:
                return size, left <= _CLOSE_ENOUGH * noise
            forward_substitute(active.along, np.int64(0), active.factor, size)
            size, refinements = _minimise(work, size, diagonal, penalty, level), refinements + 1
        if not size:
            work.fitted[:] = 0
    return size, False


@helper(inline=True)
def _list_entrants(work: Workspace, size: int, noise: float, positive: bool) -> int:
    """List the atoms that pass their bounds most, the best first, and say how many."""
    excess, listed, lanes = work.excess, work.listed, lanes_of(work.excess)
    best, least = splat(excess, 0), splat(excess, noise)
    for at in range(0, len(excess), lanes):
        correlation = load(work.first, at) - load(work.fitted, at)
        above = (correlation if positive else magnitude(correlation)) - load(work.bounds, at)
        above = zero_unless_above(above, above, least)
        store(excess, at, above)
        best = larger(above, best)
    most = lane_max(best)
    if not most > 0:
        return 0
    if size < _SEVERAL_FROM:
        for at in range(0, len(excess), lanes):
            bits = bits_at_least(load(excess, at), splat(excess, most))
            if bits:
                listed[0] = at + lowest_bit(bits)
                return 1
    count = select_largest(listed, work.sizes, excess, size // 2, most / 2)
    for t in range(1, count):
        for place in range(t, 0, -1):
            if excess[listed[place - 1]] >= excess[listed[place]]:
                break
            listed[place - 1], listed[place] = listed[place], listed[place - 1]
    return count


@helper
def _minimise(work: Workspace, size: int, diagonal: Array, penalty: Penalty, level: float) -> int:
    """Descend until the active atoms are optimal among themselves. Returns how many are left."""
    while True:
        place = descend(work.active, size, diagonal)
        if place < 0:
            return size
        atom = work.active.support[place]
        work.bounds[atom] = level * penalty.weights[atom]
        remove(work.active, size, place)
        size -= 1


@helper
def _gradient(work: Workspace, size: int, penalty: Penalty, level: float) -> float:
    """Put the active atoms' downhill gradient in `along`, and return its largest magnitude."""
    active, most = work.active, 0.0
    for t in range(size):
        atom = active.support[t]
        held = active.signs[t] * level * penalty.weights[atom] + penalty.ridges[atom] * active.x[t]
        active.along[t] = np.float64(work.first[atom]) - work.fitted[atom] - held
        most = max(most, abs(active.along[t]))
    return most
