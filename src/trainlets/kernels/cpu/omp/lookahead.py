"""Guess OMP's next atoms, so that their rows come from one matrix product.

A plain step rereads every earlier direction, and so runs at the speed of memory. Here the same
pursuit is first run on a shortlist of the best-scoring atoms. The rows of the atoms that it picks
are cleared of the earlier directions together, and wait in a pool. The real pursuit still
chooses among all atoms, so a wrong guess costs time and never changes the code.
"""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.cache import AtomCache, cache_atoms, clear_cache
from trainlets.kernels.cpu.atoms.sources import fetch_rows, gram_product
from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.omp.step import SCORE, Greedy, add_direction, read_column
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import aligned_zeros, lanes_of, peek, poke
from trainlets.kernels.cpu.vectors.tiles import (
    GROUP,
    column_offset,
    subtract_product,
    subtract_rows,
)
from trainlets.kernels.layouts import Array

# The entries of `Pool.pace`: the step of the last guess or -1, the first step for the next one,
# and how many new rows it may ask for.
_GUESSED, _RESUME, _LIMIT = range(3)


class Plan(NamedTuple):
    """From which step to look ahead, for how many new rows, on how many atoms."""

    first_step: int
    block: int
    shortlist: int
    # Guesses that serve fewer steps than this cost more than they save.
    least_run: int = 0


class Pool(NamedTuple):
    plan: Plan
    # A row per slot, and a last one to spill into.
    rows: Array
    # The atom in each slot, or -1; the directions that its row is cleared of; whether to keep it.
    atoms: Array
    cleared: Array
    wanted: Array
    trial: Greedy
    shortlist: AtomCache
    chosen: Array
    sizes: Array
    trial_row: Array
    overlaps: Array
    new_atoms: Array
    new_slots: Array
    new_overlaps: Array
    one: Array
    pace: Array

    @classmethod
    def allocate(cls, plan: Plan, depth: int, n_atoms: int, width: int, dtype: Any) -> "Pool":
        listed = min(plan.shortlist, n_atoms)
        trial = Greedy.allocate(depth, listed, dtype)
        return cls(
            plan=plan,
            rows=aligned_zeros((2 * plan.block + 1, width), dtype),
            atoms=np.empty(2 * plan.block, np.int32),
            cleared=np.empty(2 * plan.block, np.int64),
            wanted=np.empty(2 * plan.block, np.bool_),
            trial=trial,
            shortlist=AtomCache.allocate(listed, n_atoms),
            chosen=np.empty(width, np.int32),
            sizes=np.empty(width, dtype),
            trial_row=aligned_zeros(trial.state.shape[1], dtype),
            overlaps=np.empty(depth, dtype),
            new_atoms=np.empty(plan.block, np.int32),
            new_slots=np.empty(plan.block, np.int32),
            new_overlaps=np.zeros((-(-plan.block // GROUP), depth, GROUP), dtype),
            one=np.ones(1, dtype),
            pace=np.empty(3, np.int64),
        )


@helper
def reset_pool(pool: Pool) -> None:
    pool.atoms[:] = -1
    pool.pace[_GUESSED], pool.pace[_RESUME], pool.pace[_LIMIT] = -1, 0, pool.plan.block
    clear_cache(pool.shortlist)


@helper
def is_due(pool: Pool, step: int) -> bool:
    """After a miss, whether to guess again. On coherent atoms it pays to guess less, or pause."""
    pace, plan = pool.pace, pool.plan
    if pace[_GUESSED] >= 0 and plan.least_run:
        run = step - pace[_GUESSED]
        pace[_LIMIT] = min(plan.block, (3 * run // 2 // GROUP + 1) * GROUP)
        pace[_RESUME] = step + (plan.least_run**2 if run < plan.least_run else 0)
    pace[_GUESSED] = step if step >= pace[_RESUME] else -1
    return step >= pace[_RESUME]


@helper
def find_slot(pool: Pool, atom: int) -> int:
    for slot in range(len(pool.atoms)):
        if pool.atoms[slot] == atom:
            return slot
    return -1


@helper
def refill(
    pool: Pool,
    greedy: Greedy,
    source: Any,
    mask: Array,
    scratch: Array,
    atom: int,
    step: int,
    recursive: bool,
) -> None:
    """Pool the rows of `atom`, which is the best now, and of those likely to follow it."""
    n_new = _guess(pool, greedy, source, mask, scratch, atom, step, recursive)
    filled = 0
    for slot in range(len(pool.atoms)):
        if pool.wanted[slot]:
            first = pool.cleared[slot]
            read_column(pool.overlaps, greedy.directions, np.int64(pool.atoms[slot]), first, step)
            subtract_rows(pool.rows[slot], greedy.directions, pool.overlaps, first, step)
        elif filled < n_new:
            pool.atoms[slot], pool.new_slots[filled] = pool.new_atoms[filled], slot
            filled += 1
        else:
            pool.atoms[slot] = -1
        pool.cleared[slot] = step
    slots = pool.new_slots[:n_new]
    fetch_rows(source, mask, scratch, pool.new_atoms[:n_new], pool.rows, slots)
    subtract_product(pool.rows, slots, greedy.directions, pool.new_overlaps, step)


@helper
def _guess(
    pool: Pool,
    greedy: Greedy,
    source: Any,
    mask: Array,
    scratch: Array,
    atom: int,
    step: int,
    recursive: bool,
) -> int:
    """List the new atoms and their overlaps, mark the pooled ones to keep, and count the new."""
    trial, shortlist = pool.trial, pool.shortlist.atoms
    _renew_shortlist(pool, greedy, atom, step)
    pool.wanted[:] = False
    n_new = n_kept = 0
    # The trial would break a tie its own way, and then fetch every row but the one needed.
    place = np.int64(pool.shortlist.of_atom[atom])
    for trial_step in range(step, trial.directions.shape[1]):
        if place < 0 or not trial.state[SCORE, place] > 0:
            break
        read_column(pool.overlaps, trial.directions, place, np.int64(0), trial_step)
        slot = find_slot(pool, np.int64(shortlist[place]))
        if slot >= 0:
            pool.wanted[slot] = True
            n_kept += 1
        else:
            pool.new_atoms[n_new] = shortlist[place]
            for t in range(step):
                pool.new_overlaps[n_new // GROUP, t, n_new % GROUP] = pool.overlaps[t]
            n_new += 1
        if n_new == pool.pace[_LIMIT] or n_kept == pool.plan.block:
            break
        chosen = shortlist[place : place + 1]
        gram_product(source, mask, scratch, chosen, pool.one, shortlist, pool.trial_row)
        place = add_direction(
            trial, place, pool.trial_row, pool.overlaps, np.int64(0), trial_step, recursive
        )
    return n_new


@helper
def _renew_shortlist(pool: Pool, greedy: Greedy, best: int, step: int) -> None:
    """Bring the best-scoring atoms into the trial. One that is already there keeps its column."""
    cache, trial, scores = pool.shortlist, pool.trial, greedy.state[SCORE]
    size = select_largest(pool.chosen, pool.sizes, scores, len(cache.atoms), scores[best] / 8)
    cache_atoms(cache, pool.chosen[:size])
    stride = 4 * lanes_of(scores)
    for entry in range(len(cache.atoms)):
        atom = np.int64(cache.atoms[entry])
        for quantity in range(SCORE + 1):
            trial.state[quantity, entry] = greedy.state[quantity, atom]
        at, out_at = column_offset(greedy.directions, atom), column_offset(trial.directions, entry)
        for t in range(cache.done[entry] * stride, step * stride, stride):
            poke(trial.directions, out_at + t, peek(greedy.directions, at + t))
        cache.done[entry] = step
