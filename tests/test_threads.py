import threading

import pytest
from threadpoolctl import threadpool_info

from trainlets.kernels.cpu.threads import count_threads, parallel_for


def blas_threads():
    return [pool["num_threads"] for pool in threadpool_info() if pool["user_api"] == "blas"]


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


def test_an_error_in_any_thread_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        parallel_for(lambda start, stop: 1 / (start - 50), 100, 1, 3)
