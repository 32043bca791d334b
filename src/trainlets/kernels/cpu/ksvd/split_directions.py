"""The direction in which each atom's users are worst served."""

import numpy as np

from trainlets.kernels.cpu.compiler import kernel
from trainlets.kernels.cpu.ksvd.rows import combine_rows, inner, normalize, project_rows

# The directions only seed new atoms, which the next sweeps refine.
POWER_STEPS = 3


@kernel
def measure_strain(
    residual: np.ndarray,
    starts: np.ndarray,
    users: np.ndarray,
    directions: np.ndarray,
    energies: np.ndarray,
) -> None:
    """For each atom, estimate the leading singular pair of its users' rows of `residual`.

    Atom j's users are `users[starts[j]:starts[j + 1]]`. `directions[j]` comes in as a unit start
    and leaves as the right singular vector; `energies[j]` gets the squared singular value.
    """
    for j in range(len(directions)):
        own, direction = users[starts[j] : starts[j + 1]], directions[j]
        for _ in range(POWER_STEPS):
            better = combine_rows(residual, own, project_rows(residual, own, direction))
            normalize(better, direction)
            for k in range(len(direction)):
                direction[k] = better[k]
        along = project_rows(residual, own, direction)
        energies[j] = inner(along, along)
