"""The workflow's data jobs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.sources import list_parts
from trainlets.faces.splits import Split
from trainlets.faces.store.build import build_store
from trainlets.faces.store.links import is_whole
from trainlets.faces.store.overview import summarize, total_counts
from trainlets.faces.store.reading import read_header
from trainlets.faces.store.recipe import list_differences, make_recipe, name_recipe
from trainlets.runtime.atomic_files import atomic_write
from trainlets.runtime.types import PathLike


def link_store(
    sources: Sequence[PathLike], link: Path, settings: CropSettings, workers: int
) -> None:
    """Build a store beside `link`, and write its name there.

    The name is a hash of its recipe. So studies share a store, none is ever overwritten, and
    finished shards outlive a failed job, whose outputs Snakemake deletes.
    """
    recipe = make_recipe(list_parts(sources), settings)
    store = link.parent / name_recipe(recipe)
    if not is_whole(store):
        # Only a damaged store of this very recipe can be there to overwrite.
        build_store(sources, store, settings, workers=workers, overwrite=True, progress=True)
    header = read_header(store)
    if differences := list_differences(store, header["recipe"], recipe):
        raise ValueError(
            f"{store} was cropped again with other {' and '.join(differences)}, so this study "
            "cannot use it; move it away, and run again"
        )
    print(summarize(header))
    with atomic_write(link) as file:
        file.write(f"{store.name}\n".encode())


def describe_split(split: Split, sources: Sequence[str]) -> dict[str, Any]:
    """The facts that a study states about its data. Only sources that gave faces are named."""
    header = read_header(split.faces.path)
    fruitful = {
        part["given"]
        for part in header["recipe"]["inputs"]
        if header["counts"].get(part["source"], {}).get("kept")
    }
    return {
        "version": 1,
        "fingerprint": split.faces.fingerprint,
        "faces": header["faces"],
        "people": header["people"],
        "counts": total_counts(header["counts"]),
        "sources": [name for given, name in enumerate(sources) if given in fruitful],
        "split": split.by,
        "train": split.n_train,
        "test": split.n_test,
    }
