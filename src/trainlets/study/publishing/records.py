"""A record: the tables and pictures of one finished job, in a folder that is never changed."""

import json
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from PIL import Image

from trainlets.images.mosaics import tile
from trainlets.runtime.atomic_files import atomic_write, write_json
from trainlets.study.publishing.contents import RECORD
from trainlets.study.tables import read_table, write_table

VERSION = 1
# As many as float32 holds, in which the errors were computed.
DIGITS = 7
# Where one of these columns has a single value, it is written once and not on every row.
_OFTEN_CONSTANT = (
    "group", "label", "seed", "threads", "device", "gram", "processor", "projected", "peak_mb",
    "quick_threads", "quick_gram",
)  # fmt: skip


class Record(NamedTuple):
    # Its settings and provenance.
    about: dict[str, Any]
    tables: Mapping[str, pd.DataFrame]
    # By file name, 8-bit images of shape (n, h, w) or (rows, columns, h, w).
    pictures: Mapping[str, np.ndarray] = {}


def write_record(folder: Path, record: Record) -> None:
    """Write it whole or not at all. One that is there already stays as it is."""
    if (folder / RECORD).exists():
        return
    partial = folder.with_name(f".{folder.name}.partial")
    shutil.rmtree(partial, ignore_errors=True)
    constants = {}
    for name, table in record.tables.items():
        same = [key for key in _OFTEN_CONSTANT if key in table and len(table[key].unique()) == 1]
        constants[name] = json.loads(table.iloc[0][same].to_json())
        write_table(table.drop(columns=same), partial / f"{name}.csv", DIGITS)
    for file, images in record.pictures.items():
        columns = images.shape[1] if images.ndim == 4 else None
        mosaic = Image.fromarray(tile(images.reshape(-1, *images.shape[-2:]), columns, gap=0))
        with atomic_write(partial / file) as written:
            kind = Image.registered_extensions()[Path(file).suffix]
            mosaic.save(written, kind, optimize=True, quality=90)
    shapes = {file: images.shape for file, images in record.pictures.items()}
    layout = {"constants": constants, "pictures": shapes}
    write_json(partial / RECORD, {"version": VERSION} | record.about | layout, indent=1)
    partial.rename(folder)


def read_record(folder: Path) -> Record:
    about = read_table(folder / RECORD)
    if about["version"] > VERSION:
        raise ValueError(f"{folder} was published by a later release of trainlets")
    tables = {
        name: read_table(folder / f"{name}.csv").assign(
            **{key: np.nan if value is None else value for key, value in constants.items()}
        )
        for name, constants in about["constants"].items()
    }
    pictures = {file: _untile(folder / file, shape) for file, shape in about["pictures"].items()}
    return Record(about, tables, pictures)


def _untile(file: Path, shape: list[int]) -> np.ndarray:
    *counts, height, width = shape
    with Image.open(file) as image:
        grid = np.asarray(image).reshape(-1, height, image.width // width, width)
    return grid.swapaxes(1, 2).reshape(-1, height, width)[: np.prod(counts)].reshape(shape)
