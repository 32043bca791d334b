"""What a call asks of the coder."""

from dataclasses import dataclass

import numpy as np

from trainlets.dictionary.resident import Resident
from trainlets.pursuit.methods import Pursuit


@dataclass
class Request:
    """A coder's options, checked against the signals of one call."""

    dictionary: Resident
    pursuit: Pursuit
    # Ascending and distinct.
    counts: list[int]
    # Of the codes.
    dtype: np.dtype
    ridge: float
    # One for each signal.
    max_errors: np.ndarray | None
    min_scores: np.ndarray
    use_gram: bool = False
