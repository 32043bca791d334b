"""Building a face store, resumably."""

import hashlib
import itertools
import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np
from filelock import FileLock, Timeout
from tqdm import tqdm

from trainlets.faces.catalogue import NOBODY, Catalogue
from trainlets.faces.fetch import fetch_models
from trainlets.faces.manifest import MANIFEST, write_manifest
from trainlets.faces.overview import (
    CONTACT_SHEET,
    SAMPLES,
    describe_counts,
    total_counts,
    write_contact_sheet,
    write_samples,
)
from trainlets.faces.settings import CropSettings
from trainlets.faces.shards import (
    SHARD_FILES,
    count_shards,
    read_shard,
    read_shards,
    write_json,
    write_shard,
)
from trainlets.faces.sources import Part, list_parts, read_entries
from trainlets.faces.store import (
    HEADER,
    INDEX,
    SHARDS,
    VERSION,
    Faces,
    is_store,
    load_faces,
    read_header,
)
from trainlets.faces.workers import examine_all
from trainlets.files import atomic_write
from trainlets.fingerprint import code_fingerprint

_LOCK = ".lock"


def build_store(
    sources: Iterable[str | os.PathLike[str]],
    out: str | os.PathLike[str],
    settings: CropSettings | None = None,
    *,
    workers: int = 1,
    overwrite: bool = False,
    progress: bool | None = None,
) -> Faces:
    """Crop every face of some photos into a store, or finish doing so.

    Parameters
    ----------
    sources : paths
        Photos, folders, tar or zip archives, or folders of archives.
    out : path
        The store's folder. A store of the same photos, settings and code is resumed or reused.
    settings : CropSettings, optional
    workers : int
        Processes; the store does not depend on it. With more than one, a script must make this
        call under ``if __name__ == "__main__":``.
    overwrite : bool
        Replace the store at `out`. Without it, a different store there is an error.
    progress : bool, optional
        Show a progress bar. By default, only on a terminal.

    Returns
    -------
    Faces
        Array-like of shape (n, 128, 128) and dtype uint8.
    """
    settings, folder = _with_models(settings or CropSettings()), Path(out).resolve()
    parts = list_parts(sources)
    _check_place(folder, parts)
    recipe = make_recipe(parts, settings)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        with FileLock(folder / _LOCK, timeout=0):
            if not _prepare(folder, recipe, overwrite):
                _write_shards(folder, parts, settings, workers, progress)
                _finish(folder, parts, recipe)
    except Timeout:
        raise OSError(f"another process is writing to {folder}") from None
    return load_faces(folder)


def make_recipe(parts: Sequence[Part], settings: CropSettings) -> dict[str, Any]:
    """All that decides a store's content."""
    models = [hashlib.sha256(Path(model).read_bytes()).hexdigest() for model in settings.models]
    return {
        "settings": asdict(settings) | {"models": models},
        "inputs": [asdict(part) for part in parts],
        "code": code_fingerprint(__name__),
    }


def _with_models(settings: CropSettings) -> CropSettings:
    if settings.models or settings.detector != "mediapipe":
        return settings
    return replace(settings, models=tuple(map(str, fetch_models())))


def _check_place(folder: Path, parts: Sequence[Part]) -> None:
    if not parts:
        raise ValueError("no photos were given")
    for part in parts:
        if folder.is_relative_to(part.source):
            raise ValueError(f"the store {folder} must lie outside the photos' {part.source}")
    if folder.exists() and not is_store(folder):
        leftovers = {_LOCK, f".{HEADER}.partial"}
        if not folder.is_dir() or {file.name for file in folder.iterdir()} - leftovers:
            raise FileExistsError(f"{folder} exists and is not a face store; choose another place")


def _prepare(folder: Path, recipe: dict[str, Any], overwrite: bool) -> bool:
    """Make the folder a store of this recipe, and tell whether it is finished."""
    if is_store(folder):
        header = read_header(folder)
        finished = "content_hash" in header
        if header["recipe"] == recipe and not (finished and overwrite):
            return finished
        if not overwrite and any(shard["faces"] for shard in read_shards(folder)):
            raise FileExistsError(
                f"{folder} holds a store made with other {_differences(header['recipe'], recipe)}; "
                "choose another place, or pass --force"
            )
    _clear(folder, recipe)
    return False


def _differences(old: dict[str, Any], new: dict[str, Any]) -> str:
    changed = [
        name for name, value in new["settings"].items() if old["settings"].get(name) != value
    ]
    return " and ".join(changed + [name for name in ("inputs", "code") if old[name] != new[name]])


def _clear(folder: Path, recipe: dict[str, Any]) -> None:
    # First disown the old shards, so that a crash halfway cannot leave them to either recipe.
    nothing = {"settings": {}, "inputs": [], "code": ""}
    write_json(folder / HEADER, {"trainlets_faces": VERSION, "recipe": nothing})
    if (folder / SHARDS).exists():
        shutil.rmtree(folder / SHARDS)
    for name in (INDEX, MANIFEST, CONTACT_SHEET, SAMPLES):
        (folder / name).unlink(missing_ok=True)
    write_json(folder / HEADER, {"trainlets_faces": VERSION, "recipe": recipe}, indent=1)


def _write_shards(
    folder: Path, parts: Sequence[Part], settings: CropSettings, workers: int, progress: bool | None
) -> None:
    shard, done, start = count_shards(folder), 0, (0, 0)
    if shard:
        records = read_shard(folder, shard - 1)["records"]
        done = (shard - 1) * SHARD_FILES + len(records)
        start = records[-1]["part"], records[-1]["file"]
    left = None if settings.max_photos is None else settings.max_photos - done
    tasks = enumerate(itertools.islice(read_entries(parts, start), left), done)
    hidden = None if progress is None else not progress
    with (
        closing(examine_all(tasks, settings, workers)) as results,
        tqdm(results, "Cropping", unit=" files", initial=done, disable=hidden) as bar,
    ):
        counted = iter(bar)
        while write_shard(folder, shard, counted):
            shard += 1


def _finish(folder: Path, parts: Sequence[Part], recipe: dict[str, Any]) -> None:
    catalogue = Catalogue(folder, parts)
    account = write_manifest(folder, parts, catalogue)
    write_contact_sheet(folder, account, catalogue.all_faces)
    if not len(catalogue.all_faces):
        sources = ", ".join(dict.fromkeys(part.source for part in parts))
        counts = describe_counts(total_counts(account.counts))
        raise ValueError(f"found no face in {sources} ({counts}); see {folder / MANIFEST}")
    write_samples(folder, account, catalogue.all_faces)
    index: dict[str, Any] = catalogue.index()
    with atomic_write(folder / INDEX) as file:
        np.savez(file, **index)
    header = {
        "trainlets_faces": VERSION,
        "faces": len(index["rows"]),
        "people": len(np.unique(index["person"][index["person"] != NOBODY])),
        "counts": {source: dict(count.most_common()) for source, count in account.counts.items()},
        "content_hash": catalogue.all_faces.content_hash,
        "recipe": recipe,
        "shards": catalogue.shard_sizes,
    }
    write_json(folder / HEADER, header, indent=1)
