"""Hashes of files' contents, remembered so that an unchanged file is read once."""

import hashlib
import os
import sqlite3
import time
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from trainlets.faces.photos.orl_and_models import cache_folder

# A file may change again within one tick of its file system's clock, and keep its date.
_SETTLED_SECONDS = 2
_BATCH_BYTES = 2**27


class Digests:
    """The caller closes it. A cache that cannot be used costs time, and nothing else."""

    def __init__(self) -> None:
        self._cache: sqlite3.Connection | None = None
        self._new: list[tuple[bytes, bytes]] = []
        self._new_bytes = 0
        with self._or_go_without():
            self._cache = sqlite3.connect(cache_folder() / "digests.sqlite", timeout=60)
            self._cache.execute("CREATE TABLE IF NOT EXISTS digests (key PRIMARY KEY, digest)")

    def of(self, file: Path) -> bytes:
        """A file's SHA-256."""
        status = file.stat()
        # No folder is in the key, so that renaming one costs nothing.
        facts = (file.name, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns)
        key = hashlib.sha256(os.fsencode(repr(facts))).digest()[:16]
        with self._or_go_without():
            query = "SELECT digest FROM digests WHERE key = ?"
            if self._cache and (known := self._cache.execute(query, [key]).fetchone()):
                return known[0]
        is_settled = time.time() - status.st_ctime > _SETTLED_SECONDS
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").digest()
        if is_settled:
            self._new.append((key, digest))
            self._new_bytes += status.st_size
        if self._new_bytes > _BATCH_BYTES:
            self._save()
        return digest

    def close(self) -> None:
        self._save()
        if self._cache:
            self._cache.close()

    def _save(self) -> None:
        if self._cache:
            with self._or_go_without(), self._cache:
                self._cache.executemany("REPLACE INTO digests VALUES (?, ?)", self._new)
        self._new, self._new_bytes = [], 0

    @contextmanager
    def _or_go_without(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            warnings.warn(f"digests.sqlite in the cache cannot be used: {error}", stacklevel=1)
            if self._cache:
                self._cache.close()
            self._cache = None
