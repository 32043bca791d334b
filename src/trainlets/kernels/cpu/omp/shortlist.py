"""Order-recursive steps among a short list of atoms, which each round renews.

Exact OMP keeps every atom orthogonalised, for m·p² operations. Here only the listed ones are. The
others are scored by the norm outside the chosen span that they had when they were last listed.
"""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.rows import add_rows
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.omp.step import (
    CORRELATION,
    FLOOR,
    OUTSIDE,
    SCORE,
    WEIGHT,
    Greedy,
    add_direction,
    best_atom,
    helps,
    measure_direction,
    read_column,
    set_norms,
)
from trainlets.kernels.cpu.omp.triangle import back_substitute, solve_prefixes
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    lanes_of,
    load,
    peek,
    poke,
    splat,
    store,
)
from trainlets.kernels.cpu.vectors.tiles import GROUP, subtract_product, subtract_tile
from trainlets.kernels.layouts import Array, GreedyRule, Problem, Rounds


class Workspace(NamedTuple):
    # As `Greedy.state`, for all atoms.
    state: Array
    # For the longest list. A shorter one uses the start of each array.
    trial: Greedy
    listed: Array
    sizes: Array
    row: Array
    # The Cholesky factor of the chosen atoms' Gram matrix: by rows, and by groups of rows.
    factor: Array
    grouped: Array
    along: Array
    x: Array
    steps: Array


def allocate(problem: Problem, depth: int, rounds: Rounds) -> Workspace:
    n_atoms, dtype = problem.correlations.shape[1], problem.correlations.dtype
    state = Greedy.allocate(0, n_atoms, dtype).state
    # With a last row for `subtract_product` to spill into.
    trial = Greedy.allocate(depth + 1, int(rounds.lengths.max()), dtype)
    return Workspace(
        state=state,
        trial=trial,
        listed=np.empty(state.shape[1], np.int32),
        sizes=np.empty(state.shape[1], dtype),
        row=aligned_zeros(trial.state.shape[1], dtype),
        factor=np.empty((depth, depth), dtype),
        grouped=np.zeros((-(-depth // GROUP), depth, GROUP), dtype),
        along=np.empty(depth, dtype),
        x=np.empty(depth, dtype),
        steps=np.arange(depth, dtype=np.int32),
    )


@kernel
def shortlist_omp(
    supports: Array,
    values: Array,
    problem: Problem,
    rule: GreedyRule,
    rounds: Rounds,
    work: Workspace,
    start: int,
    stop: int,
) -> None:
    """As `pursuit.omp`, for a stored Gram matrix."""
    state, diagonal, gram = work.state, problem.diagonals[0], problem.source.gram
    set_norms(state, diagonal, rule)
    for signal in range(start, stop):
        first, support = problem.correlations[signal], supports[signal]
        for atom in range(len(gram)):
            state[CORRELATION, atom], state[OUTSIDE, atom] = first[atom], diagonal[atom]
        step, energy, round_ = np.int64(0), 1.0, 0
        goal, least = rule.min_energies[signal], rule.min_scores[signal]
        while step < len(support) and energy > goal:
            best = best_atom(state, rule.recursive)
            if not helps(state, best, diagonal[best], least, rule):
                break
            while rounds.ends[round_] <= step:
                round_ += 1
            guess = state[SCORE, best] / 8
            size = select_largest(
                work.listed, work.sizes, state[SCORE], rounds.lengths[round_], guess
            )
            listed, began = work.listed[:size], step
            trial = _start_trial(work, listed, first, diagonal)
            _orthogonalise(trial, work, gram, support[:step], listed)

            place = best_atom(trial.state, rule.recursive)
            while step < min(rounds.ends[round_], len(support)) and energy > goal:
                atom = listed[min(place, size - 1)]
                if not helps(trial.state, place, diagonal[atom], least, rule):
                    break
                support[step] = atom
                place = _take(trial, work, gram, listed, place, step, rule.recursive)
                energy -= np.float64(work.along[step]) ** 2
                step += 1

            for place in range(size):
                state[CORRELATION, listed[place]] = trial.state[CORRELATION, place]
                state[OUTSIDE, listed[place]] = trial.state[OUTSIDE, place]
            if began < step < len(support) and energy > goal:
                back_substitute(work.x, work.factor, work.along, step, support, diagonal)
                _renew_correlations(state[CORRELATION], first, gram, support[:step], work.x)
        solve_prefixes(values, signal, work.factor, work.along, step, support, diagonal, rule)


# Counted, because the caller releases the arrays that it returns.
@helper(allocates=True)
def _start_trial(work: Workspace, listed: Array, correlations: Array, diagonal: Array) -> Greedy:
    """The listed atoms as they were before any step."""
    tile = work.trial.directions.shape[2]
    n_tiles = -(-len(listed) // tile)
    state = work.trial.state.reshape(-1)[: 5 * n_tiles * tile].reshape(5, n_tiles * tile)
    state[:] = 0
    for place, atom in enumerate(listed):
        state[CORRELATION, place], state[OUTSIDE, place] = correlations[atom], diagonal[atom]
        state[FLOOR, place], state[WEIGHT, place] = (
            work.state[FLOOR, atom],
            work.state[WEIGHT, atom],
        )
    return Greedy(work.trial.directions[:n_tiles], state)


@helper
def _orthogonalise(
    trial: Greedy, work: Workspace, gram: Array, support: Array, listed: Array
) -> None:
    """Bring the listed atoms up to date with the chosen ones, by forward substitution."""
    directions, state = trial
    lanes, width, tile_width = lanes_of(state), state.shape[1], directions.shape[2]
    for step in range(len(support)):
        for tile in range(len(directions)):
            part = listed[tile * tile_width : (tile + 1) * tile_width]
            _gather(directions[tile, step], gram[support[step]], part)
    for tile in range(len(directions)):
        rows, table = directions[tile], directions[tile : tile + 1]
        for first in range(0, len(support), GROUP):
            last, group = min(first + GROUP, len(support)), first // GROUP
            subtract_product(rows, work.steps[first:last], table, work.grouped[group:], first)
            for step in range(first, last):
                overlaps, at = work.factor[step], step * tile_width
                parts = subtract_tile(rows, at, directions, tile, overlaps, first, step)
                shrink, along = splat(state, 1 / overlaps[step]), splat(state, work.along[step])
                for index in range(4):
                    part, column = parts[index] * shrink, (4 * tile + index) * lanes
                    store(rows, at + index * lanes, part)
                    correlation, outside = CORRELATION * width + column, OUTSIDE * width + column
                    store(state, correlation, load(state, correlation) - along * part)
                    store(state, outside, load(state, outside) - part * part)


@helper(inline=True)
def _gather(out: Array, row: Array, listed: Array) -> None:
    for place in range(len(listed)):
        poke(out, place, peek(row, peek(listed, place)))
    for place in range(len(listed), len(out)):
        poke(out, place, 0)


@helper
def _take(
    trial: Greedy,
    work: Workspace,
    gram: Array,
    listed: Array,
    place: int,
    step: int,
    recursive: bool,
) -> int:
    """Add the listed atom at `place` to the factor, and return the place of the next best."""
    overlaps = work.factor[step]
    _gather(work.row, gram[listed[place]], listed)
    read_column(overlaps, trial.directions, place, np.int64(0), step)
    overlaps[step], work.along[step] = measure_direction(trial.state, place)
    at = step // GROUP * work.grouped.shape[1] * GROUP + step % GROUP
    for earlier in range(step):
        poke(work.grouped, at + earlier * GROUP, peek(overlaps, earlier))
    return add_direction(trial, place, work.row, overlaps, np.int64(0), step, recursive)


@helper
def _renew_correlations(out: Array, first: Array, gram: Array, support: Array, x: Array) -> None:
    """out ← first − x·gram[support]. Negates `x`."""
    n_atoms, zero = len(gram), np.int64(0)
    for atom in range(n_atoms):
        poke(out, atom, peek(first, atom))
    for step in range(len(support)):
        x[step] = -x[step]
    for start in range(0, len(support), 8):
        stop = min(start + 8, len(support))
        add_rows(out, zero, np.float64(1), gram, zero, n_atoms, n_atoms, support, x, start, stop)
