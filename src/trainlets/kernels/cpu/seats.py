"""A fixed number of seats for a changing set of atoms, so that work done for one is kept."""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import tight
from trainlets.kernels.layouts import Array


class Seats(NamedTuple):
    # The atom in each seat, and each atom's seat or -1.
    atoms: Array
    of_atom: Array
    # How much work is done for each seat. It is zero for a newcomer.
    done: Array
    # Whether the seat's atom was among the last to be seated.
    wanted: Array

    @classmethod
    def allocate(cls, n_seats: int, n_atoms: int) -> "Seats":
        size = min(n_seats, n_atoms)
        atoms, of_atom = np.empty(size, np.int32), np.empty(n_atoms, np.int32)
        return cls(atoms, of_atom, np.empty(size, np.int64), np.empty(size, np.bool_))


@tight
def reset_seats(seats: Seats) -> None:
    """Forget the last signal, so that no rounding depends on which thread codes which."""
    seats.of_atom[:] = -1
    for seat in range(len(seats.atoms)):
        seats.atoms[seat], seats.of_atom[seat], seats.done[seat] = seat, seat, 0


@tight
def take_seats(seats: Seats, chosen: Array) -> None:
    """Seat the `chosen` atoms. Any other stays until its seat is needed."""
    seats.wanted[:] = False
    for atom in chosen:
        if seats.of_atom[atom] >= 0:
            seats.wanted[seats.of_atom[atom]] = True
    seat = 0
    for atom in chosen:
        if seats.of_atom[atom] < 0:
            while seats.wanted[seat]:
                seat += 1
            seats.of_atom[seats.atoms[seat]] = -1
            seats.atoms[seat], seats.of_atom[atom] = atom, seat
            seats.done[seat], seats.wanted[seat] = 0, True
