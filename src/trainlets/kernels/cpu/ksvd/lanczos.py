"""K-SVD's leading singular vector, by Lanczos steps from the atom that it replaces."""

import numpy as np

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.ksvd.rows import combine_rows, inner, normalize, project_rows

MAX_STEPS = 128


@helper(allocates=True)
def leading_direction(
    residual: np.ndarray, users: np.ndarray, atom: np.ndarray, codes: np.ndarray, tolerance: float
) -> np.ndarray:
    """The leading right singular vector of F = residual[users] + outer(codes, atom)."""
    size = len(atom)
    limit = min(size, len(users) + 1, MAX_STEPS)
    basis = np.zeros((limit, size), atom.dtype)
    diagonal, coupling, weights = np.zeros(limit), np.zeros(limit), np.zeros(limit)
    # The atom may be exactly a lesser singular vector, which Lanczos would never leave.
    for k in range(size):
        basis[0, k] = atom[k] + ((k + 1) ** 2 * 0.6180339887498949 % 1 - 0.5) * 0.03 / size**0.5
    normalize(basis[0], atom)

    steps = 0
    while True:
        vector = basis[steps]
        image, along = project_rows(residual, users, vector), inner(atom, vector)
        for i in range(len(users)):
            image[i] += along * codes[i]
        product, along = combine_rows(residual, users, image), inner(codes, image)
        for k in range(size):
            product[k] += along * atom[k]
        diagonal[steps] = inner(image, image)
        # Twice, since one pass leaves rounding errors as large as a small remainder.
        for _ in range(2):
            for step in range(steps + 1):
                along = inner(product, basis[step])
                for k in range(size):
                    product[k] -= along * basis[step, k]
        remainder = np.sqrt(inner(product, product))
        coupling[steps] = remainder
        steps += 1
        exhausted = steps == limit or remainder <= tolerance * diagonal[0]
        if exhausted or steps % 3 == 0:
            value = _leading_pair(diagonal, coupling, steps, weights)
            if exhausted or remainder * abs(weights[steps - 1]) <= tolerance * value:
                break
        for k in range(size):
            basis[steps, k] = product[k] / remainder

    if not value > 0:
        return atom.copy()
    direction = np.zeros(size, atom.dtype)
    for step in range(steps):
        for k in range(size):
            direction[k] += weights[step] * basis[step, k]
    normalize(direction, atom)
    return direction


@helper(allocates=True)
def _leading_pair(
    diagonal: np.ndarray, coupling: np.ndarray, size: int, vector: np.ndarray
) -> float:
    """Return a tridiagonal matrix T's largest eigenvalue, and put its eigenvector in `vector`.

    Newton's method on det(tI − T) falls to that root from any upper bound, and the pivots of the
    determinant, taken from the last row up, are the ratios of the eigenvector's entries.
    """
    value = 0.0
    for i in range(size):
        value = max(value, diagonal[i] + coupling[i] + (coupling[i - 1] if i else 0.0))
    for _ in range(50 * size):
        pivot, slope = value - diagonal[size - 1], 1.0
        log_slope = slope / pivot
        for i in range(size - 2, -1, -1):
            ratio = coupling[i] / pivot
            vector[i + 1] = ratio
            pivot, slope = value - diagonal[i] - coupling[i] * ratio, 1 + ratio * ratio * slope
            log_slope += slope / pivot
        if not 1 / log_slope > 2e-15 * value:
            break
        value -= (1 - 1e-9) / log_slope
    vector[0], energy = 1.0, 1.0
    for i in range(1, size):
        vector[i] *= vector[i - 1]
        energy += vector[i] ** 2
    for i in range(size):
        vector[i] /= np.sqrt(energy)
    return value
