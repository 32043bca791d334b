"""Gradient, momentum and hard thresholding in one pass over each atom."""

import numpy as np

from trainlets.kernels.cpu.atoms.rows import add_rows, add_sparse_row
from trainlets.kernels.cpu.compiler import kernel
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.layouts import Array, Move, Rows


@kernel
def update_atoms(out: Rows, atoms: Rows, memory: Array, move: Move, start: int, stop: int) -> None:
    """Apply `move` to some atoms. The lengths of the rows of `out` say how many entries stay."""
    length = memory.shape[1]
    users = np.empty(len(move.rows), np.int32)
    weights = np.empty(len(move.rows), memory.dtype)
    chosen = np.empty(length, np.int32)
    sizes = np.empty(length, memory.dtype)
    saved = np.empty(length, memory.dtype)
    zero = np.int64(0)
    for atom in range(start, stop):
        n_users = 0
        for signal in range(len(move.rows)):
            users[n_users], weights[n_users] = signal, move.weights[signal, atom]
            n_users += weights[n_users] != 0
        decay = np.float64(move.decay[atom])
        row = memory[atom]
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
                add_sparse_row(row, zero, np.int64(1), atoms, atom, memory.dtype.type(1))
            for t in range(min(n_old, n_new)):
                out.indices[new + t] = atoms.indices[old + t]
                out.values[new + t] = atoms.values[old + t]
            continue
        smallest = np.inf
        for t in range(n_old):
            saved[t] = row[atoms.indices[old + t]]
            if atoms.values[old + t] != 0:
                smallest = min(smallest, abs(atoms.values[old + t]))
        add_sparse_row(row, zero, np.int64(1), atoms, atom, memory.dtype.type(1))
        guess = 0.9 * smallest * min(1.0, n_old / max(n_new, 1)) if smallest < np.inf else 0.0
        for t in range(select_largest(chosen, sizes, row, n_new, guess)):
            out.indices[new + t] = chosen[t]
            out.values[new + t] = row[chosen[t]]
        for t in range(0 if move.absorbs else n_old):
            row[atoms.indices[old + t]] = saved[t]
