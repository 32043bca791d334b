"""A clock that stands still while a kernel is compiled or loaded, in any thread."""

import threading
import time

from numba.core import event


class _Compilation(event.Listener):
    def __init__(self) -> None:
        self.seconds, self._depth, self._since = 0.0, 0, 0.0
        self.lock = threading.Lock()

    def on_start(self, _: event.Event) -> None:
        with self.lock:
            if self._depth == 0:
                self._since = time.perf_counter()
            self._depth += 1

    def on_end(self, _: event.Event) -> None:
        with self.lock:
            if self._depth == 1:
                self.seconds += time.perf_counter() - self._since
            self._depth = max(0, self._depth - 1)


_compilation = _Compilation()
event.register("numba:compiler_lock", _compilation)


def leave_out(seconds: float) -> None:
    """Take off the clock what a compiler other than Numba has just spent."""
    with _compilation.lock:
        _compilation.seconds += seconds


def working_seconds() -> float:
    return time.perf_counter() - _compilation.seconds
