"""The lasso as a pursuit."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from trainlets.dictionary.norms import reciprocal
from trainlets.dictionary.resident import Resident
from trainlets.kernels.layouts import Codes, Penalty, Problem
from trainlets.pursuit.goal import Goal
from trainlets.runtime.validation import as_amounts

# Beyond the rank, for an atom that is about to push another out, and for rounding.
_SPARE_SLOTS = 8


@dataclass(frozen=True)
class Lasso:
    """Minimise ½‖y − xD‖² + alpha·‖x‖₁ + ½·ridge·‖x‖², with x ≥ 0 if `positive`.

    Choose it for codes that vary smoothly with the signal, or that must not be negative. `alpha`
    alone decides how many atoms a code has.
    """

    alpha: float
    positive: bool = False

    def __post_init__(self) -> None:
        if self.alpha is None:
            raise ValueError("the lasso needs alpha: its penalty, in the units of the signals")
        if np.ndim(self.alpha):
            raise ValueError("alpha must be one number")
        as_amounts(self.alpha, "alpha", 1)
        if not isinstance(self.positive, bool | np.bool_):
            raise ValueError(f"positive must be True or False, not {self.positive!r}")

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
        capacity = n_atoms if scales.ridge else min(n_atoms, n_features + _SPARE_SLOTS)
        codes, settled = device.lasso(problem, penalty, capacity)
        if unsettled := len(settled) - int(settled.sum()):
            warnings.warn(
                f"the lasso did not settle for {unsettled} signals: raise alpha, or use float64",
                RuntimeWarning,
                stacklevel=2,
            )
        return [codes] * len(goal.counts)


def learners_lasso(alpha: float | None, positive: bool, unit: float = 1.0) -> Lasso:
    """For a learner that works on its signals divided by `unit`."""
    given = Lasso(alpha, positive)  # type: ignore[arg-type]
    return replace(given, alpha=given.alpha / unit)


def check_lasso_settings(
    pursuits: Sequence[object], alpha: float | None, positive: bool, count: int | None
) -> None:
    """Refuse a learner's setting that none of its `pursuits` would obey."""
    lassos = [isinstance(each, str) and each == "lasso" for each in pursuits]
    if not any(lassos) and (alpha is not None or positive):
        raise ValueError("alpha and positive need pursuit='lasso'")
    if all(lassos) and count is not None:
        raise ValueError("the lasso goes by alpha, and takes no n_nonzero_coefs")
