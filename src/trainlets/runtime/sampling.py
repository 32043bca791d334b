"""Choosing a few items that stand for many."""

import numpy as np


def evenly_spaced(total: int, count: int) -> np.ndarray:
    """At most `count` distinct indices, from 0 to `total` - 1."""
    return np.linspace(0, total - 1, min(count, total)).astype(np.intp)
