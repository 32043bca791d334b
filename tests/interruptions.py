"""Stopping a fit part of the way through, as a user's Ctrl-C would."""

from contextlib import contextmanager
from unittest.mock import patch

import pytest

from trainlets.learning import loop


@contextmanager
def interrupted_after(steps):
    take_step = loop.take_step

    def step_or_stop(training, *rest):
        if training.steps_done == steps:
            raise KeyboardInterrupt
        return take_step(training, *rest)

    with patch.object(loop, "take_step", step_or_stop), pytest.raises(KeyboardInterrupt):
        yield
