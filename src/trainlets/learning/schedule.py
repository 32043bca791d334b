"""Which examples each step of a run sees, and what happens between steps."""

from dataclasses import dataclass
from functools import lru_cache
from math import ceil

import numpy as np


@dataclass(frozen=True)
class Schedule:
    n_examples: int
    batch_size: int
    n_sweeps: float
    clearings_per_sweep: int
    tests_per_sweep: int
    seed: int

    @property
    def steps_per_sweep(self) -> int:
        return ceil(self.n_examples / self.batch_size)

    @property
    def n_steps(self) -> int:
        return max(1, ceil(self.n_sweeps * self.steps_per_sweep - 1e-9))

    def batch(self, step: int) -> np.ndarray:
        """Ascending indices. Batches are of equal size: a short last one gives a noisy step."""
        sweep, place = divmod(step, self.steps_per_sweep)
        start, stop = (self.n_examples * i // self.steps_per_sweep for i in (place, place + 1))
        return np.sort(_shuffle(self.n_examples, self.seed, sweep)[start:stop])

    def first_examples(self, count: int) -> np.ndarray:
        """Ascending indices of those that the run sees first: a random sample."""
        return np.sort(_shuffle(self.n_examples, self.seed, 0)[:count])

    def clears_after(self, steps_done: int) -> bool:
        """Never in the last of several sweeps, when new atoms would have no time to learn."""
        last_sweep = (self.n_steps - 1) // self.steps_per_sweep
        in_last = last_sweep > 0 and steps_done > last_sweep * self.steps_per_sweep
        return not in_last and self._is_due(steps_done, self.clearings_per_sweep)

    def tests_after(self, steps_done: int) -> bool:
        return self._is_due(steps_done, self.tests_per_sweep)

    def _is_due(self, steps_done: int, per_sweep: int) -> bool:
        now, before = (s * per_sweep // self.steps_per_sweep for s in (steps_done, steps_done - 1))
        return steps_done > 0 and now > before


@lru_cache(maxsize=1)
def _shuffle(n_examples: int, seed: int, sweep: int) -> np.ndarray:
    return np.random.default_rng([seed, sweep]).permutation(n_examples)
