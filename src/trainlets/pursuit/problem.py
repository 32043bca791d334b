"""From a dictionary and unit signals to the inner products that a pursuit works on."""

import numpy as np

from trainlets.dictionary.norms import reciprocal, unit_rows
from trainlets.dictionary.resident import Resident, ResidentDense
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, Limits, Problem


def make_problem(
    dictionary: Resident,
    signals: Array,
    use_gram: bool,
    masks: Array | None = None,
    ridge: float = 0.0,
) -> Problem:
    """The problem for unit signals, which are zero wherever `masks` hides them."""
    device, xp = dictionary.device, dictionary.device.xp
    if masks is None:
        source = device.gram_source(dictionary.gram) if use_gram else dictionary.source
        diagonals = xp.sign(dictionary.norms)[None]
    else:
        dense = dictionary.dense
        source = dense.source
        diagonals = device.matmul(masks * xp.ones_like(signals), dense.squares.T)
        # What is left of an atom that the mask all but hides is rounding noise.
        diagonals = diagonals * (diagonals > visible_share(dictionary.dtype))
    if ridge:
        diagonals = diagonals + ridge_on_atoms(dictionary, ridge) * (diagonals > 0)
    return Problem(source, dictionary.correlate(signals), diagonals, masks)


def ridge_on_atoms(dictionary: Resident, ridge: float) -> Array:
    """What a ridge on the coefficients of the atoms as given adds to each unit atom's square."""
    return (ridge**0.5 * reciprocal(dictionary.device.xp, dictionary.norms)) ** 2


def restrict(dictionary: Resident, observed: np.ndarray) -> ResidentDense:
    """The dictionary on the features that every signal observes: a problem with no mask."""
    device, dtype = dictionary.device, dictionary.dtype
    visible = device.columns(dictionary.dense.atoms, np.flatnonzero(observed))
    unit, norms = unit_rows(device, visible, "dictionary")
    seen = norms**2 > visible_share(dtype)
    unit[device.upload(~seen)] = 0
    return ResidentDense(
        device, unit, dictionary.norms * device.upload((norms * seen).astype(dtype))
    )


def visible_share(dtype: np.dtype) -> float:
    return 1e4 * Limits.of(dtype).noise


def gram_pays(
    device: Device, n_atoms: int, dtype: np.dtype, n_rows_needed: int, held: bool = False
) -> bool:
    """Whether the whole Gram matrix is quicker than the rows needed, and fits with ease."""
    size = n_atoms**2 * dtype.itemsize
    return 6 * n_rows_needed >= n_atoms and (held or size < 2**26 or 4 * size < device.free_bytes())


def shortlist_pays(n_atoms: int, count: int) -> bool:
    """Whether a shortlist is clearly quicker than exact OMP, on the CPU with the Gram matrix."""
    return n_atoms >= 1000 and count >= 100
