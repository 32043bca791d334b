"""Gradient, momentum and hard thresholding in one pass over each atom."""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.rows import add_rows, add_sparse_row
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    count_lanes,
    lane_max,
    lanes_of,
    larger,
    load,
    magnitude,
    peek,
    poke,
    splat,
)
from trainlets.kernels.layouts import TOP_LEVEL, Array, CoarseMemory, Move, Rows


class Workspace(NamedTuple):
    users: Array
    weights: Array
    chosen: Array
    sizes: Array
    saved: Array
    # An atom's memory, with zeros up to a whole vector.
    padded: Array

    @classmethod
    def allocate(cls, move: Move) -> "Workspace":
        (n_signals, length), dtype = move.rows.shape, move.rows.dtype
        return cls(
            users=np.empty(n_signals, np.int32),
            weights=np.empty(n_signals, dtype),
            chosen=np.empty(length, np.int32),
            sizes=np.empty(length, dtype),
            saved=np.empty(length, dtype),
            padded=aligned_zeros(length + count_lanes(dtype), dtype),
        )


@kernel
def update_atoms(
    out: Rows, atoms: Rows, memory: Array, move: Move, work: Workspace, start: int, stop: int
) -> None:
    """Apply `move` to some atoms. The lengths of the rows of `out` say how many entries stay."""
    for atom in range(start, stop):
        _update_atom(out, atoms, atom, memory[atom], move, work)


@kernel
def update_coarsely(
    out: Rows, atoms: Rows, memory: CoarseMemory, move: Move, work: Workspace, start: int, stop: int
) -> None:
    """As `update_atoms`, for a move that absorbs."""
    row = work.padded[: memory.levels.shape[1]]
    for atom in range(start, stop):
        levels, unit = memory.levels[atom], memory.units[atom]
        for t in range(len(row)):
            poke(row, t, row.dtype.type(peek(levels, t)) * unit)
        _update_atom(out, atoms, atom, row, move, work)
        for t in range(out.indptr[atom], out.indptr[atom + 1]):
            if out.values[t] != 0:
                row[out.indices[t]] = 0
        peaks = splat(row, np.finfo(row.dtype).tiny * TOP_LEVEL)
        for at in range(0, len(row), lanes_of(row)):
            peaks = larger(magnitude(load(row, at)), peaks)
        memory.units[atom] = lane_max(peaks) / TOP_LEVEL
        scale = row.dtype.type(1 / memory.units[atom])
        for t in range(len(row)):
            poke(levels, t, np.int32(np.rint(peek(row, t) * scale)))


@helper
def _update_atom(
    out: Rows, atoms: Rows, atom: int, row: Array, move: Move, work: Workspace
) -> None:
    users, weights, chosen, sizes, saved, _ = work
    length, zero, n_users = len(row), np.int64(0), 0
    for signal in range(len(move.rows)):
        users[n_users], weights[n_users] = signal, move.weights[signal, atom]
        n_users += weights[n_users] != 0
    decay = np.float64(move.decay[atom])
    old, n_old = atoms.indptr[atom], atoms.indptr[atom + 1] - atoms.indptr[atom]
    new, n_new = out.indptr[atom], out.indptr[atom + 1] - out.indptr[atom]
    for t in range(n_old if move.absorbs else 0):
        if atoms.values[old + t] != 0:
            row[atoms.indices[old + t]] = 0
    # A few rows at a time, because the prefetcher follows only so many streams.
    for first in range(0, max(n_users, int(decay != 1)), 16):
        last = min(first + 16, n_users)
        add_rows(row, zero, decay, move.rows, zero, length, length, users, weights, first, last)
        decay = np.float64(1)

    if not move.moved[atom]:
        if move.absorbs:
            add_sparse_row(row, zero, np.int64(1), atoms, atom, row.dtype.type(1))
        for t in range(min(n_old, n_new)):
            out.indices[new + t] = atoms.indices[old + t]
            out.values[new + t] = atoms.values[old + t]
        return
    smallest = np.inf
    for t in range(n_old):
        saved[t] = row[atoms.indices[old + t]]
        if atoms.values[old + t] != 0:
            smallest = min(smallest, abs(atoms.values[old + t]))
    add_sparse_row(row, zero, np.int64(1), atoms, atom, row.dtype.type(1))
    guess = 0.9 * smallest * min(1.0, n_old / max(n_new, 1)) if smallest < np.inf else 0.0
    for t in range(select_largest(chosen, sizes, row, n_new, guess)):
        out.indices[new + t] = chosen[t]
        out.values[new + t] = row[chosen[t]]
    for t in range(0 if move.absorbs else n_old):
        row[atoms.indices[old + t]] = saved[t]
