"""Writing a file so that a crash, or a second writer, leaves one whole version of it."""

import glob
import json
import os
import secrets
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from trainlets.runtime.types import PathLike


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Open a binary file that takes the place of `path` only once it is whole.

    It has the permissions of the file that it replaces, or else those of any new file.
    """
    target = Path(path)
    target.parent.mkdir(parents=True, exist_ok=True)
    # Not `tempfile`, whose files only their owner may read.
    partial = target.with_name(f"{_prefix(target)}{secrets.token_hex(8)}.partial")
    try:
        with partial.open("xb") as file:
            # There may be no old file, or a file system without permissions.
            with suppress(OSError):
                shutil.copymode(target, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def write_json(path: Path, content: object, indent: int | None = None) -> None:
    with atomic_write(path) as file:
        file.write(json.dumps(content, indent=indent).encode() + b"\n")


def remove_abandoned_writes(path: Path) -> None:
    """Delete what killed writers of `path` left: partial files untouched for ten minutes."""
    for partial in path.parent.glob(f"{glob.escape(_prefix(path))}{'[0-9a-f]' * 16}.partial"):
        with suppress(OSError):
            if time.time() - partial.stat().st_mtime > 600:
                partial.unlink()


def _prefix(target: Path) -> str:
    """Cut short, since the target's own name may be as long as a name can be."""
    return f".{target.name[:50]}."
