"""The container of every saved model and checkpoint: a NumPy .npz with a JSON header."""

import json
import os
import zipfile
from collections.abc import Mapping
from typing import Any

import numpy as np

from trainlets.files import atomic_write

PathLike = str | os.PathLike[str]


def write_archive(
    path: PathLike, kind: str, version: int, header: Mapping[str, Any], arrays: Mapping[str, Any]
) -> None:
    text = json.dumps({"format": f"trainlets {kind}", "version": version, **header})
    with atomic_write(path) as file:
        np.savez(file, header=np.array(text), allow_pickle=False, **arrays)


def read_archive(path: PathLike, kind: str, version: int) -> tuple[dict[str, Any], dict[str, Any]]:
    try:
        with open(path, "rb") as file, np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:  # noqa: PTH123
            header = json.loads(str(archive["header"]))
            found, written_as = header["format"], int(header["version"])
            arrays = {name: archive[name] for name in archive.files if name != "header"}
    except (zipfile.BadZipFile, KeyError, ValueError, TypeError, EOFError) as error:
        raise ValueError(f"{path} is not a trainlets {kind}, or is damaged ({error})") from error
    if found != f"trainlets {kind}":
        raise ValueError(f"{path} is a {found}, not a trainlets {kind}")
    if written_as > version:
        raise ValueError(
            f"{path} has format version {written_as}, and this release reads up to {version}; "
            "upgrade trainlets"
        )
    return header, arrays
