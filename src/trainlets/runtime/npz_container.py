"""The container of every saved model and checkpoint: a NumPy .npz with a JSON header."""

import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from trainlets.runtime.atomic_files import atomic_write
from trainlets.runtime.types import PathLike
from trainlets.runtime.validation import check_count


def write_archive(
    path: PathLike,
    kind: str,
    version: int,
    header: Mapping[str, Any],
    arrays: Mapping[str, ArrayLike],
) -> None:
    text = json.dumps({"format": f"trainlets {kind}", "version": version, **header})
    with atomic_write(path) as file:
        np.savez(file, header=np.array(text), allow_pickle=False, **arrays)


def read_archive(
    path: PathLike, kind: str, version: int
) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    with open(path, "rb") as file:  # noqa: PTH123
        try:
            with np.lib.npyio.NpzFile(file, allow_pickle=False) as archive:
                header = json.loads(str(archive["header"]))
                found, written_as = header["format"], check_count(header["version"], "version")
                # A member that is no array comes as bytes.
                arrays = {name: np.asarray(archive[name]) for name in archive if name != "header"}
        except Exception as error:  # Zip, zlib and NumPy raise many kinds on a damaged file.
            message = f"{path} is not a trainlets {kind}, or is damaged ({error})"
            raise ValueError(message) from error
    if found != f"trainlets {kind}":
        raise ValueError(f"{path} is a {found}, not a trainlets {kind}")
    if written_as > version:
        raise ValueError(
            f"{path} has format version {written_as}, and this release reads up to {version}; "
            "upgrade trainlets"
        )
    return header, arrays


@contextmanager
def damaged(path: PathLike) -> Iterator[None]:
    """Blame the file for whatever goes wrong while its contents are taken in."""
    try:
        yield
    except KeyError as error:
        raise ValueError(f"{path} is damaged: it lacks {error}") from error
    except (
        ArithmeticError, AttributeError, IndexError, RecursionError, TypeError, ValueError
    ) as error:  # fmt: skip
        raise ValueError(f"{path} is damaged: {error}") from error


def check_array(
    array: np.ndarray, name: str, shape: tuple[int, ...], dtype: DTypeLike, least: float = -np.inf
) -> np.ndarray:
    if array.shape != shape or array.dtype != dtype:
        expected = f"{np.dtype(dtype)} of shape {shape}"
        raise ValueError(f"{name} is {array.dtype} of shape {array.shape}, and not {expected}")
    if not (np.isfinite(array).all() and (array >= least).all()):
        raise ValueError(f"{name} holds values that cannot be right")
    return array
