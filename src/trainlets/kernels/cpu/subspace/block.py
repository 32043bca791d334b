"""The inner products among Subspace Pursuit's candidates, for when no Gram matrix is stored.

Most candidates stay from round to round, so computing the newcomers' products once costs far
less than going through the sparse atoms at every step of conjugate gradients.
"""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.cache import AtomCache, cache_atoms
from trainlets.kernels.cpu.atoms.gram import gram_block
from trainlets.kernels.cpu.atoms.sources import SparseAtoms
from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.subspace.triangle import pack_triangle
from trainlets.kernels.cpu.vectors.simd import count_lanes, lanes_of
from trainlets.kernels.layouts import Array


class Block(NamedTuple):
    cache: AtomCache
    # By the two atoms' entries.
    products: Array
    order: Array
    rows: Array
    lanes: Array

    @classmethod
    def allocate(cls, size: int, n_atoms: int, dtype: Any) -> "Block":
        lanes = np.arange(count_lanes(dtype), dtype=np.int32)
        products, rows = np.empty((size, size), dtype), np.empty((len(lanes), size), dtype)
        return cls(
            AtomCache.allocate(size, n_atoms), products, np.empty(size, np.int32), rows, lanes
        )


@helper
def hold(block: Block, source: SparseAtoms, scratch: Array, chosen: Array) -> None:
    """Make the block hold the products of the `chosen` atoms with each other."""
    cache, order = block.cache, block.order
    cache_atoms(cache, chosen)
    n_held, first_new = 0, len(chosen)
    for atom in chosen:
        if cache.done[cache.of_atom[atom]]:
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
            other = cache.of_atom[order[t]]
            for lane in range(len(new)):
                entry, value = cache.of_atom[new[lane]], block.rows[lane, t]
                block.products[entry, other] = block.products[other, entry] = value
    for entry in range(len(cache.done)):
        cache.done[entry] = cache.wanted[entry]


@helper
def pack_block(triangle: Array, block: Block, chosen: Array) -> None:
    for t in range(len(chosen)):
        block.order[t] = block.cache.of_atom[chosen[t]]
    pack_triangle(triangle, block.products, block.order[: len(chosen)])
