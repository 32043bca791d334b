"""Building a face store, resumably."""

import os
import warnings
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
from tqdm import tqdm

from trainlets.faces import face_shape
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.cropping.workers import examine_all
from trainlets.faces.photos.max_photos import read_within
from trainlets.faces.photos.orl_and_models import fetch_models
from trainlets.faces.photos.sources import Part, list_parts, locate
from trainlets.faces.store.folder import (
    REPLACEMENT,
    adopt_replacement,
    holds_faces,
    lock,
    start_afresh,
)
from trainlets.faces.store.manifest import MANIFEST, write_manifest
from trainlets.faces.store.overview import (
    describe_counts,
    total_counts,
    write_contact_sheet,
    write_samples,
)
from trainlets.faces.store.photo_index import NOBODY, PhotoIndex
from trainlets.faces.store.reading import (
    HEADER,
    INDEX,
    VERSION,
    Faces,
    is_store,
    load_faces,
    read_header,
    stored_shape,
)
from trainlets.faces.store.recipe import Recipe, list_differences, make_recipe, name_recipe
from trainlets.faces.store.shards import SHARD_FILES, count_shards, read_shard, write_shard
from trainlets.io.images.folders import is_side_file
from trainlets.runtime.atomic_files import atomic_write, write_json
from trainlets.runtime.types import PathLike


def build_store(
    sources: Iterable[PathLike],
    out: PathLike,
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
        The store's folder. A store of the same photos and settings is resumed or reused.
    settings : CropSettings, optional
    workers : int
        Processes; the store does not depend on it. With more than one, a script must make this
        call under ``if __name__ == "__main__":``.
    overwrite : bool
        Replace the store at `out`, once the new one is whole. Without it, a different store there
        is an error, and one that an earlier release cropped is kept, with a warning.
    progress : bool, optional
        Show a progress bar. By default, only on a terminal.

    Returns
    -------
    Faces
        Array-like of shape (n, size, size), or (n, size, size, 3) in colour, and dtype uint8.
    """
    settings, folder = settings or CropSettings(), Path(os.path.realpath(locate(out)))
    parts = list_parts(sources)
    _check_place(folder, parts)
    recipe = make_recipe(parts, settings)
    with lock(folder):
        place = _choose_place(folder, recipe, overwrite)
        if place is None:
            return _load_kept(folder)
        if not _is_begun(place, recipe):
            start_afresh(place, recipe)
        _write_shards(place, parts, _with_models(settings), workers, progress)
        _finish(place, parts, recipe)
        if place != folder:
            adopt_replacement(folder)
        return load_faces(folder)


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
    if is_store(folder) or not folder.exists():
        return
    if not folder.is_dir() or not all(is_side_file(file.name) for file in folder.iterdir()):
        raise FileExistsError(f"{folder} exists and is not a face store; choose another place")


def _choose_place(folder: Path, recipe: Recipe, overwrite: bool) -> Path | None:
    """Where to crop to: the folder, its replacement, or nowhere if the store there will do."""
    if not is_store(folder):
        return folder
    try:
        header = read_header(folder)
    except ValueError:
        if overwrite and holds_faces(folder):
            return folder / REPLACEMENT
        raise
    old, finished = header["recipe"], "content_hash" in header
    if not finished and (_is_begun(folder, recipe) or not holds_faces(folder)):
        return folder
    if overwrite:
        return folder / REPLACEMENT
    if differences := list_differences(folder, old, recipe) if finished else []:
        what = f"a store made with other {' and '.join(differences)}"
    elif not finished:
        what = "an unfinished store of other photos or settings, or of another release"
    else:
        if old["cropping"] < recipe["cropping"]:
            warnings.warn(
                f"{folder} was cropped by an earlier release, and is kept; --force would renew it",
                stacklevel=3,
            )
        return None
    raise FileExistsError(f"{folder} holds {what}; choose another place, or pass --force")


def _is_begun(folder: Path, recipe: Recipe) -> bool:
    return is_store(folder) and name_recipe(read_header(folder)["recipe"]) == name_recipe(recipe)


def _load_kept(folder: Path) -> Faces:
    try:
        return load_faces(folder)
    except ValueError as error:
        raise ValueError(f"{error}; --force would crop the photos again") from error


def _write_shards(
    folder: Path, parts: Sequence[Part], settings: CropSettings, workers: int, progress: bool | None
) -> None:
    shard, done, start = count_shards(folder), 0, (0, 0)
    if shard:
        records = read_shard(folder, shard - 1)["records"]
        done = (shard - 1) * SHARD_FILES + len(records)
        start = records[-1]["part"], records[-1]["file"]
    tasks = enumerate(read_within(parts, settings.max_photos, start), done)
    hidden = None if progress is None else not progress
    with (
        closing(examine_all(tasks, settings, workers)) as results,
        tqdm(results, "Cropping", unit=" files", initial=done, disable=hidden) as bar,
    ):
        counted, shape = iter(bar), face_shape(settings.size, settings.colour)
        while write_shard(folder, shard, counted, shape):
            shard += 1


def _finish(folder: Path, parts: Sequence[Part], recipe: Recipe) -> None:
    photo_index = PhotoIndex(folder, parts, stored_shape(recipe))
    account = write_manifest(folder, parts, photo_index)
    write_contact_sheet(folder, account, photo_index.all_faces)
    if not len(photo_index.all_faces):
        sources = ", ".join(dict.fromkeys(part.source for part in parts))
        counts = describe_counts(total_counts(account.counts))
        raise ValueError(f"found no face in {sources} ({counts}); see {folder / MANIFEST}")
    write_samples(folder, account, photo_index.all_faces)
    index = photo_index.index()
    with atomic_write(folder / INDEX) as file:
        np.savez(file, allow_pickle=False, **index)
    header = {
        "trainlets_faces": VERSION,
        "faces": len(index["rows"]),
        "people": len(np.unique(index["person"][index["person"] != NOBODY])),
        "counts": {source: dict(count.most_common()) for source, count in account.counts.items()},
        "content_hash": photo_index.all_faces.content_hash,
        "recipe": recipe,
        "shards": photo_index.shard_sizes,
    }
    write_json(folder / HEADER, header, indent=1)
