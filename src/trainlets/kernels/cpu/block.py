"""The inner products among Subspace Pursuit's candidates, for when no Gram matrix is stored.

Most candidates stay from round to round, so computing the newcomers' products once costs far
less than going through the sparse atoms at every step of conjugate gradients.
"""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import tight
from trainlets.kernels.cpu.gram import gram_block
from trainlets.kernels.cpu.seats import Seats, take_seats
from trainlets.kernels.cpu.simd import count_lanes, lanes_of
from trainlets.kernels.cpu.sources import SparseAtoms
from trainlets.kernels.cpu.triangle import pack_triangle
from trainlets.kernels.layouts import Array


class Block(NamedTuple):
    seats: Seats
    # By seat and seat.
    products: Array
    order: Array
    rows: Array
    lanes: Array

    @classmethod
    def allocate(cls, size: int, n_atoms: int, dtype: Any) -> "Block":
        lanes = np.arange(count_lanes(dtype), dtype=np.int32)
        products, rows = np.empty((size, size), dtype), np.empty((len(lanes), size), dtype)
        return cls(Seats.allocate(size, n_atoms), products, np.empty(size, np.int32), rows, lanes)


@tight
def hold(block: Block, source: SparseAtoms, scratch: Array, chosen: Array) -> None:
    """Make the block hold the products of the `chosen` atoms with each other."""
    seats, order = block.seats, block.order
    take_seats(seats, chosen)
    n_held, first_new = 0, len(chosen)
    for atom in chosen:
        if seats.done[seats.of_atom[atom]]:
            order[n_held] = atom
            n_held += 1
        else:
            first_new -= 1
            order[first_new] = atom
    for start in range(first_new, len(chosen), lanes_of(scratch)):
        stop = min(start + lanes_of(scratch), len(chosen))
        new, lanes = order[start:stop], block.lanes[: stop - start]
        gram_block(block.rows, lanes, new, order[:stop], source.atoms, source.basis_gram, scratch)
        for t in range(stop):
            other = seats.of_atom[order[t]]
            for lane in range(len(new)):
                seat, value = seats.of_atom[new[lane]], block.rows[lane, t]
                block.products[seat, other] = block.products[other, seat] = value
    for seat in range(len(seats.done)):
        seats.done[seat] = seats.wanted[seat]


@tight
def pack_block(triangle: Array, block: Block, chosen: Array) -> None:
    for t in range(len(chosen)):
        block.order[t] = block.seats.of_atom[chosen[t]]
    pack_triangle(triangle, block.products, block.order[: len(chosen)])
