"""From a method's name or object, and its options, to a pursuit."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from trainlets.pursuit.methods import (
    BUILT_IN,
    MatchingPursuit,
    Pursuit,
    ShortlistPursuit,
    SubspacePursuit,
    least_weight,
)

Method = Literal["ormp", "omp", "shortlist", "sp"]


def choose_pursuit(method: Method | Pursuit, options: dict[str, Any], stops_early: bool) -> Pursuit:
    """The method with those of its `options` in force that are not None.

    `stops_early` says that the problem has a bound on the error or the score, or a ridge.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if method in ("omp", "ormp"):
        return MatchingPursuit(method == "ormp", options.get("weights"))
    if method == "shortlist":
        return ShortlistPursuit(weights=options.get("weights"))
    pursuit = SubspacePursuit() if method == "sp" else method
    if not callable(pursuit):
        raise ValueError(f"method must be 'ormp', 'omp', 'shortlist' or 'sp', not {method!r}")
    if isinstance(pursuit, SubspacePursuit) and (stops_early or "weights" in options):
        raise ValueError(
            "max_error, ridge, weights and min_score need method 'omp', 'ormp' or 'shortlist'"
        )
    kind = type(pursuit)
    for name in options:
        # Never overrule what the object was made with.
        built_in = kind in BUILT_IN and hasattr(kind, name)
        if not built_in or not np.array_equal(getattr(pursuit, name), getattr(kind, name)):
            raise ValueError(f"{name} cannot be given with this {kind.__name__}; set it there")
    return replace(pursuit, **options) if options else pursuit  # type: ignore[type-var]


def needs_float64(pursuit: Pursuit) -> bool:
    """Whether some of its weights are too small beside the largest for float32."""
    if not isinstance(pursuit, MatchingPursuit) or pursuit.weights is None:
        return False
    sizes = np.asarray(pursuit.weights, np.float64)
    least = 2 * least_weight(np.dtype(np.float32)) * sizes.max(initial=0)
    return bool(((sizes > 0) & (sizes < least)).any())
