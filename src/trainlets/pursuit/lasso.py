"""The lasso as a pursuit."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from trainlets.dictionary.norms import reciprocal
from trainlets.dictionary.resident import Resident
from trainlets.kernels.layouts import Codes, Penalty, Problem
from trainlets.pursuit.goal import Goal
from trainlets.runtime.validation import as_amounts

# Beyond the rank, for an atom that is about to push another out, and for rounding.
_SPARE_SLOTS = 8
# The memory goes by their square, so a block gets more only if one of its codes fills these.
_FIRST_SLOTS = 2048


@dataclass(frozen=True)
class Lasso:
    """Minimise ½‖y − xD‖² + alpha·‖x‖₁ + ½·ridge·‖x‖², with x ≥ 0 if `positive`.

    Choose it for codes that vary smoothly with the signal, or that must not be negative. `alpha`
    alone decides how many atoms a code has.
    """

    # Only a learner's or a coder's missing setting is None, which is refused.
    alpha: Any
    positive: bool = False

    def __post_init__(self) -> None:
        if self.alpha is None:
            raise ValueError("the lasso needs alpha: its penalty, in the units of the signals")
        if np.ndim(self.alpha):
            raise ValueError("alpha must be one number")
        as_amounts(self.alpha, "alpha", 1)
        if not isinstance(self.positive, bool | np.bool_):
            raise ValueError(f"positive must be True or False, not {self.positive!r}")

    def in_units_of(self, unit: float) -> Self:
        """The same problem, for signals that were divided by `unit`."""
        return replace(self, alpha=self.alpha / unit)

    def __call__(self, dictionary: Resident, problem: Problem, goal: Goal) -> list[Codes]:
        device, (n_atoms, n_features), scales = dictionary.device, dictionary.shape, goal.scales
        shapes = scales and (np.shape(scales.signals), tuple(scales.atoms.shape))
        if scales is None or shapes != ((len(problem.correlations),), (n_atoms,)):
            raise ValueError("the lasso needs the goal's scales, for each signal and each atom")
        weights = reciprocal(np, device.download(scales.atoms).astype(np.float64))
        ridges = scales.ridge * weights**2 if scales.ridge else np.zeros(n_atoms)
        levels = float(self.alpha) * reciprocal(np, scales.signals)
        penalty = Penalty(
            device.upload(levels),
            device.upload(weights),
            device.upload(ridges),
            bool(self.positive),
        )
        most = n_atoms if scales.ridge else min(n_atoms, n_features + _SPARE_SLOTS)
        capacity = min(most, _FIRST_SLOTS)
        codes, settled = device.lasso(problem, penalty, capacity)
        while capacity < most and ((codes.values != 0).sum(1) == capacity).any():
            capacity = min(most, 4 * capacity)
            codes, settled = device.lasso(problem, penalty, capacity)
        if unsettled := len(settled) - int(settled.sum()):
            warnings.warn(
                f"the lasso did not settle for {unsettled} signals: raise alpha, or use float64",
                RuntimeWarning,
                stacklevel=2,
            )
        return [codes] * len(goal.counts)


def is_positive(pursuit: object) -> bool:
    return isinstance(pursuit, Lasso) and pursuit.positive


def warn_of_empty_codes() -> None:
    warnings.warn("alpha left every code empty, so nothing was learned: lower it", stacklevel=3)


def check_lasso_settings(
    pursuits: Sequence[object], alpha: float | None, positive: bool, count: int | None
) -> None:
    """Refuse a learner's setting that none of its `pursuits` would obey."""
    named = [isinstance(each, str) and each == "lasso" for each in pursuits]
    lassos = [name or isinstance(each, Lasso) for name, each in zip(named, pursuits, strict=True)]
    if not any(named) and (alpha is not None or positive):
        raise ValueError("alpha and positive need pursuit='lasso'")
    if all(lassos) and count is not None:
        raise ValueError("the lasso goes by alpha, and takes no n_nonzero_coefs")
