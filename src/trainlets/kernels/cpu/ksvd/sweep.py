"""The sweep over the atoms that the whole K-SVD family shares.

Codes come by column: atom j is used by `users[starts[j]:starts[j + 1]]`, with those `values`.
An array with no rows stands for an argument that is not in use.
"""

import numpy as np

from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.ksvd.atom import fit_atom, fit_codes
from trainlets.kernels.cpu.ksvd.lanczos import leading_direction
from trainlets.kernels.cpu.ksvd.rows import inner, normalize

ATOM_ONLY, ONE_ALTERNATION, SINGULAR_PAIR = range(3)
MAX_ALTERNATIONS = 20


@kernel
def subtract_codes(
    signals: np.ndarray,
    atoms: np.ndarray,
    starts: np.ndarray,
    columns: np.ndarray,
    values: np.ndarray,
    residual: np.ndarray,
) -> None:
    """Set `residual` to `signals - codes @ atoms`, for codes given by row."""
    for i in range(len(signals)):
        for k in range(signals.shape[1]):
            residual[i, k] = signals[i, k]
        for entry in range(starts[i], starts[i + 1]):
            j, value = columns[entry], values[entry]
            for k in range(signals.shape[1]):
                residual[i, k] -= value * atoms[j, k]


@kernel
def sweep_atoms(
    atoms: np.ndarray,
    residual: np.ndarray,
    mask: np.ndarray,
    starts: np.ndarray,
    users: np.ndarray,
    values: np.ndarray,
    rule: int,
    ridge: float,
    group_penalty: float,
    tolerance: float,
    spares: np.ndarray,
    offset: np.ndarray,
) -> None:
    """Update each atom in turn by `rule`; `atoms`, `values` and `residual` change in place.

    With `spares`, a row per signal, an unused atom becomes the row of the signal whose
    `residual + offset` is the largest at that moment.
    """
    errors = np.zeros(len(spares))
    stale = np.ones(len(spares), np.bool_)
    for j in range(len(atoms)):
        atom = atoms[j]
        own, codes = users[starts[j] : starts[j + 1]], values[starts[j] : starts[j + 1]]
        if len(own) == 0:
            if len(spares):
                spare = spares[_worst_signal(residual, offset, errors, stale)].copy()
                normalize(spare, atom)
                for k in range(len(atom)):
                    atom[k] = spare[k]
            continue

        exact = rule == SINGULAR_PAIR and len(mask) == 0
        new_atom, new_codes = atom, codes
        # With missing entries the singular pair has no closed form: alternate towards it.
        for _ in range(MAX_ALTERNATIONS if rule == SINGULAR_PAIR and not exact else 1):
            previous = new_atom
            if exact:
                new_atom = leading_direction(residual, own, atom, codes, tolerance)
            else:
                new_atom = fit_atom(residual, mask, own, atom, codes, new_codes, rule != ATOM_ONLY)
            if rule != ATOM_ONLY:
                new_codes = fit_codes(
                    residual, mask, own, atom, codes, new_atom, ridge, group_penalty
                )
            if inner(previous, new_atom) >= 1 - tolerance:
                break

        for i in range(len(own)):
            user, old, new = own[i], codes[i], new_codes[i]
            if len(mask):
                for k in range(len(atom)):
                    residual[user, k] += mask[user, k] * (old * atom[k] - new * new_atom[k])
            else:
                for k in range(len(atom)):
                    residual[user, k] += old * atom[k] - new * new_atom[k]
            codes[i] = new
            if len(stale):
                stale[user] = True
        for k in range(len(atom)):
            atom[k] = new_atom[k]


@helper(allocates=True)
def _worst_signal(
    residual: np.ndarray, offset: np.ndarray, errors: np.ndarray, stale: np.ndarray
) -> int:
    """The signal with the largest error, after bringing the `stale` errors up to date."""
    worst, largest = 0, 0.0
    for i in range(len(errors)):
        if stale[i]:
            errors[i], stale[i] = inner(residual[i], residual[i]), False
            if len(offset):
                errors[i] += 2 * inner(residual[i], offset[i]) + inner(offset[i], offset[i])
        if errors[i] > largest:
            worst, largest = i, errors[i]
    return worst
