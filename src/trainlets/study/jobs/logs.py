"""Sending a workflow job's output to its log file."""

import atexit
import gc
import logging
import os
import sys
from pathlib import Path


def log_to(path: str) -> None:
    """Send this process's output and errors, those of native libraries too, to `path`."""
    with Path(path).open("w", encoding="utf-8") as log:
        for stream in (sys.stdout, sys.stderr):
            stream.flush()
            os.dup2(log.fileno(), stream.fileno())
    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("%(asctime)s %(message)s", "%Y-%m-%d %H:%M:%S"))
    logger = logging.getLogger("trainlets")
    logger.addHandler(handler)
    logger.setLevel(logging.INFO)
    # Every job starts here. Collecting the libraries' objects at exit would take a tenth of most.
    atexit.register(gc.freeze)
