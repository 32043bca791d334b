"""The saved tables that figures and claims read: CSV for numbers, NPZ for pictures."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trainlets.runtime.atomic_files import atomic_write
from trainlets.runtime.types import PathLike

# A data frame, arrays or parsed JSON, by the suffix of the file that each came from.
Tables = Mapping[str, Any]
Arrays = Mapping[str, np.ndarray]


def write_table(
    table: pd.DataFrame | Mapping[str, Any], path: PathLike, digits: int | None = None
) -> None:
    """Write a data frame as CSV, to so many `digits`, and a mapping as JSON or NPZ by suffix."""
    with atomic_write(path) as file:
        if isinstance(table, pd.DataFrame):
            numbers = f"%.{digits}g" if digits else None
            table.to_csv(file, index=False, lineterminator="\n", float_format=numbers)
        elif Path(path).suffix == ".json":
            file.write(json.dumps(table, indent=2).encode())
        else:
            np.savez_compressed(file, allow_pickle=False, **table)


def read_table(path: PathLike) -> Any:
    """Read a CSV file as a data frame, and an NPZ or JSON file as a dictionary."""
    if Path(path).suffix == ".json":
        return json.loads(Path(path).read_bytes())
    if Path(path).suffix == ".npz":
        with np.load(path, allow_pickle=False) as arrays:
            return dict(arrays)
    # "None" and "NA" are names here; only an empty cell is missing.
    return pd.read_csv(path, keep_default_na=False, na_values=[""])


def read_tables(paths: Mapping[str, PathLike | Sequence[PathLike]]) -> dict[str, Any]:
    """Read named tables. A list of CSV files under one name is read as one table."""
    return {
        name: read_table(path)
        if isinstance(path, str | os.PathLike)
        else pd.concat(map(read_table, path), ignore_index=True)
        for name, path in paths.items()
    }
