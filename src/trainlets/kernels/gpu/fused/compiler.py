"""The one way in which Triton's kernels are compiled and launched."""

import time
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import triton

from trainlets.runtime.clock import leave_out


class Kernel:
    """As `triton.jit`, but on the GPU of the first argument, and with compilation off the clock."""

    def __init__(self, function: Callable[..., None]) -> None:
        self._function, self._binaries = triton.jit(function), set[Any]()

    def __getitem__(self, grid: tuple[int, ...]) -> Callable[..., None]:
        return partial(self._launch, grid)

    def _launch(self, grid: tuple[int, ...], *args: Any, **options: Any) -> None:
        started = time.perf_counter()
        with torch.cuda.device_of(args[0]):
            binary = self._function[grid](*args, **options)
        # A launch does not wait for the GPU, so a binary's first one is all compiling and loading.
        if binary is not None and binary not in self._binaries:
            self._binaries.add(binary)
            leave_out(time.perf_counter() - started)
