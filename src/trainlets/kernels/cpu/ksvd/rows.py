"""Products with the rows of a matrix that belong to one atom's users."""

import numpy as np

from trainlets.kernels.cpu.compiler import helper


@helper(allocates=True)
def combine_rows(matrix: np.ndarray, users: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`weights @ matrix[users]`."""
    total = np.zeros(matrix.shape[1], matrix.dtype)
    whole = len(users) // 4 * 4
    # Four rows at a time, because storing the running total costs more than adding to it.
    for i in range(0, whole, 4):
        a, b, c, d = users[i], users[i + 1], users[i + 2], users[i + 3]
        wa, wb, wc, wd = weights[i], weights[i + 1], weights[i + 2], weights[i + 3]
        for k in range(len(total)):
            total[k] += (
                wa * matrix[a, k] + wb * matrix[b, k] + wc * matrix[c, k] + wd * matrix[d, k]
            )
    for i in range(whole, len(users)):
        a, wa = users[i], weights[i]
        for k in range(len(total)):
            total[k] += wa * matrix[a, k]
    return total


@helper(allocates=True)
def project_rows(matrix: np.ndarray, users: np.ndarray, vector: np.ndarray) -> np.ndarray:
    """`matrix[users] @ vector`."""
    products = np.zeros(len(users), matrix.dtype)
    for i in range(len(users)):
        user, total = users[i], products[i]
        for k in range(len(vector)):
            total += matrix[user, k] * vector[k]
        products[i] = total
    return products


@helper(allocates=True)
def inner(left: np.ndarray, right: np.ndarray) -> float:
    """The inner product, summed in double precision."""
    total = 0.0
    for k in range(len(left)):
        total += np.float64(left[k]) * right[k]
    return total


@helper(allocates=True)
def multiply(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """`left * right`, which Numba takes much longer to compile."""
    product = np.zeros(len(left), left.dtype)
    for k in range(len(left)):
        product[k] = left[k] * right[k]
    return product


@helper(allocates=True)
def normalize(vector: np.ndarray, fallback: np.ndarray) -> None:
    """Scale to unit norm in place. A zero vector becomes `fallback`."""
    norm = np.sqrt(inner(vector, vector))
    for k in range(len(vector)):
        vector[k] = vector[k] / norm if norm > 0 else fallback[k]
