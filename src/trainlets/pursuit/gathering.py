"""Measuring the mean and covariance of examples' dense codes, without coding each example.

A ridge code is linear in the example's correlations with the atoms. So only the correlations are
taken from each example, and only their mean and principal directions are coded.
"""

from collections.abc import Callable
from copy import copy

import numpy as np
import scipy.linalg

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.channels import Channels
from trainlets.dictionary.conversion import DictionaryLike, as_dictionary
from trainlets.dictionary.norms import unit_rows
from trainlets.dictionary.resident import Resident
from trainlets.dictionary.statistics import CodeStatistics
from trainlets.kernels.device import Device, get_device
from trainlets.kernels.layouts import Array
from trainlets.pursuit.conjugate_gradients import solve_rows
from trainlets.pursuit.problem import gram_pays
from trainlets.runtime.sampling import evenly_spaced
from trainlets.runtime.threads import serial_blas
from trainlets.runtime.types import Data, DeviceName
from trainlets.runtime.validation import (
    as_array,
    check_no_fill_value,
    check_rows,
    split_mask,
    working_dtype,
)

# From indices to flat examples, and their masks if any.
Reader = Callable[[np.ndarray], tuple[np.ndarray, np.ndarray | None]]

# With fewer examples, the statistics fill a hole no better than none.
MIN_EXAMPLES = 32
MAX_EXAMPLES = 8192
MAX_RANK = 256
# On the codes of unit atoms, which may be all but dependent.
RIDGE = 0.02
_CODING_STEPS, _ROUGH_STEPS, _COMPLETION_STEPS = 20, 4, 8
_PROBES = 64
# Of all the correlations that are held, and of the examples that are read at a time.
_HELD_ELEMENTS, _BLOCK_ELEMENTS = 2**25, 2**19


def gather_statistics(
    dictionary: DictionaryLike,
    X: Data,
    *,
    n_jobs: int | None = None,
    device: DeviceName | Device = "cpu",
) -> Dictionary:
    """The same atoms, with the statistics of their use on `X`, which `inpaint` draws on.

    A learner's `fit` does this by itself. Call it after `partial_fit` or an edit of the atoms,
    and for atoms from elsewhere.

    Parameters
    ----------
    dictionary : array of atoms, SparseDictionary, DenseDictionary, or fitted model
        It is left as it is, and shares its atoms with the result.
    X : array, memory map or face store of shape (n, n_features), or shaped as the atoms
        At least 32 examples, of which at most 8,192 are read. A masked array hides its own values.
    n_jobs, device
        As in `sparse_encode`.

    Returns
    -------
    SparseDictionary or DenseDictionary
    """
    result, examples = copy(as_dictionary(dictionary)), as_array(X, "X")
    check_rows(tuple(examples.shape), "X", result.shape[1], result.atom_shape)
    working_dtype(examples.dtype, "X")

    def read(indices: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
        rows, masks = split_mask(np.asanyarray(examples[indices]).reshape(len(indices), -1))
        check_no_fill_value(rows if masks is None else rows[masks], "X")
        return rows, masks

    chosen = evenly_spaced(examples.shape[0], sample_size(result))
    result.statistics = measure_statistics(result, read, chosen, get_device(device, n_jobs))
    if result.statistics is None:
        raise ValueError(f"X must hold at least {MIN_EXAMPLES} examples that are not constant")
    return result


def sample_size(dictionary: Dictionary, n_coded: float = np.inf) -> int:
    """How many examples to measure, after training that coded `n_coded`, repeats included.

    Measuring one costs about a tenth of training on it, so a third of them take a few percent.
    """
    affordable = max(_HELD_ELEMENTS // dictionary.shape[0], 4 * MAX_RANK)
    enough = 32 * min(dictionary.shape)
    return int(min(n_coded / 3, affordable, enough, MAX_EXAMPLES))


def measure_statistics(
    dictionary: Dictionary, read: Reader, chosen: np.ndarray, device: Device, use_gram: bool = True
) -> CodeStatistics | None:
    """Those of the `chosen` examples, or None if too few of them vary."""
    if len(chosen) < MIN_EXAMPLES:
        return None
    with serial_blas():
        atoms = dictionary.for_centred_signals().on(device, dictionary.dtype)
        correlations = _correlations(atoms, dictionary.channels, read, chosen)
        if (count := len(correlations)) < MIN_EXAMPLES:
            return None
        # Directions that few examples agree on would be noise, and leave nothing to the atoms.
        rank = min(MAX_RANK, count // 4, *atoms.shape)
        pays = gram_pays(device, atoms.shape[0], atoms.dtype, rank * _CODING_STEPS)
        gram = _Gram(atoms, use_gram and pays)
        codes = gram.code(_summarise(gram, correlations, rank), _CODING_STEPS)
        shared, leftovers = codes[: 1 + rank], device.download(codes[1 + rank :])
        # The inner products of the signals that these codes give.
        products = device.download(device.matmul(shared, gram.multiply(shared).T))
        mean, factors = np.split(device.download(shared), [1])
        variances, rotation = scipy.linalg.eigh(products[1:, 1:])
        kept = np.flatnonzero(variances > 1e-6 * products.trace())[::-1]
        return CodeStatistics(
            n_examples=count,
            mean=mean[0].copy(),
            directions=(rotation[:, kept] / variances[kept] ** 0.5).T @ factors,
            variances=variances[kept],
            own_variances=np.mean(leftovers**2, axis=0),
            unexplained=max(0.0, 1 - float(products.trace())),
            checksum=dictionary.checksum(),
        )


class _Gram:
    """Products with the Gram matrix, which is held or not."""

    def __init__(self, atoms: Resident, held: bool) -> None:
        self.atoms, self._held = atoms, held

    def multiply(self, codes: Array) -> Array:
        atoms = self.atoms
        if self._held:
            return atoms.device.matmul(codes, atoms.gram)
        blocks = _blocks(len(codes), atoms)
        return atoms.device.xp.vstack([atoms.correlate(atoms.synthesize(codes[b])) for b in blocks])

    def code(self, correlations: Array, steps: int) -> Array:
        """The ridge codes of the signals that have these correlations."""
        xp = self.atoms.device.xp
        return solve_rows(xp, lambda x: self.multiply(x) + RIDGE * x, correlations, 1e-3, steps)


def _correlations(atoms: Resident, channels: Channels, read: Reader, chosen: np.ndarray) -> Array:
    """A row for each example that is not constant, once it is centred and of unit norm."""
    device, count = atoms.device, 0
    rounding = 4 * np.finfo(atoms.dtype).eps * atoms.shape[1] ** 0.5
    found = device.zeros((len(chosen), atoms.shape[0]), atoms.dtype)
    for block in _blocks(len(chosen), atoms):
        rows, masks = read(chosen[block])
        # `unit_rows` names what is not finite.
        with np.errstate(over="ignore", invalid="ignore"):
            centred, means = channels.centre(rows.astype(atoms.dtype, copy=False), masks)
        unit, norms = unit_rows(device, device.upload(centred), "X")
        if masks is not None:
            unit, _ = unit_rows(device, _complete(atoms, unit, device.upload(masks)), "X")
        varied = atoms.correlate(unit)[device.upload(norms > rounding * abs(means).max(axis=1))]
        found[count : count + len(varied)] = varied
        count += len(varied)
    return found[:count]


def _complete(atoms: Resident, rows: Array, masks: Array) -> Array:
    """Fill what `masks` hides by a rough ridge fit. Zeros there would pass for fine detail."""

    def multiply(codes: Array) -> Array:
        return atoms.correlate(atoms.synthesize(codes) * masks) + RIDGE * codes

    codes = solve_rows(atoms.device.xp, multiply, atoms.correlate(rows), 1e-2, _COMPLETION_STEPS)
    return rows + atoms.synthesize(codes) * ~masks


def _summarise(gram: _Gram, correlations: Array, rank: int) -> Array:
    """The rows' mean, `rank` principal factors, and random sums of what those leave.

    The factors come from one round of subspace iteration. Coding in between makes it go by the
    signals' energy, where correlations would favour whatever many atoms have in common.
    `correlations` is overwritten.
    """
    device, count = gram.atoms.device, len(correlations)
    # Fixed, and apart from a learner's own generator.
    random = np.random.default_rng(0)

    def signs(*shape: int) -> np.ndarray:
        return random.choice(np.array([-1, 1], gram.atoms.dtype), shape)

    def orthonormal_mixtures(codes: Array) -> np.ndarray:
        mixtures = device.download(device.matmul(correlations, codes.T))
        return scipy.linalg.qr(mixtures, mode="economic", check_finite=False)[0].T

    def mix(mixtures: np.ndarray) -> Array:
        return device.matmul(device.upload(mixtures), correlations) / count**0.5

    mean = correlations.mean(0)[None]
    correlations -= mean
    rough = mix(orthonormal_mixtures(device.upload(signs(rank, gram.atoms.shape[0]))))
    principal = orthonormal_mixtures(gram.code(rough, _ROUGH_STEPS))
    others = signs(min(rank, _PROBES), count)
    others -= others @ principal.T @ principal
    return device.xp.vstack([mean, mix(principal), mix(others)])


def _blocks(total: int, atoms: Resident) -> list[slice]:
    size = max(16, _BLOCK_ELEMENTS // max(atoms.shape))
    return [slice(start, start + size) for start in range(0, total, size)]
