"""Streaming the files of folders and archives, in a fixed order and without unpacking."""

import itertools
import lzma
import os
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath
from typing import IO

from trainlets.faces.photos.people import NAME_TABLES
from trainlets.io.images.eight_bit import is_photo
from trainlets.io.images.folders import is_regular_file, is_side_file, list_files
from trainlets.runtime.types import PathLike

MAX_FILE_BYTES = 512 * 2**20
_ARCHIVE_SUFFIXES = (".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tar.xz", ".zip")
_DAMAGE = (
    *(tarfile.TarError, zipfile.BadZipFile, zlib.error, lzma.LZMAError),
    *(EOFError, OSError, ValueError, IndexError, OverflowError),
)

# A part's number, and how many of its files have been read.
Position = tuple[int, int]


@dataclass(frozen=True)
class Part:
    """An archive, a lone photo, or a folder's loose files.

    It came under `source`, which was number `given` of the paths. Where there are several, `album`
    is the name of the folder in which its photos lie directly, since that may name their person.
    """

    source: str
    path: str
    size: int
    given: int
    album: str = ""


@dataclass(frozen=True)
class Entry:
    """A file of a part: its bytes or its path, or else the status and reason of passing it over."""

    name: str
    content: bytes | Path | tuple[str, str]

    @property
    def is_photo(self) -> bool:
        return not isinstance(self.content, tuple) and is_photo(self.name, self.content)


def locate(path: PathLike) -> Path:
    """An absolute path for what the user typed. A `~name` that is nobody's home stays a name."""
    return Path(os.path.expanduser(path)).absolute()  # noqa: PTH111


def list_parts(sources: Iterable[PathLike]) -> list[Part]:
    """Find what there is to read."""
    parts: dict[Path, Part] = {}
    homes: dict[Path, Path] = {}
    for given, typed in enumerate(map(locate, sources)):
        if not typed.exists():
            raise FileNotFoundError(f"there is no file or folder {typed}")
        if typed.is_dir():
            source = typed.resolve()
            paths = [source, *(file for file in list_files(source) if _is_archive_in(source, file))]
        elif typed.is_file():
            source = typed.parent.resolve() / typed.name
            paths = [source]
        else:
            raise ValueError(f"{typed} is neither a file nor a folder")
        for path in paths:
            size, has_home = 0, False
            for name, file in list_used_files(path):
                size += file.stat().st_size
                has_home |= bool(name) and "/" not in name
            parts.setdefault(path, Part(str(source), str(path), size, given))
            if has_home:
                homes[path] = Path(os.path.normpath(typed if path.is_dir() else typed.parent))
    if len({part.source for path, part in parts.items() if not is_stray(path)}) > 1:
        # A stray photo beside the people's folders is nobody's.
        above = {folder for home in homes.values() for folder in home.parents}
        for path, home in homes.items():
            parts[path] = replace(parts[path], album="" if home in above else home.name)
    # Last, so that a new one does not shift the place to resume from.
    return sorted(parts.values(), key=lambda part: is_stray(Path(part.path)))


def is_stray(path: Path) -> bool:
    """Whether this is a lone file that bears on no face, such as notes that `people/*` takes in."""
    return is_regular_file(path) and not _is_archive(path.name) and not _is_used(path.name, path)


def list_used_files(path: Path) -> Iterator[tuple[str, Path]]:
    """Yield the files of a part that bear on its faces, each with its name; an archive has none."""
    if path.is_dir():
        yield from ((name, file) for name, file in _loose_files(path) if _is_used(name, file))
    elif not is_stray(path):
        yield "" if _is_archive(path.name) else path.name, path


def read_entries(
    parts: Sequence[Part], start: Position = (0, 0)
) -> Iterator[tuple[Position, Entry]]:
    """Yield each file from `start` on, with the (part, file) position that follows it."""
    for number in range(start[0], len(parts)):
        skip = start[1] if number == start[0] else 0
        files = _read_part(Path(parts[number].path))
        for count, entry in enumerate(itertools.islice(files, skip, None), skip + 1):
            yield (number, count), entry


def _read_part(path: Path) -> Iterator[Entry]:
    if path.is_dir():
        # The other files come last, so that a new one does not shift the place to resume from.
        others = []
        for name, file in _loose_files(path):
            if _is_used(name, file):
                yield _loose_entry(file, name)
            else:
                others.append(name)
        yield from (_loose_entry(path / name, name) for name in others)
    elif not _is_archive(path.name):
        yield _loose_entry(path, path.name)
    else:
        try:
            yield from (_read_zip if path.suffix.lower() == ".zip" else _read_tar)(path)
        except (RuntimeError, PermissionError) as error:  # A password, or an unknown compression.
            raise ValueError(f"cannot read {path}: {error}") from error
        except _DAMAGE as error:
            cause = str(error).partition("\n")[0] or "it ends too soon"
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
            yield _member(name, member.file_size, archive.open, member)


def _member(name: str, size: int, opener: Callable[..., IO[bytes] | None], key: object) -> Entry:
    if passed := _reason_to_pass(name, size):
        return Entry(name, passed)
    file = opener(key)
    assert file is not None
    with file:
        return Entry(name, file.read())


def _loose_entry(file: Path, name: str) -> Entry:
    if not is_regular_file(file):
        return Entry(name, ("unreadable", "a closed folder, a broken link or a device"))
    return Entry(name, _reason_to_pass(name, file.stat().st_size) or file)


def _reason_to_pass(name: str, size: int) -> tuple[str, str] | None:
    if is_side_file(name):
        return "side file", ""
    if size > MAX_FILE_BYTES:
        return "too large", f"over {MAX_FILE_BYTES:,} bytes"
    if _is_archive(name):
        return "not a photo", "an archive inside an archive"
    return None


def _loose_files(folder: Path) -> Iterator[tuple[str, Path]]:
    for file in list_files(folder):
        if not _is_archive_in(folder, file):
            yield file.relative_to(folder).as_posix(), file


def _is_used(name: str, file: Path) -> bool:
    if is_side_file(name) or not is_regular_file(file):
        return False
    return PurePosixPath(name).name in NAME_TABLES or is_photo(name, file)


def _is_archive(name: str) -> bool:
    return name.lower().endswith(_ARCHIVE_SUFFIXES)


def _is_archive_in(folder: Path, file: Path) -> bool:
    return (
        _is_archive(file.name)
        and not is_side_file(file.relative_to(folder).as_posix())
        and is_regular_file(file)
    )
