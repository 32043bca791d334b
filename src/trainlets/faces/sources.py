"""Streaming the files of folders and archives, in a fixed order and without unpacking."""

import hashlib
import itertools
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from trainlets.images import is_side_file, list_files

MAX_FILE_BYTES = 512 * 2**20
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_DAMAGE = (tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError)


@dataclass(frozen=True)
class Part:
    """An archive, a lone photo, or a folder's loose files. `source` is the path it came under."""

    source: str
    path: str
    signature: str
    size: int


@dataclass(frozen=True)
class Entry:
    """A file of a part: its bytes or its path, or else the status and reason of passing it over."""

    name: str
    content: bytes | Path | tuple[str, str]


def list_parts(sources: Iterable[str | os.PathLike[str]]) -> list[Part]:
    """Find what there is to read. Signatures change with any file's name, size or date."""
    parts: dict[str, Part] = {}
    for source in (Path(source).expanduser().absolute() for source in sources):
        if not source.exists():
            raise FileNotFoundError(f"there is no file or folder {source}")
        source = source.resolve() if source.is_dir() else source.parent.resolve() / source.name
        archives = [source]
        if source.is_dir():
            archives = [file for file in list_files(source) if _is_archive_in(source, file)]
            loose = _sign(_loose_files(source))
            parts.setdefault(str(source), Part(str(source), str(source), *loose))
        for archive in archives:
            parts.setdefault(str(archive), Part(str(source), str(archive), *_sign([archive])))
    return list(parts.values())


def read_entries(
    parts: Sequence[Part], start: tuple[int, int] = (0, 0)
) -> Iterator[tuple[tuple[int, int], Entry]]:
    """Yield each file from `start` on, with the (part, file) position that follows it."""
    for number in range(start[0], len(parts)):
        skip = start[1] if number == start[0] else 0
        files = _read_part(Path(parts[number].path))
        for count, entry in enumerate(itertools.islice(files, skip, None), skip + 1):
            yield (number, count), entry


def _read_part(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        for file in _loose_files(path):
            yield _loose_entry(file, file.relative_to(path).as_posix())
    elif not path.name.lower().endswith(_ARCHIVE_SUFFIXES):
        yield _loose_entry(path, path.name)
    else:
        try:
            yield from (_read_zip if path.suffix.lower() == ".zip" else _read_tar)(path)
        except _DAMAGE as error:
            cause = str(error).splitlines()[0]
            raise ValueError(f"{path} is truncated or damaged: {cause}") from error


def _read_tar(path: Path) -> Iterator[Entry]:
    with tarfile.open(path) as archive:
        while member := archive.next():
            archive.members.clear()  # type: ignore[attr-defined]  # It would keep them all.
            if member.isfile():
                yield _member(member.name, member.size, archive.extractfile, member)
            elif not member.isdir():
                yield Entry(member.name, ("not a photo", "a link or a device"))
        # `tarfile` takes a missing or damaged header for the end. A true end is all zeros, and
        # reading to it makes gzip check its sum.
        stream = archive.fileobj
        ended = stream.tell() == archive.offset + tarfile.BLOCKSIZE
        if not ended or any(block.strip(b"\0") for block in iter(lambda: stream.read(2**16), b"")):
            raise EOFError("it does not end as a tar file does")


def _read_zip(path: Path) -> Iterator[Entry]:
    with zipfile.ZipFile(path) as archive:
        for member in archive.infolist():
            if member.is_dir():
                continue
            name = member.filename.replace("\\", "/")
            try:
                yield _member(name, member.file_size, archive.open, member)
            except RuntimeError as error:  # A password, or an unknown compression method.
                raise ValueError(f"cannot read {path}: {error}") from error


def _member(name: str, size: int, opener: Callable[..., IO[bytes] | None], key: object) -> Entry:
    if passed := _reason_to_pass(name, size):
        return Entry(name, passed)
    file = opener(key)
    assert file is not None
    with file:
        return Entry(name, file.read())


def _loose_entry(file: Path, name: str) -> Entry:
    if not file.is_file():
        return Entry(name, ("not a photo", "a broken link or a device"))
    return Entry(name, _reason_to_pass(name, file.stat().st_size) or file)


def _reason_to_pass(name: str, size: int) -> tuple[str, str] | None:
    if is_side_file(name):
        return "side file", ""
    if size > MAX_FILE_BYTES:
        return "too large", f"over {MAX_FILE_BYTES:,} bytes"
    if name.lower().endswith(_ARCHIVE_SUFFIXES):
        return "not a photo", "an archive inside an archive"
    return None


def _loose_files(folder: Path) -> Iterator[Path]:
    return (file for file in list_files(folder) if not _is_archive_in(folder, file))


def _is_archive_in(folder: Path, file: Path) -> bool:
    is_archive = file.name.lower().endswith(_ARCHIVE_SUFFIXES)
    return is_archive and not is_side_file(file.relative_to(folder).as_posix())


def _sign(files: Iterable[Path]) -> tuple[str, int]:
    digest, size = hashlib.sha256(), 0
    for file in files:
        status = file.stat() if file.exists() else file.lstat()
        digest.update(os.fsencode(f"{file}\0{status.st_size}\0{status.st_mtime_ns}\0"))
        size += status.st_size
    return digest.hexdigest()[:16], size
