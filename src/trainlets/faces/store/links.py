"""The workflow's `.store` files, each of which names a store beside it."""

from collections.abc import Sequence
from pathlib import Path

from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.sources import list_parts
from trainlets.faces.store.reading import follow_link, is_store, load_faces, read_header
from trainlets.faces.store.recipe import make_recipe, name_recipe
from trainlets.runtime.types import PathLike


def is_current(
    link: Path, downloads: Sequence[Path], paths: Sequence[str], settings: CropSettings
) -> bool:
    """Tell whether a link names a whole store of these photos, with these settings.

    A download that was deleted to save room is taken to have been the one in the store.
    """
    if not is_whole(link):
        return False
    stored = read_header(follow_link(link))["recipe"]
    numbers = [n for n, archive in enumerate(downloads) if archive.exists()]
    sources: list[PathLike] = [*(downloads[n] for n in numbers), *paths]
    numbers += range(len(downloads), len(downloads) + len(paths))
    recipe = make_recipe(list_parts(sources), settings)
    inputs = [part | {"given": numbers[part["given"]]} for part in recipe["inputs"]]
    deleted = set(range(len(downloads))) - set(numbers)
    inputs += [part for part in stored["inputs"] if part.get("given") in deleted]
    inputs.sort(key=lambda part: part["given"])
    return name_recipe(recipe | {"inputs": inputs}) == name_recipe(stored)


def is_whole(store: Path) -> bool:
    try:
        load_faces(store)
    except ValueError:
        return False
    return True


def describe_unused(folder: Path) -> list[str]:
    """A line on each store in a folder that no link names."""
    used = {follow_link(link) for link in folder.glob("*.store")}
    lines = []
    for store in sorted(set(filter(is_store, folder.glob("*/"))) - used):
        megabytes = sum(file.stat().st_size for file in store.rglob("*.npy")) / 1e6
        advice = (
            "you may delete it" if is_whole(store) else "it is unfinished, so one may resume it"
        )
        lines.append(f"No study uses the store {store} ({megabytes:,.0f} MB); {advice}.")
    return lines
