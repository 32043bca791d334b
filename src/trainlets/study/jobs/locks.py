"""Telling the locks of a live Snakemake from those that a killed one left."""

import fcntl
import shutil
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def mark_live(folder: Path) -> BinaryIO:
    """Show that a workflow runs in `folder`, until the file is closed or the process dies."""
    file = _open_mark(folder)
    # Some clusters' file systems cannot lock. There, no lock is ever taken for stale.
    with suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_SH)
    return file


def release_stale_locks(folder: Path) -> None:
    """Do what `snakemake --unlock` does, unless a workflow is live in `folder`."""
    with _open_mark(folder) as file, suppress(OSError):
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        shutil.rmtree(folder / ".snakemake" / "locks")


def _open_mark(folder: Path) -> BinaryIO:
    (folder / ".snakemake").mkdir(parents=True, exist_ok=True)
    return (folder / ".snakemake" / "live").open("a+b")
