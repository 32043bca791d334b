"""Orthogonal matching pursuit, textbook or order-recursive, by Gram–Schmidt on inner products."""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.sources import DenseAtoms, StoredGram, fetch_rows
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.omp.lookahead import Plan, Pool, find_slot, is_due, refill, reset_pool
from trainlets.kernels.cpu.omp.step import (
    CORRELATION,
    OUTSIDE,
    Greedy,
    add_direction,
    best_atom,
    helps,
    measure_direction,
    read_column,
    set_norms,
)
from trainlets.kernels.cpu.omp.triangle import solve_prefixes
from trainlets.kernels.cpu.vectors.simd import aligned_zeros, count_lanes, peek, poke
from trainlets.kernels.layouts import Array, GreedyRule, Problem


class Workspace(NamedTuple):
    greedy: Greedy
    # The Cholesky factor of the chosen atoms' Gram matrix, and the signal along each direction.
    factor: Array
    along: Array
    # The Gram matrix if its rows are whole tiles, and so can be read in place; else empty.
    gram: Array
    row: Array
    first_slot: Array
    scratch: Array

    @classmethod
    def allocate(cls, source: Any, depth: int, n_atoms: int, dtype: Any, block: int) -> "Workspace":
        """For fetching `block` rows of the Gram matrix at a time."""
        greedy = Greedy.allocate(depth, n_atoms, dtype)
        width = greedy.state.shape[1]
        in_place = isinstance(source, StoredGram) and width == n_atoms
        return cls(
            greedy=greedy,
            factor=np.empty((depth, depth), dtype),
            along=np.empty(depth, dtype),
            gram=source.gram if in_place else np.empty((0, 0), dtype),
            row=aligned_zeros((1, width), dtype),
            first_slot=np.zeros(1, np.int32),
            scratch=source.scratch(block),
        )


def plan_lookahead(source: Any, n_atoms: int, depth: int, dtype: Any) -> Plan | None:
    """Look ahead once a plain step would read more than a few hundred kilobytes."""
    small = 2**17 // n_atoms
    if isinstance(source, StoredGram):
        if depth <= small:
            return None
        return Plan(small // 3, 24, 256, 2) if depth >= 300 else Plan(small // 3, 12, 128, 6)
    if isinstance(source, DenseAtoms):
        return None if source.atoms.shape[1] <= 2 * small else Plan(0, 12, 64)
    return Plan(0, count_lanes(dtype), 128 if depth >= 300 else 192)


def allocate(problem: Problem, depth: int) -> tuple[Workspace, Pool | None]:
    n_atoms, dtype = problem.correlations.shape[1], problem.correlations.dtype
    plan = plan_lookahead(problem.source, n_atoms, depth, dtype)
    work = Workspace.allocate(problem.source, depth, n_atoms, dtype, plan.block if plan else 1)
    return work, Pool.allocate(plan, depth, n_atoms, work.row.shape[1], dtype) if plan else None


@kernel
def omp(
    supports: Array,
    values: Array,
    problem: Problem,
    rule: GreedyRule,
    work: Workspace,
    pool: Pool | None,
    start: int,
    stop: int,
) -> None:
    """Code some signals into `supports` (signal, step) and `values` (count, signal, step)."""
    code_signals(supports, values, problem, rule, work, pool, start, stop)


@helper
def code_signals(
    supports: Array,
    values: Array,
    problem: Any,
    rule: GreedyRule,
    work: Workspace,
    pool: Pool | None,
    start: int,
    stop: int,
) -> None:
    greedy, state, n_atoms = work.greedy, work.greedy.state, len(rule.weights)
    width, source = state.shape[1], problem.source
    for signal in range(start, stop):
        diagonal = problem.diagonals[min(signal, len(problem.diagonals) - 1)]
        mask = problem.masks[min(signal, len(problem.masks) - 1)]
        correlations = problem.correlations[signal]
        if signal == start or len(problem.diagonals) > 1:
            set_norms(state, diagonal, rule)
        for atom in range(n_atoms):
            poke(state, CORRELATION * width + atom, peek(correlations, atom))
        for atom in range(n_atoms):
            poke(state, OUTSIDE * width + atom, peek(diagonal, atom))
        if pool is not None:
            reset_pool(pool)

        support, energy, step = supports[signal], 1.0, np.int64(0)
        atom, goal = best_atom(state, rule.recursive), rule.min_energies[signal]
        least = rule.min_scores[signal]
        while energy > goal and helps(state, atom, peek(diagonal, atom), least, rule):
            support[step], overlaps = atom, work.factor[step]
            read_column(overlaps, greedy.directions, atom, np.int64(0), step)
            overlaps[step], work.along[step] = measure_direction(state, atom)
            energy -= np.float64(work.along[step]) ** 2
            if step + 1 == len(support) or energy <= goal:
                step += 1
                break
            rows, cleared, slot = work.row, np.int64(0), -1
            if pool is not None and step >= pool.plan.first_step:
                if find_slot(pool, atom) < 0 and is_due(pool, step):
                    refill(pool, greedy, source, mask, work.scratch, atom, step, rule.recursive)
                slot = find_slot(pool, atom)
                if slot >= 0:
                    rows, cleared, pool.atoms[slot] = pool.rows, pool.cleared[slot], -1
            if slot < 0 and len(work.gram):
                rows, slot = work.gram, atom
            elif slot < 0:
                chosen, slot = support[step : step + 1], 0
                fetch_rows(source, mask, work.scratch, chosen, work.row, work.first_slot)
            atom = add_direction(greedy, atom, rows[slot], overlaps, cleared, step, rule.recursive)
            step += 1

        solve_prefixes(values, signal, work.factor, work.along, step, support, diagonal, rule)
