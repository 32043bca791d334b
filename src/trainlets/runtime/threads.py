"""One pool of threads for kernels and BLAS alike, so that cores are never oversubscribed."""

import os
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager
from functools import cache
from numbers import Integral

import scipy.linalg  # noqa: F401  Loads the BLAS that Numba calls, so that it is limited too.
from threadpoolctl import LibController, OpenBLASController, ThreadpoolController

_current = threading.local()
_blas_lock = threading.Lock()
# The threads that are inside `serial_blas`.
_blas_users: set[int] = set()
_blas_threads: list[int] = []


def count_threads(n_jobs: int | None) -> int:
    """Resolve `n_jobs`: None is every core given to the process, and -1, -2… count back."""
    if n_jobs is not None and (not isinstance(n_jobs, Integral) or n_jobs == 0):
        raise ValueError(f"n_jobs must be None or a non-zero integer, not {n_jobs!r}")
    if n_jobs is not None and n_jobs > 0:
        return int(n_jobs)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    cores = cores or 1
    # Snakemake, SLURM and joblib state a job's share through these.
    for variable in ("OMP_NUM_THREADS", "NUMBA_NUM_THREADS"):
        share = os.environ.get(variable, "")
        if share.isdigit() and int(share) > 0:
            cores = min(cores, int(share))
    return max(1, cores + 1 + (n_jobs or -1))


@contextmanager
def serial_blas() -> Iterator[None]:
    """Hold BLAS to one thread. Its idle workers spin, and would take the kernels' cores."""
    thread = threading.get_ident()
    if thread in _blas_users:
        yield
        return
    shared, per_thread = _blas_libraries()
    own = _set_threads(per_thread, [1] * len(per_thread))
    with _blas_lock:
        if not _blas_users:
            _blas_threads[:] = _set_threads(shared, [1] * len(shared))
        _blas_users.add(thread)
    try:
        yield
    finally:
        with _blas_lock:
            _blas_users.remove(thread)
            if not _blas_users:
                _set_threads(shared, _blas_threads)
        _set_threads(per_thread, own)


def _set_threads(libraries: list[LibController], counts: list[int]) -> list[int]:
    """Give each library its count, and return those that they had."""
    before = [library.num_threads for library in libraries]
    for library, count in zip(libraries, counts, strict=True):
        # threadpoolctl obeys only the first thread that limits OpenBLAS, until told to forget it.
        # Here one thread may set the limit, and another lift it.
        OpenBLASController.clear_controlling_thread(force=True)
        library.set_num_threads(count)
        OpenBLASController.clear_controlling_thread()
    return before


def parallel_for(task: Callable[[int, int], object], total: int, chunk: int, threads: int) -> None:
    """Call `task(start, stop)` over `range(total)` in chunks, which idle threads take in turn."""
    starts = iter(range(0, total, chunk))
    extra = min(threads, -(-total // chunk)) - 1
    # Inside a parallel task, every thread already has work.
    if extra < 1 or getattr(_current, "is_parallel", False):
        with serial_blas():
            for start in starts:
                task(start, min(start + chunk, total))
        return

    def drain() -> None:
        _current.is_parallel = True
        try:
            with serial_blas():
                for start in starts:
                    task(start, min(start + chunk, total))
        finally:
            _current.is_parallel = False
            # After an error or Ctrl-C, leave the other threads nothing to start.
            for _ in starts:
                pass

    with serial_blas():
        futures = [_pool(threads - 1, os.getpid()).submit(drain) for _ in range(extra)]
        try:
            drain()
        finally:
            running = [future for future in futures if not future.cancel()]
            wait(running)
        for future in running:
            future.result()


@cache
def _blas_libraries() -> tuple[list[LibController], list[LibController]]:
    """Those with one limit for the process, and those with one for each thread.

    Used directly, since threadpoolctl's own context costs as much as coding twenty patches.
    """
    libraries = ThreadpoolController().select(user_api="blas")
    per_thread = [
        *libraries.select(internal_api="mkl").lib_controllers,
        *libraries.select(internal_api="openblas").select(threading_layer="openmp").lib_controllers,
    ]
    return [each for each in libraries.lib_controllers if each not in per_thread], per_thread


@cache
def _pool(workers: int, process: int) -> ThreadPoolExecutor:
    """Keyed by process, because a forked child has none of its parent's threads."""
    return ThreadPoolExecutor(workers, thread_name_prefix="trainlets")
