"""Walking folders as people have them: with loops of links, locked parts and hidden files."""

import os
from collections.abc import Iterator
from pathlib import Path, PurePosixPath

from trainlets.runtime.types import PathLike

_SIDE_FOLDERS = {"__MACOSX", "@eaDir"}
_SIDE_FILES = {"Icon", "Icon\r", "Icon_", "Thumbs.db", "desktop.ini"}


def list_files(folder: PathLike) -> Iterator[Path]:
    """Yield every file under a folder, in an order that depends only on the names.

    A subfolder that cannot be read is yielded itself. Links that lead back up are not followed.
    """
    root = Path(folder)

    def walk(parent: Path, ancestors: frozenset[str]) -> Iterator[Path]:
        real = os.path.realpath(parent)
        if real in ancestors:
            return
        try:
            with os.scandir(parent) as entries:
                children = sorted((entry.name, _is_folder(entry)) for entry in entries)
        except OSError:
            if parent == root:
                raise
            yield parent
            return
        for name, is_folder in children:
            if is_folder:
                yield from walk(parent / name, ancestors | {real})
            else:
                yield parent / name

    return walk(root, frozenset(map(str, Path(os.path.realpath(root)).parents)))


def is_regular_file(path: Path) -> bool:
    """Unlike `Path.is_file`, this does not raise in a folder that may not be entered."""
    return os.path.isfile(path)  # noqa: PTH113


def is_side_file(name: str) -> bool:
    """Tell whether a relative path is hidden, or is a file manager's bookkeeping."""
    parts = PurePosixPath(name).parts
    hidden = any(part in _SIDE_FOLDERS or (part[0] == "." and part != "..") for part in parts)
    return hidden or name.rpartition("/")[2] in _SIDE_FILES


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A link to itself, or into a folder that may not be entered.
        return False
