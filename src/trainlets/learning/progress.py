"""Showing how far a run has come: as a bar, and as lines for the logger `trainlets`."""

import logging
import time
from datetime import timedelta
from math import isnan

from tqdm.auto import tqdm

_logger = logging.getLogger(__name__)
_SECONDS_BETWEEN_LINES = 10


class Progress(tqdm):
    def __init__(self, n_steps: int, first_step: int, share: float, verbose: bool | None) -> None:
        """`share` is how much of the run is over already."""
        disable = None if verbose is None else not verbose
        super().__init__(
            total=n_steps, initial=first_step, unit="batch", desc="OSDL", disable=disable
        )
        self._began, self._first_share, self._next_line = time.monotonic(), share, 0.0

    def report(self, step: int, share: float, error: float, test_error: float) -> None:
        # Under a time budget, the number of steps is only an estimate.
        self.total = max(step, round(step / share))
        self.set_postfix_str(f"RMSE {error:.4g}", refresh=False)
        self.update()
        now = time.monotonic()
        if now >= self._next_line or share >= 1 or not isnan(test_error):
            left = (now - self._began) * max(0, 1 - share) / (share - self._first_share)
            tested = "" if isnan(test_error) else f", test RMSE {test_error:.4g}"
            _logger.info(
                "Step %d of %d: RMSE %.4g%s; %s left",
                step, self.total, error, tested, timedelta(seconds=round(left)),
            )  # fmt: skip
            self._next_line = now + _SECONDS_BETWEEN_LINES
