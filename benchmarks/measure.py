"""Timing a call in a process of its own, and printing tables."""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from typing import NamedTuple

from trainlets.runtime.memory import peak_memory


class Result(NamedTuple):
    seconds: float
    error: float
    megabytes: float = 0


def apart(function, *args):
    """Call `function` in a new process, so that no library meets another's threads or memory.

    Returns its result, and the peak memory of that process in MB.
    """
    context = multiprocessing.get_context("forkserver")
    context.set_forkserver_preload(["numpy", "scipy.sparse", "numba"])
    with ProcessPoolExecutor(1, context) as pool:
        return pool.submit(_with_peak, function, *args).result()


def _with_peak(function, *args):
    return function(*args), peak_memory() / 1e6


def clock(function, *args):
    started = time.perf_counter()
    result = function(*args)
    return time.perf_counter() - started, result


def duration(seconds):
    for unit, size in (("s", 1), ("ms", 1e-3), ("µs", 1e-6)):
        if seconds >= size or unit == "µs":
            return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def show(header, rows):
    """Print a Markdown table, each row as soon as it is measured."""
    print(f"\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)
