"""A fixed number of entries for a changing set of atoms, so that work done for one is kept."""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.layouts import Array


class AtomCache(NamedTuple):
    # The atom in each entry, and each atom's entry or -1.
    atoms: Array
    of_atom: Array
    # How much work is done for each entry. It is zero for a newcomer.
    done: Array
    # Whether the entry's atom was among the last to be asked for.
    wanted: Array

    @classmethod
    def allocate(cls, n_entries: int, n_atoms: int) -> "AtomCache":
        size = min(n_entries, n_atoms)
        atoms, of_atom = np.empty(size, np.int32), np.empty(n_atoms, np.int32)
        return cls(atoms, of_atom, np.empty(size, np.int64), np.empty(size, np.bool_))


@helper
def clear_cache(cache: AtomCache) -> None:
    """Forget the last signal, so that no rounding depends on which thread codes which."""
    cache.of_atom[:] = -1
    for entry in range(len(cache.atoms)):
        cache.atoms[entry], cache.of_atom[entry], cache.done[entry] = entry, entry, 0


@helper
def cache_atoms(cache: AtomCache, chosen: Array) -> None:
    """Give each of the `chosen` atoms an entry. Any other stays until its entry is needed."""
    cache.wanted[:] = False
    for atom in chosen:
        if cache.of_atom[atom] >= 0:
            cache.wanted[cache.of_atom[atom]] = True
    entry = 0
    for atom in chosen:
        if cache.of_atom[atom] < 0:
            while cache.wanted[entry]:
                entry += 1
            cache.of_atom[cache.atoms[entry]] = -1
            cache.atoms[entry], cache.of_atom[atom] = atom, entry
            cache.done[entry], cache.wanted[entry] = 0, True
