"""What decides a store's faces: its settings, its photos' contents and the cropping's version."""

import hashlib
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any

from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.file_hashes import Digests
from trainlets.faces.photos.orl_and_models import MODELS
from trainlets.faces.photos.sources import Part, is_stray, list_used_files, locate
from trainlets.faces.store.reading import is_store
from trainlets.faces.store.shards import read_shards

# Raise this whenever the same photos and settings would give other faces, or other people.
CROPPING_VERSION = 2

# The digest of a file that bears on no face.
_STRAY = ""

Recipe = dict[str, Any]


def check_none_is_a_store(sources: Iterable[str]) -> None:
    """A store's contact sheet would pass for a photo of a group."""
    if store := next(filter(is_store, map(locate, sources)), None):
        raise ValueError(
            f"{store} is a face store, which cannot be cropped again: give the photos that it "
            "was made from"
        )


def make_recipe(parts: Sequence[Part], settings: CropSettings) -> Recipe:
    check_none_is_a_store(part.source for part in parts)
    with closing(Digests()) as digests:
        inputs = [asdict(part) | {"digest": _digest(part, digests)} for part in parts]
    models = [hashlib.sha256(Path(model).read_bytes()).hexdigest() for model in settings.models]
    if not models and settings.detector == "mediapipe":
        models = list(MODELS.values())
    return {
        "settings": asdict(settings) | {"models": models},
        "inputs": inputs,
        "cropping": CROPPING_VERSION,
    }


def name_recipe(recipe: Recipe) -> str:
    """A hash of all that counts in a recipe. Where the photos lie does not."""
    text = json.dumps([recipe["settings"], _contents(recipe), recipe["cropping"]], sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()[:16]


def list_differences(folder: Path, old: Recipe, new: Recipe) -> list[str]:
    """The settings in which a store's recipe differs from a new one, and "photos" if those do."""
    changed = [key for key, value in new["settings"].items() if old["settings"].get(key) != value]
    if old["cropping"] == 1:
        same_photos = _has_same_names(folder, old, new)
    else:
        same_photos = _contents(old) == _contents(new)
    return changed if same_photos else [*changed, "photos"]


def _contents(recipe: Recipe) -> list[list[object]]:
    parts = [part for part in recipe["inputs"] if part.get("digest") != _STRAY]
    ranks = {given: n for n, given in enumerate(dict.fromkeys(part.get("given") for part in parts))}
    return [[ranks[part.get("given")], part.get("album"), part.get("digest")] for part in parts]


def _digest(part: Part, digests: Digests) -> str:
    if is_stray(Path(part.path)):
        return _STRAY
    whole = hashlib.sha256()
    for name, file in list_used_files(Path(part.path)):
        try:
            content = digests.of(file).hex()
        except OSError:
            content = "unreadable"
        whole.update(os.fsencode(f"{name}\0{content}\0"))
    return whole.hexdigest()[:32]


def _has_same_names(folder: Path, old: Recipe, new: Recipe) -> bool:
    """The first cropping kept no hashes: go by the sizes of archives and the names in folders."""
    olds, news = (
        [(n, part) for n, part in enumerate(recipe["inputs"]) if not is_stray(Path(part["path"]))]
        for recipe in (old, new)
    )
    if len(olds) != len(news):
        return False
    seen: dict[int, dict[str, str]] = defaultdict(dict)
    for shard in read_shards(folder):
        for record in shard["records"]:
            seen[record["part"]][record["name"]] = record["status"]
    for (number, before), (_, now) in zip(olds, news, strict=True):
        statuses = seen[number]
        if not Path(now["path"]).is_dir():
            if before["size"] != now["size"]:
                return False
            continue
        names = {name for name, _ in list_used_files(Path(now["path"]))}
        gone = any(status == "kept" and name not in names for name, status in statuses.items())
        if gone or (names - statuses.keys() and not old["settings"].get("max_photos")):
            return False
    return True
