"""How a dictionary's atoms are used: the mean and covariance of its examples' codes."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class CodeStatistics:
    """A Gaussian over dense codes, with the covariance Vᵀ·diag(variances)·V + diag(own_variances).

    The codes are over the unit atoms of `Dictionary.for_centred_signals`. They describe examples
    that have lost each channel's mean and were scaled to unit norm, so units do not matter.
    """

    # How many examples were measured.
    n_examples: int
    # (n_atoms,)
    mean: np.ndarray
    # V (rank, n_atoms): codes of orthonormal signals, along which the examples vary most.
    directions: np.ndarray
    # (rank,), descending.
    variances: np.ndarray
    # (n_atoms,): how much more each atom varies, on its own.
    own_variances: np.ndarray
    # The share of the examples' energy that the mean and the directions leave.
    unexplained: float
    # That of the atoms which they describe.
    checksum: int
