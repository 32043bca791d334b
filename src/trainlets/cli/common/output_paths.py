"""Refusing, before any work is done, to write where something would be lost."""

import os
from collections.abc import Iterable
from pathlib import Path


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None], force: bool
) -> None:
    """Raise ValueError unless every output can be written, and is no input under any name."""
    taken = {_identity(path) for path in inputs if path}
    # Resolved first: `new/../a.png` does not exist until writing it has made the folder `new`.
    places = [(path, Path(os.path.realpath(path))) for path in outputs if path]
    folders = {folder for _, place in places for folder in place.parents}
    planned = set()
    for path, place in places:
        identity = _identity(place)
        if identity in taken:
            raise ValueError(f"{path} is an input, and would be overwritten: choose another name")
        if identity in planned or place in folders:
            raise ValueError(f"two outputs would both be written to {path}")
        planned.add(identity)
        if place.exists() and not place.is_file():
            raise ValueError(f"{path} is not a file: name the file to write")
        if (place.exists() or path.is_symlink()) and not force:
            raise ValueError(f"{path} exists: pass --force to replace it")
        parent = next(folder for folder in place.parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise ValueError(f"cannot write {path}: {parent} is not a writable folder")


def check_suffix(path: Path, suffixes: Iterable[str], what: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {what} to {path}: end the name in {', '.join(suffixes)}")


def _identity(path: Path) -> object:
    place = os.path.realpath(path)
    try:
        status = Path(place).stat()
    except OSError:
        return place
    return status.st_dev, status.st_ino
