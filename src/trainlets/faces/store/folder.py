"""Changing a store's folder so that no failure costs the faces that it holds."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from trainlets.faces.store.manifest import MANIFEST
from trainlets.faces.store.overview import CONTACT_SHEET, SAMPLES
from trainlets.faces.store.reading import (
    HEADER,
    INDEX,
    NPY_HEADER_BYTES,
    SHARDS,
    VERSION,
    is_store,
    read_header,
)
from trainlets.faces.store.recipe import CROPPING_VERSION, Recipe
from trainlets.runtime.atomic_files import write_json

REPLACEMENT = ".replacement"
_CONTENTS = (SHARDS, INDEX, MANIFEST, CONTACT_SHEET, SAMPLES)
_NO_RECIPE = {"settings": {}, "inputs": [], "cropping": CROPPING_VERSION}


@contextmanager
def lock(folder: Path) -> Iterator[None]:
    """Be the folder's only writer, and tidy up after one that was killed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / ".lock", timeout=0):
            for place in (folder, folder / SHARDS, folder / REPLACEMENT / SHARDS):
                for leftover in place.glob(".*.partial"):
                    leftover.unlink()
            with suppress(ValueError):
                if read_header(folder).get("replacing") and is_store(folder / REPLACEMENT):
                    adopt_replacement(folder)
            yield
    except Timeout:
        raise OSError(f"another process is writing to {folder}") from None


def holds_faces(folder: Path) -> bool:
    """Go by the pixels, which are worth keeping even if their records are lost."""
    return any(file.stat().st_size > NPY_HEADER_BYTES for file in folder.glob(f"{SHARDS}/*.npy"))


def start_afresh(folder: Path, recipe: Recipe) -> None:
    # First disown the old shards, so that a crash halfway cannot leave them to either recipe.
    write_json(folder / HEADER, {"trainlets_faces": VERSION, "recipe": _NO_RECIPE})
    for name in _CONTENTS:
        _remove(folder / name)
    write_json(folder / HEADER, {"trainlets_faces": VERSION, "recipe": recipe}, indent=1)


def adopt_replacement(folder: Path) -> None:
    """Move the finished replacement into the store's place. After a crash, `lock` goes on."""
    header = {"trainlets_faces": VERSION, "recipe": _NO_RECIPE, "replacing": True}
    write_json(folder / HEADER, header)
    for name in _CONTENTS:
        if (folder / REPLACEMENT / name).exists():
            _remove(folder / name)
            (folder / REPLACEMENT / name).rename(folder / name)
    (folder / REPLACEMENT / HEADER).replace(folder / HEADER)
    _remove(folder / REPLACEMENT)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
