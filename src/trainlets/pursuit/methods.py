"""The pursuits, as small parts that turn a prepared problem into codes on any device."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from trainlets.dictionary.resident import Resident, reciprocal
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, Codes, GreedyRule, Limits, Problem


class Goal(NamedTuple):
    """When to stop, for signals of unit norm."""

    # Ascending numbers of non-zeros, each of which gets a code.
    counts: list[int]
    # Per signal: the residual's energy, and the squared score, at which to stop sooner.
    min_energies: np.ndarray
    min_scores: np.ndarray


class Pursuit(Protocol):
    def __call__(self, dictionary: Resident, problem: Problem, goal: Goal) -> list[Codes]: ...


@dataclass(frozen=True)
class MatchingPursuit:
    """Add the best atom, project, and repeat.

    Textbook OMP takes the atom most correlated with the residual. The order-recursive kind takes
    the one that lowers the residual most, which costs the same and gives a lower error.
    """

    recursive: bool = True
    weights: np.ndarray | None = None
    # The precision of the returned codes, if coarser than that of the arithmetic.
    precision: np.dtype | None = None

    def __call__(self, dictionary: Resident, problem: Problem, goal: Goal) -> list[Codes]:
        device, dtype = dictionary.device, dictionary.dtype
        weights = np.ones(dictionary.shape[0]) if self.weights is None else self.weights**2
        limits = Limits.of(dtype)
        if self.precision is not None:
            limits = limits._replace(cancellation=Limits.of(self.precision).noise ** -0.5 * 100)
        rule = GreedyRule(
            np.array(goal.counts, np.int64),
            self.recursive,
            device.upload(weights.astype(dtype)),
            device.upload(goal.min_energies),
            device.upload(goal.min_scores),
            limits,
        )
        return device.omp(problem, rule)


@dataclass(frozen=True)
class SubspacePursuit:
    """Double the support, solve, keep the better half, and stop when the residual stops falling.

    Capping the conjugate gradients at `cg_iter` also regularises: exact solves give worse codes.
    """

    max_iter: int = 100
    cg_iter: int = 30

    def __call__(self, dictionary: Resident, problem: Problem, goal: Goal) -> list[Codes]:
        run = dictionary.device.subspace_pursuit
        return [run(problem, count, self.max_iter, self.cg_iter) for count in goal.counts]


def pose(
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
        diagonals = diagonals + ridge * reciprocal(xp, dictionary.norms) ** 2 * (diagonals > 0)
    return Problem(source, dictionary.correlate(signals), diagonals, masks)


def visible_share(dtype: np.dtype) -> float:
    return 1e4 * Limits.of(dtype).noise


def gram_pays(device: Device, n_atoms: int, dtype: np.dtype, n_rows_needed: int) -> bool:
    """Whether the whole Gram matrix is quicker than the rows needed, and fits with ease."""
    size = n_atoms**2 * dtype.itemsize
    return 6 * n_rows_needed >= n_atoms and (size < 2**26 or 4 * size < device.free_bytes())
