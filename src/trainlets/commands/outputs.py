"""Refusing, before any work is done, to write where something would be lost."""

import os
from collections.abc import Iterable
from pathlib import Path


def check_outputs(
    outputs: Iterable[Path | None], inputs: Iterable[Path | None], force: bool
) -> None:
    """Raise ValueError unless every output can be written, and is no input under any name."""
    taken = {_identity(path) for path in inputs if path}
    planned = set()
    for path in filter(None, outputs):
        identity = _identity(path)
        if identity in taken:
            raise ValueError(f"{path} is an input, and would be overwritten: choose another name")
        if identity in planned:
            raise ValueError(f"two outputs would both be written to {path}")
        planned.add(identity)
        if path.exists() and not path.is_file():
            raise ValueError(f"{path} is not a file: name the file to write")
        if path.exists() and not force:
            raise ValueError(f"{path} exists: pass --force to replace it")
        parent = next(folder for folder in path.absolute().parents if folder.exists())
        if not parent.is_dir() or not os.access(parent, os.W_OK):
            raise ValueError(f"cannot write {path}: {parent} is not a writable folder")


def check_suffix(path: Path, suffixes: Iterable[str], what: str) -> None:
    if path.suffix.lower() not in suffixes:
        raise ValueError(f"cannot write {what} to {path}: end the name in {', '.join(suffixes)}")


def _identity(path: Path) -> object:
    if not path.exists():
        return os.path.realpath(path)
    status = path.stat()
    return status.st_dev, status.st_ino
