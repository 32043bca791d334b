"""OMP on a small dense dictionary, from raw signals to compressed rows in one kernel.

At this size NumPy's passes around the pursuit, and the calls to them, cost more than the pursuit.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import register_jitable

from trainlets.kernels.cpu.atoms.rows import add_rows
from trainlets.kernels.cpu.atoms.sources import StoredGram, VisibleAtoms
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.compress import compress_code
from trainlets.kernels.cpu.omp import pursuit
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    lanes_of,
    load,
    peek,
    poke,
    splat,
    store,
    zero_unless_above,
)
from trainlets.kernels.cpu.vectors.tiles import GROUP, subtract_product
from trainlets.kernels.layouts import LEAST_SQUARE, Array, GreedyRule, Problem, Rows

# Signals that are correlated together.
_BATCH = 4 * GROUP
# The energy of a trusted draft's separate parts, over its signal's.
_MOST_APART = 16


class SmallAtoms(NamedTuple):
    # The transpose of the unit atoms, in tiles.
    features: Array
    # For each atom: what the ridge adds to its squared norm, and the factor on its coefficient.
    ridges: Array
    scales: Array
    # An atom with less of its squared norm under a mask counts as hidden.
    least_visible: float
    # Of the returned codes.
    epsilon: float
    # A signal whose bound is a smaller share of its norm is left uncoded.
    tightest: float


class Workspace(NamedTuple):
    """All but the signals. The problem and the rule have room for a batch of them."""

    atoms: SmallAtoms
    problem: Problem
    rule: GreedyRule
    omp: pursuit.Workspace
    # The batch's unit signals, negated, as `subtract_product` takes them.
    grouped: Array
    supports: Array
    values: Array


@register_jitable
def energy_goal(max_errors: Any, norms: Any, epsilon: float) -> Any:
    """Aim just inside the bound, so that it still holds once the coefficients are rounded."""
    share = max_errors / np.maximum(np.maximum(norms, max_errors), 5e-324)
    inside = np.maximum(share - 2 * epsilon, share / 2) ** 2 - 1e-14
    return np.maximum(inside, 2.0 * (norms <= max_errors) - 1)


def allocate(
    atoms: SmallAtoms, gram: Array | None, diagonals: Array, rule: GreedyRule
) -> Workspace:
    """With no `gram`, each signal has a mask, and so a batch to itself."""
    (n_tiles, n_features, tile), dtype = atoms.features.shape, atoms.features.dtype
    width, depth, size = n_tiles * tile, int(rule.counts[-1]), 1 if gram is None else _BATCH
    padded = aligned_zeros(width, dtype)[None, : len(diagonals)]
    padded[0] = diagonals
    source = VisibleAtoms.like(atoms.features) if gram is None else StoredGram(gram)
    problem = Problem(
        source, aligned_zeros((size + 1, width), dtype), padded, np.ones((1, 0), bool)
    )
    return Workspace(
        atoms=atoms,
        problem=problem,
        rule=rule._replace(min_energies=np.empty(size), min_scores=np.empty(size)),
        omp=pursuit.Workspace.allocate(source, depth, len(diagonals), dtype, 1),
        grouped=np.zeros((-(-size // GROUP), n_features, GROUP), dtype),
        supports=np.zeros((size, depth), np.int32),
        values=np.zeros((1, size, depth), dtype),
    )


@kernel
def code_rows(out: Rows, rows: Array, masks: Array | None, bounds: Array, work: Workspace) -> int:
    """Return the number of non-zeros, or -1 if a signal's square overflows, vanishes or is NaN.

    `bounds` has the largest error (negative for none) and the least score: a row for each signal,
    or one for all.
    """
    room, depth = work.supports.shape
    members, norms, row = np.empty(room, np.int64), np.empty(room), np.empty_like(rows[0])
    slots, places = np.arange(room).astype(np.int32), np.empty(len(row), np.int32)
    spare = np.empty(depth, np.int32), np.empty(depth)
    out.indptr[:] = 0
    filled, end = np.int64(0), np.int64(0)
    for signal in range(len(rows)):
        square, at = row.dtype.type(0), signal * len(row)
        for feature in range(len(row)):
            value = peek(rows, at + feature)
            if masks is not None:
                value = value if peek(masks, at + feature) else row.dtype.type(0)
            poke(row, feature, value)
            square += value * value
        if not LEAST_SQUARE < square < np.inf and np.any(row):
            return -1
        own = min(signal, len(bounds) - 1)
        norm, max_error = np.sqrt(np.float64(square)), bounds[own, 0]
        if norm > max(max_error, 0) and not 0 <= max_error < work.atoms.tightest * norm:
            goal = energy_goal(max_error, norm, work.atoms.epsilon) if max_error >= 0 else -1
            work.rule.min_energies[filled] = goal
            work.rule.min_scores[filled] = (bounds[own, 1] / norm) ** 2
            members[filled], norms[filled] = signal, norm
            if masks is None:
                first = filled // GROUP * len(row) * GROUP + filled % GROUP
                scale = row.dtype.type(-1 / norm)
                for feature in range(len(row)):
                    poke(work.grouped, first + feature * GROUP, peek(row, feature) * scale)
            else:
                _restrict(work.problem, work.atoms, row, 1 / norm, masks[signal], places)
            filled += 1
        if filled == room or (filled and signal + 1 == len(rows)):
            if masks is None:
                _correlate(work.problem.correlations, slots[:filled], work.atoms, work.grouped)
            end = _code_batch(out, end, work, members[:filled], norms, spare)
            filled = np.int64(0)
    for signal in range(len(rows)):
        out.indptr[signal + 1] = max(out.indptr[signal], out.indptr[signal + 1])
    return int(end)


@kernel
def find_misses(codes: Rows, rows: Array, atoms: Array, bounds: Array, depth: int) -> Array:
    """The rows whose float32 codes will not do, judged in float64.

    A code with room for more atoms must meet its bound. And one whose atoms largely cancel may have
    passed over better ones, which float32 could not tell from those that it had.
    """
    width, zero, squares = rows.shape[1], np.int64(0), (atoms * atoms).sum(1)
    missed, n_missed, left = np.empty(len(rows), np.int64), 0, np.empty(width)
    for signal in range(len(rows)):
        first, last = codes.indptr[signal], codes.indptr[signal + 1]
        whole = energy = apart = 0.0
        for feature in range(width):
            poke(left, feature, -peek(rows, signal * width + feature))
            whole += peek(left, feature) ** 2
        add_rows(
            left, zero, 1.0, atoms, zero, width, width, codes.indices, codes.values, first, last
        )
        for feature in range(width):
            energy += peek(left, feature) ** 2
        for t in range(first, last):
            apart += np.float64(peek(codes.values, t)) ** 2 * peek(squares, peek(codes.indices, t))
        meets = np.sqrt(energy) <= bounds[min(signal, len(bounds) - 1), 0] * (1 - 1e-12)
        missed[n_missed] = signal
        n_missed += not ((meets or last - first == depth) and apart <= _MOST_APART * whole)
    return missed[:n_missed]


@helper
def _correlate(out: Array, slots: Array, atoms: SmallAtoms, grouped: Array) -> None:
    for at in range(len(slots) * out.shape[1]):
        poke(out, at, 0)
    subtract_product(out, slots, atoms.features, grouped, grouped.shape[1])


@helper
def _restrict(
    problem: Any, atoms: SmallAtoms, row: Array, scale: float, mask: Array, places: Array
) -> None:
    """Copy the features that the mask shows, and take the atoms' norms and correlations on them."""
    features, visible, lanes, size = atoms.features, problem.source.features, lanes_of(row), 0
    for feature in range(len(mask)):
        poke(places, size, feature)
        size += peek(mask, feature)
    problem.source.size[0] = size
    for column in range(0, problem.correlations.shape[1], lanes):
        at = column // (4 * lanes) * len(mask) * 4 * lanes + column % (4 * lanes)
        square = correlation = splat(row, 0)
        for t in range(size):
            part = load(features, at + peek(places, t) * 4 * lanes)
            store(visible, at + t * 4 * lanes, part)
            square += part * part
            correlation += part * splat(row, peek(row, peek(places, t)))
        store(problem.correlations, column, correlation * splat(row, scale))
        diagonal, least = square + load(atoms.ridges, column), splat(row, atoms.least_visible)
        store(problem.diagonals, column, zero_unless_above(diagonal, square, least))


@helper
def _code_batch(
    out: Rows, end: int, work: Workspace, members: Array, norms: Array, spare: tuple[Array, Array]
) -> int:
    supports, values = work.supports, work.values
    for at in range(len(members) * supports.shape[1]):
        poke(values, at, 0)
    pursuit.code_signals(
        supports, values, work.problem, work.rule, work.omp, None, np.int64(0), len(members)
    )
    for slot, signal in enumerate(members):
        end = out.indptr[signal + 1] = compress_code(
            out, end, supports[slot], values[0, slot], norms[slot], work.atoms.scales, spare
        )
    return end
