"""What a pursuit is asked for, beside the problem itself."""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.layouts import Array


class Scales(NamedTuple):
    """What a penalty on the coefficients needs: the norms that were divided out, and the ridge."""

    signals: np.ndarray
    # On the device.
    atoms: Array
    ridge: float


class Goal(NamedTuple):
    """When to stop, for signals of unit norm."""

    # Ascending numbers of non-zeros, each of which gets a code.
    counts: list[int]
    # Per signal: the residual's energy, and the squared score, at which to stop sooner.
    min_energies: np.ndarray
    min_scores: np.ndarray
    scales: Scales | None = None
