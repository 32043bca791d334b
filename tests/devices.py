"""The devices that tests run on. One that this machine lacks skips its test, and says why."""

import os
from collections import Counter
from functools import cache

import pytest


def open_device(kind):
    """Numba ("cpu"), PyTorch on CPU tensors ("torch"), Triton interpreted ("triton"), or a GPU."""
    if kind == "cpu":
        return kind
    torch = pytest.importorskip("torch")
    if kind == "cuda":
        return kind if torch.cuda.is_available() else pytest.skip("needs a GPU")
    # On tensors this small, more threads only wait for each other.
    torch.set_num_threads(1)
    if kind == "torch":
        from trainlets.kernels.gpu.device import TorchDevice

        return TorchDevice("cpu")
    if torch.cuda.is_available():
        pytest.skip("Triton either interprets or compiles, and here it compiles for the GPU")
    os.environ["TRITON_INTERPRET"] = "1"
    pytest.importorskip("triton", minversion="3.7")
    return _interpreted()()


@cache
def _interpreted():
    import torch

    from trainlets.kernels.gpu.device import TorchDevice
    from trainlets.kernels.gpu.fused.device import TritonDevice
    from trainlets.kernels.gpu.sources import select_goals, select_signals

    fused, plain, first = TritonDevice("cpu"), TorchDevice("cpu"), slice(1)

    class Rationed(TorchDevice):
        """Triton redoes the first row or signal of a kernel's first calls; its result counts.

        The interpreter takes milliseconds a step, so whole oracle tests would take an hour in it.
        tests/gpu/test_fused.py gives it whole batches.
        """

        def __init__(self):
            super().__init__("cpu")
            self.calls = Counter()

        def _redo(self, kernel, whole, part):
            result = getattr(plain, kernel)(*whole)
            self.calls[kernel] += 1
            if self.calls[kernel] <= 2:
                redone = getattr(fused, kernel)(*part)
                pairs = [(result, redone)] if torch.is_tensor(result) else zip(result, redone)  # noqa: B905
                for target, rows in pairs:
                    target[first] = rows
            return result

        def _multiply(self, sparse, dense):
            part = sparse._replace(indptr=sparse.indptr[:2])
            return self._redo("_multiply", (sparse, dense), (part, dense))

        def _largest(self, values, slots, counts=None):
            part = (values[first], slots, None if counts is None else counts[first])
            return self._redo("_largest", (values, slots, counts), part)

        def _select(self, problem, rule):
            part = select_signals(problem, first), select_goals(rule, first)
            return self._redo("_select", (problem, rule), part)

        def _least_squares(self, problem, *rows, cg_iter):
            part = (select_signals(problem, first), *(each[first] for each in rows), cg_iter)
            return self._redo("_least_squares", (problem, *rows, cg_iter), part)

    return Rationed
