"""From a method's name or object, and its options, to a pursuit."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np

from trainlets.pursuit.lasso import Lasso
from trainlets.pursuit.methods import (
    BUILT_IN,
    MatchingPursuit,
    Pursuit,
    ShortlistPursuit,
    SubspacePursuit,
    least_weight,
)

Method = Literal["ormp", "omp", "shortlist", "sp", "lasso"]


def choose_pursuit(method: Method | Pursuit, options: dict[str, Any], posed: set[str]) -> Pursuit:
    """The method with those of its `options` in force that are not None.

    `posed` names what the problem has, of n_nonzero_coefs, max_error, min_score and ridge.
    """
    options = {name: value for name, value in options.items() if value is not None}
    if method == "lasso":
        if refused := (posed | options.keys()) - {"alpha", "positive", "ridge"}:
            raise ValueError(f"method 'lasso' goes by alpha, and takes no {min(refused)}")
        return Lasso(options.get("alpha"), options.get("positive", False))
    if isinstance(method, str) and options.keys() & {"alpha", "positive"}:
        raise ValueError("alpha and positive need method 'lasso'")
    if method in ("omp", "ormp"):
        return MatchingPursuit(method == "ormp", options.get("weights"))
    if method == "shortlist":
        return ShortlistPursuit(weights=options.get("weights"))
    pursuit = SubspacePursuit() if method == "sp" else method
    if not callable(pursuit):
        raise ValueError(
            f"method must be 'ormp', 'omp', 'shortlist', 'sp' or 'lasso', not {method!r}"
        )
    stops_early = posed & {"max_error", "min_score"}
    if isinstance(pursuit, Lasso) and stops_early:
        raise ValueError(f"the lasso goes by alpha, and takes no {min(stops_early)}")
    if isinstance(pursuit, SubspacePursuit) and (
        stops_early or {"ridge", "weights"} & {*posed, *options}
    ):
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
