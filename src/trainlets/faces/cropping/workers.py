"""Examining a stream of files on every core, in order and in bounded memory."""

import multiprocessing
import multiprocessing.util
import os
import signal
import threading
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from functools import cache
from multiprocessing.process import BaseProcess

import cv2
import numpy as np

from trainlets.faces.cropping.examine import Examiner
from trainlets.faces.cropping.record import Record
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.sources import Entry, Position

_BATCH_FILES, _BATCH_BYTES = 32, 4 * 2**20
_BATCHES_PER_WORKER = 4

# A file's number, the position to resume from after it, and the file.
Task = tuple[int, tuple[Position, Entry]]
Result = tuple[Record, list[np.ndarray]]


def examine_all(
    tasks: Iterable[Task], settings: CropSettings, workers: int
) -> Generator[Result, None, None]:
    """Yield each file's result. This process only reads, so one gzip stream feeds many workers."""
    if workers == 1:
        with closing(Examiner(settings)) as examiner:
            yield from (_examine(examiner, task) for task in tasks)
        return
    # MediaPipe does not survive a fork.
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _start_worker)
    pending: deque[Future[list[Result]]] = deque()
    try:
        for batch in _batches(tasks):
            pending.append(pool.submit(_examine_batch, batch, settings))
            if len(pending) > _BATCHES_PER_WORKER * workers:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()
    except BrokenProcessPool as error:
        raise OSError(
            "a worker process died, perhaps for lack of memory; run again to resume"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _batches(tasks: Iterable[Task]) -> Iterator[list[Task]]:
    batch: list[Task] = []
    size = 0
    for task in tasks:
        batch.append(task)
        content = task[1][1].content
        if not isinstance(content, tuple):
            size += len(content) if isinstance(content, bytes) else content.stat().st_size
        if len(batch) == _BATCH_FILES or size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _examine(examiner: Examiner, task: Task) -> Result:
    number, (after, entry) = task
    record, faces = examiner.examine(entry, number)
    return record | {"part": after[0], "file": after[1]}, faces


def _examine_batch(batch: list[Task], settings: CropSettings) -> list[Result]:
    return [_examine(_examiner(settings), task) for task in batch]


@cache
def _examiner(settings: CropSettings) -> Examiner:
    examiner = Examiner(settings)
    # MediaPipe closes through a thread pool, which is gone by the time that `atexit` runs.
    multiprocessing.util.Finalize(None, examiner.close, exitpriority=0)
    return examiner


def _start_worker() -> None:
    cv2.setNumThreads(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    parent = multiprocessing.parent_process()
    threading.Thread(target=_die_with, args=(parent,), daemon=True).start()


def _die_with(parent: BaseProcess) -> None:
    parent.join()
    os._exit(1)
