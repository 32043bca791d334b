"""Many positive definite systems at once, a row each, on any device."""

from collections.abc import Callable
from types import ModuleType

from trainlets.dictionary.norms import reciprocal
from trainlets.kernels.layouts import Array


def solve_rows(
    xp: ModuleType,
    multiply: Callable[[Array], Array],
    targets: Array,
    tolerance: float,
    max_steps: int,
    diagonal: Array = 1.0,
) -> Array:
    """The rows x with `multiply(x) = targets`, by conjugate gradients from zero.

    `diagonal` is roughly that of each row's matrix, and preconditions it. A row stops once its
    residual has shrunk by `tolerance`, so its result does not depend on the others.
    """

    def dot(first: Array, second: Array) -> Array:
        return xp.einsum("ij,ij->i", first, second)[:, None]

    solution, residual, direction = xp.zeros_like(targets), targets, targets / diagonal
    energy = dot(residual, direction)
    goal = tolerance**2 * energy
    for _ in range(max_steps):
        if not (active := energy > goal).any():
            break
        product = multiply(direction)
        step = active * energy * reciprocal(xp, dot(direction, product))
        solution += step * direction
        residual = residual - step * product
        scaled = residual / diagonal
        previous, energy = energy, dot(residual, scaled)
        direction = scaled + active * energy * reciprocal(xp, previous) * direction
    return solution
