"""Running Snakemake so that neither it nor its jobs outlive the command."""

import multiprocessing
import os
import signal
import sys
import threading
import time
from contextlib import suppress
from multiprocessing.connection import Connection
from pathlib import Path

import psutil

from trainlets.study.jobs.locks import release_stale_locks

_JOB_SCRIPTS = ".snakemake/scripts/"


def run_snakemake(arguments: list[str]) -> int:
    """Return Snakemake's exit status. It stops once a pipe closes, as even `kill -9` makes it."""
    context = multiprocessing.get_context("spawn")
    watched, held = context.Pipe(duplex=False)
    process = context.Process(target=_run, args=(arguments, watched))
    # SIGTERM waits for the jobs to end, so that the next run can follow at once.
    previous = signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    process.start()
    try:
        process.join()
    finally:
        held.close()
        process.join()
        signal.signal(signal.SIGTERM, previous)
    status = process.exitcode or 0
    return status if status >= 0 else 128 - status


def _run(arguments: list[str], watched: Connection) -> None:
    from snakemake.cli import get_argument_parser, main

    sys.argv = ["snakemake", *arguments]
    release_stale_locks(Path(get_argument_parser().parse_args().directory or "."))
    # Ctrl-C closes the pipe too, and a second interrupt would cut the clean-up short.
    signal.signal(signal.SIGINT, lambda *_: None)
    signal.signal(signal.SIGUSR1, signal.default_int_handler)
    threading.Thread(target=_stop_at_end, args=(watched,), daemon=True).start()
    with suppress(KeyboardInterrupt):
        main()
    sys.exit(128 + signal.SIGINT)


def _stop_at_end(watched: Connection) -> None:
    watched.poll(None)
    # Snakemake answers an interrupt by cancelling a cluster's jobs, but only waits for local ones.
    os.kill(os.getpid(), signal.SIGUSR1)
    # Again and again, since a job may be about to start. Cropping and training resume.
    while True:
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                # Snakemake's own helpers, such as `scancel`, must finish.
                if any(_JOB_SCRIPTS in word for word in child.cmdline()):
                    _kill([child, *child.children(recursive=True)])
        time.sleep(0.1)


def _kill(processes: list[psutil.Process]) -> None:
    """Parents first, so that none sees a worker die and blames its input."""
    for process in processes:
        with suppress(psutil.Error):
            process.kill()
