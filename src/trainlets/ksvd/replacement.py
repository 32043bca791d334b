"""Where new atoms come from: a first dictionary, and substitutes for atoms that go unused."""

import numpy as np
from scipy.sparse import csr_array

from trainlets.ksvd.sweep import TrainingSignals, row_energies, unit_atoms

REPLACEMENTS = ("drop", "keep", "random", "worst", "post")
DOMINANT_SHARE = 0.75


def random_atoms(count: int, size: int, random: np.random.RandomState) -> np.ndarray:
    return unit_atoms(random.standard_normal((count, size)))


def atoms_from_signals(
    signals: TrainingSignals, count: int, random: np.random.RandomState
) -> np.ndarray:
    """Distinct signals drawn at random, and then Gaussian atoms if there are too few."""
    values = signals.values
    chosen = _first_distinct(values, random.permutation(len(values)), count)
    extra = random_atoms(count - len(chosen), values.shape[1], random)
    return np.concatenate([_spread_out(unit_atoms(values[chosen])), extra], dtype=values.dtype)


def _spread_out(atoms: np.ndarray) -> np.ndarray:
    """Give a dominant direction, such as patches' brightness, to the first atom alone."""
    common = unit_atoms(atoms.sum(axis=0, keepdims=True))
    overlaps = atoms @ common[0]
    if len(atoms) < 2 or np.mean(overlaps**2) < DOMINANT_SHARE:
        return atoms
    return np.concatenate([common, unit_atoms(atoms[1:] - overlaps[1:, None] * common)])


def replace_unused(
    replacement: str,
    unused: np.ndarray,
    signals: TrainingSignals,
    atoms: np.ndarray,
    codes: csr_array,
    residual: np.ndarray,
    random: np.random.RandomState,
) -> None:
    """Replace the atoms numbered in `unused`, in place, once a sweep is over.

    "worst" depends on the errors at the moment when the sweep meets the atom, so the sweep has
    already done it. The others do not, since no update reads an unused atom.
    """
    if replacement == "drop":
        atoms[unused] = 0
    elif replacement == "random":
        atoms[unused] = random_atoms(len(unused), atoms.shape[1], random)
    elif replacement == "post" and len(unused):
        errors = row_energies(residual)
        order = np.argsort(-errors)[: np.count_nonzero(errors)]
        worst = _first_distinct(signals.values, order, len(unused))
        atoms[unused[: len(worst)]] = unit_atoms(signals.completed(atoms, codes, worst))


def _first_distinct(values: np.ndarray, order: np.ndarray, count: int) -> np.ndarray:
    """The first `count` row numbers in `order`, passing over zero rows and repeated ones."""
    found: dict[bytes, int] = {}
    zero = bytes(values[0].nbytes)
    for row in order:
        if len(found) == count:
            break
        # Adding zero turns -0.0 into 0.0.
        if (key := (values[row] + 0).tobytes()) != zero:
            found.setdefault(key, row)
    return np.fromiter(found.values(), np.intp)
