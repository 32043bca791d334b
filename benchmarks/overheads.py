"""Costs outside the races: importing, compiling, clearing, and the matrix-product rate."""

import os
import subprocess
import sys
import tempfile
from functools import partial
from statistics import median

import numpy as np

import trainlets as tl
from benchmarks.data import SIZES, centred
from benchmarks.measure import clock
from benchmarks.steps import PUBLISHED, train
from trainlets.kernels.cpu.device import CpuDevice

_DATA = "import numpy as np, trainlets as tl; X = np.float32(np.random.rand(64, 64)); "
_FIRST_CALLS = {
    "sparse_encode": "tl.sparse_encode(X, X, 4)",
    "OSDL.fit": "tl.OSDL(image_shape=(8, 8)).fit(X)",
    "KSVD.fit": "tl.KSVD().fit(X)",
}


def start_up():
    """Rows of: what a new process does, and its seconds with an empty and a filled kernel cache."""
    programs = {"import trainlets": "import trainlets"}
    for name, program in (programs | {k: _DATA + v for k, v in _FIRST_CALLS.items()}).items():
        with tempfile.TemporaryDirectory() as cache:
            run = partial(subprocess.run, env=os.environ | {"NUMBA_CACHE_DIR": cache}, check=True)
            times = [clock(run, [sys.executable, "-c", program])[0] for _ in range(4)]
        yield name, times[0], median(times[1:])


def side_work(seen, unseen, dictionary):
    """Rows of: work at Experiment 1's size, and its seconds."""
    size, signals = SIZES["Experiment 1"], centred(unseen, 256)
    counts = np.linspace(size[2] / 10, size[2], 10).astype(int).tolist()
    for name, wanted in {"one count": counts[-1:], "a curve of ten counts": counts}.items():
        times = [clock(tl.sparse_encode_path, signals, dictionary, wanted)[0] for _ in range(5)]
        yield f"Coding 256 faces at {name}", median(times)
    history = train(seen, size, 40, clearings_per_sweep=4, **PUBLISHED).history_
    steps, replaced = np.diff(history["seconds"]), history["replaced"][1:]
    extra = (steps[replaced > 0] - np.median(steps)).sum()
    yield "Clearing, per atom replaced", extra / max(replaced.sum(), 1)


def product_rate():
    """Operations a second in a large float32 matrix product, by the BLAS that NumPy has."""
    matrix = np.random.default_rng(0).random((4096, 4096), np.float32)
    return 2 * 4096**3 / min(clock(CpuDevice().matmul, matrix, matrix)[0] for _ in range(3))
