"""The two halves of one atom's update: the best atom for its codes, and the reverse.

Both act on F = residual[users] + mask[users] * outer(codes, atom) without forming it. The mask
holds zeros and ones in the data's type, and has no rows when every entry is observed.
"""

import numpy as np

from trainlets.kernels.cpu.compiler import helper
from trainlets.kernels.cpu.ksvd.rows import combine_rows, inner, multiply, normalize, project_rows


@helper(allocates=True)
def fit_atom(
    residual: np.ndarray,
    mask: np.ndarray,
    users: np.ndarray,
    atom: np.ndarray,
    codes: np.ndarray,
    new_codes: np.ndarray,
    codes_follow: bool,
) -> np.ndarray:
    """The unit atom d that best fits F with the coefficients x = `new_codes`: dₖ ∝ (Fx)ₖ."""
    new_atom = combine_rows(residual, users, new_codes)
    overlap, energy = inner(codes, new_codes), inner(new_codes, new_codes)
    # Least squares on the observed entries changes the atom's norm, which only new codes can make
    # up for. Otherwise the old atom stands in for what is missing, and the error still falls.
    if len(mask) and codes_follow:
        overlaps = combine_rows(mask, users, multiply(codes, new_codes))
        energies = combine_rows(mask, users, multiply(new_codes, new_codes))
        for k in range(len(atom)):
            pull = new_atom[k] + overlaps[k] * atom[k]
            new_atom[k] = pull / energies[k] if energies[k] > 1e-30 else atom[k]
    else:
        for k in range(len(atom)):
            new_atom[k] = (new_atom[k] + overlap * atom[k]) / energy if energy > 0 else atom[k]
    normalize(new_atom, atom)
    return new_atom


@helper(allocates=True)
def fit_codes(
    residual: np.ndarray,
    mask: np.ndarray,
    users: np.ndarray,
    atom: np.ndarray,
    codes: np.ndarray,
    new_atom: np.ndarray,
    ridge: float,
    group_penalty: float,
) -> np.ndarray:
    """The x that minimises ½‖F − xdᵀ‖² + ½μ₁‖x‖² + μ₂‖x‖ for d = `new_atom`."""
    new_codes = project_rows(residual, users, new_atom)
    if len(mask):
        overlaps = project_rows(mask, users, multiply(atom, new_atom))
        curvatures = project_rows(mask, users, multiply(new_atom, new_atom))
        for i in range(len(users)):
            new_codes[i] += overlaps[i] * codes[i]
            curvatures[i] += ridge
    else:
        overlap = inner(atom, new_atom)
        curvatures = np.zeros(len(users), codes.dtype)
        for i in range(len(users)):
            new_codes[i] += overlap * codes[i]
            curvatures[i] = 1 + ridge

    damping = 0.0
    if group_penalty > 0:
        damping = group_penalty / _shrunken_norm(new_codes, curvatures, group_penalty)
    for i in range(len(users)):
        total = curvatures[i] + damping
        new_codes[i] = new_codes[i] / total if total > 1e-12 else 0.0
    return new_codes


@helper(allocates=True)
def _shrunken_norm(pulls: np.ndarray, curvatures: np.ndarray, penalty: float) -> float:
    """The t = ‖x‖ that solves S(t) = Σ gᵢ²/(aᵢt + μ₂)² = 1, or zero if ‖g‖ ≤ μ₂.

    S^(-1/2) is concave, and linear without a mask, so Newton's method rises to the root.
    """
    norm = 0.0
    for _ in range(100):
        total, slope = 0.0, 0.0
        for i in range(len(pulls)):
            scale = 1 / (curvatures[i] * norm + penalty)
            term = (pulls[i] * scale) ** 2
            total += term
            slope += term * scale * curvatures[i]
        if total <= 1 + 1e-13:
            break
        norm += total * (np.sqrt(total) - 1) / slope
    return norm
