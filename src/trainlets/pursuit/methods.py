"""The pursuits, as small parts that turn a prepared problem into codes on any device."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np

from trainlets.dictionary.resident import Resident
from trainlets.kernels.checks import checked_codes
from trainlets.kernels.layouts import Codes, GreedyRule, Limits, Problem, Rounds
from trainlets.pursuit.goal import Goal
from trainlets.pursuit.lasso import Lasso
from trainlets.runtime.validation import as_amounts, check_count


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
        device = dictionary.device
        _check_goal(goal, problem)
        rule, exponent = self.rule(dictionary, goal.counts)
        with np.errstate(over="ignore"):
            min_scores = np.ldexp(goal.min_scores, -2 * exponent)
        rule = rule._replace(
            min_energies=device.upload(goal.min_energies), min_scores=device.upload(min_scores)
        )
        return device.omp(problem, rule, self._rounds(goal.counts[-1]))

    def rule(self, dictionary: Resident, counts: list[int]) -> tuple[GreedyRule, int]:
        """The rule less its goals, and the power of two by which its weights were divided."""
        dtype, weights, exponent = dictionary.dtype, np.ones(dictionary.shape[0]), 0
        if self.weights is not None:
            weights = as_amounts(self.weights, "weights", dictionary.shape[0])
            # Only their ratios matter, and scaling by a power of two changes no digit.
            exponent = int(np.frexp(weights.max())[1])
            weights = np.maximum(np.ldexp(weights, -exponent), least_weight(dtype) * (weights > 0))
        limits = Limits.of(dtype)
        if self.precision is not None:
            limits = limits._replace(cancellation=Limits.of(self.precision).noise ** -0.5 * 100)
        squares = dictionary.device.upload((weights**2).astype(dtype))
        rule = GreedyRule(np.array(counts, np.int64), self.recursive, squares, None, None, limits)
        return rule, exponent

    def _rounds(self, count: int) -> Rounds | None:
        return None


@dataclass(frozen=True)
class ShortlistPursuit(MatchingPursuit):
    """Take each step among a short list of promising atoms, and renew the list in rounds.

    That saves work only beside a stored Gram matrix. Without one, every atom is on the list.
    """

    def _rounds(self, count: int) -> Rounds:
        """Rounds go by the support's size alone, so that a shorter code starts a longer one."""
        ends, lengths = [0], []
        while (size := ends[-1]) < count:
            # The residual changes quickly at first, and a list is soon out of date.
            n_steps = max(4, min(size // 2, 16 + size // 8))
            ends.append(size + n_steps)
            lengths.append(64 * -(-2 * n_steps // 64))
        return Rounds(np.array(ends[1:], np.int64), np.array(lengths, np.int64))


@dataclass(frozen=True)
class SubspacePursuit:
    """Double the support, solve, keep the better half, and stop when the residual stops falling.

    Capping the conjugate gradients at `cg_iter` also regularises: exact solves give worse codes.
    """

    max_iter: int = 100
    cg_iter: int = 30

    def __call__(self, dictionary: Resident, problem: Problem, goal: Goal) -> list[Codes]:
        _check_goal(goal, problem)
        given = check_count(self.max_iter, "max_iter", 0), check_count(self.cg_iter, "cg_iter")
        # Kernels count in machine integers.
        caps = [min(cap, 2**30) for cap in given]
        return [dictionary.device.subspace_pursuit(problem, count, *caps) for count in goal.counts]


BUILT_IN = (MatchingPursuit, ShortlistPursuit, SubspacePursuit, Lasso)


def pursue(pursuit: Pursuit, dictionary: Resident, problem: Problem, goal: Goal) -> list[Codes]:
    """Run any pursuit. What a user's own returns is checked, since kernels read it next."""
    found = pursuit(dictionary, problem, goal)
    if type(pursuit) in BUILT_IN:
        return found
    if len(found) != len(goal.counts):
        raise ValueError(f"the pursuit must give a list of codes, one for each of {goal.counts}")
    shape = (len(problem.correlations), dictionary.shape[0])
    return [checked_codes(dictionary.device, codes, shape, dictionary.dtype) for codes in found]


def least_weight(dtype: np.dtype) -> float:
    """The smallest share of the largest weight at which a squared score cannot underflow."""
    return float(np.finfo(dtype).tiny) ** 0.25


def _check_goal(goal: Goal, problem: Problem) -> None:
    """A user's own pursuit may pass on an altered goal."""
    counts = [check_count(count, "a count of non-zeros") for count in goal.counts]
    if not counts or counts != sorted(counts):
        raise ValueError(f"the counts of non-zeros must ascend, unlike {counts}")
    if not np.shape(goal.min_energies) == np.shape(goal.min_scores) == (len(problem.correlations),):
        raise ValueError("the goal needs a least energy and a least score for each signal")
