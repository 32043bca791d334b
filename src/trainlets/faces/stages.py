"""The workflow's data jobs."""

import hashlib
import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from trainlets.faces.build import build_store, make_recipe
from trainlets.faces.overview import summarize, total_counts
from trainlets.faces.settings import CropSettings
from trainlets.faces.sources import list_parts
from trainlets.faces.splits import Split
from trainlets.faces.store import read_header


def link_store(sources: Sequence[str], link: Path, settings: CropSettings, workers: int) -> None:
    """Build a store beside `link`, and write its name there.

    The name is a hash of its recipe. So studies share a store, none is ever overwritten, and
    finished shards outlive a failed job, whose outputs Snakemake deletes.
    """
    recipe = json.dumps(make_recipe(list_parts(sources), settings), sort_keys=True)
    name = hashlib.sha256(recipe.encode()).hexdigest()[:16]
    faces = build_store(sources, link.parent / name, settings, workers=workers, progress=True)
    print(summarize(read_header(faces.path)))
    link.write_text(f"{name}\n", encoding="utf-8")


def describe_split(split: Split, sources: Sequence[str]) -> dict[str, Any]:
    """The facts that a study states about its data."""
    header = read_header(split.faces.path)
    return {
        "version": 1,
        "fingerprint": split.faces.fingerprint,
        "faces": header["faces"],
        "people": header["people"],
        "counts": total_counts(header["counts"]),
        "sources": list(sources),
        "split": split.by,
        "train": split.n_train,
        "test": split.n_test,
    }
