import re
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from threadpoolctl import threadpool_info, threadpool_limits

from trainlets.runtime import threads as threading_module
from trainlets.runtime.threads import count_threads, parallel_for, serial_blas


def blas_threads():
    """Of NumPy and SciPy. OpenCV and SPAMS, which other tests may load, each bring their own."""
    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    return [
        pool["num_threads"] for pool in pools if not re.search("opencv|spams", pool["filepath"])
    ]


def test_a_job_keeps_to_the_cores_that_it_was_given(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    assert [count_threads(n_jobs) for n_jobs in (None, -1, -5, 3)] == [1, 1, 1, 3]


def test_chunks_cover_the_range_on_no_more_threads_than_asked_and_blas_is_restored():
    before, seen, threads = blas_threads(), [], set()

    def task(start, stop):
        seen.extend(range(start, stop))
        threads.add(threading.get_ident())

    parallel_for(task, 1003, 10, 2)
    assert sorted(seen) == list(range(1003)) and len(threads) <= 2
    assert blas_threads() == before


def test_any_thread_may_limit_blas_and_any_other_lift_the_limit():
    with threadpool_limits(2), ThreadPoolExecutor(1) as other:
        here, there = serial_blas(), serial_blas()
        other.submit(there.__enter__).result()
        assert set(blas_threads()) == {1}
        here.__enter__()
        other.submit(there.__exit__, None, None, None).result()
        assert set(blas_threads()) == {1}
        here.__exit__(None, None, None)
        assert set(blas_threads()) == {2}


def test_a_blas_with_a_limit_for_each_thread_is_limited_in_each(monkeypatch):
    class Library(threading.local):
        num_threads = 8

        def set_num_threads(self, count):
            self.num_threads = count

    library, both_started, seen = Library(), threading.Barrier(2), []
    monkeypatch.setattr(threading_module, "_blas_libraries", lambda: ([], [library]))

    def task(start, stop):
        both_started.wait()
        seen.append(library.num_threads)

    parallel_for(task, 2, 1, 2)
    assert seen == [1, 1] and library.num_threads == 8


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_for(lambda start, stop: 1 / (start - 50), 100, 1, 3)
