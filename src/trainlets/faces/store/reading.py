"""Reading a face store: shards of faces, and an index of those that count."""

import hashlib
import json
import os
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import cached_property
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from trainlets.faces import SIDE, face_shape
from trainlets.runtime.types import PathLike

VERSION = 2
HEADER, INDEX, SHARDS = "store.json", "index.npz", "shards"
NPY_HEADER_BYTES = 128
_OPEN_FILES = 128
_UNFINISHED = {
    "recipe": {"settings": dict, "inputs": [{"source": str, "size": int}], "cropping": int}
}
_FINISHED = {
    "recipe": _UNFINISHED["recipe"] | {"settings": {"size": int, "colour": bool}},
    "faces": int,
    "people": int,
    "counts": {str: {str: int}},
    "content_hash": str,
    "shards": [int],
}


@dataclass(frozen=True, eq=False, repr=False)
class Faces:
    """A read-only array-like of shape (n, *face_shape) and dtype uint8, read from disk on demand.

    Index it as an array. Faces are read, not mapped, so the process does not grow with use.
    """

    path: Path
    content_hash: str
    starts: np.ndarray  # Each shard's first row, then the total.
    rows: np.ndarray  # Over all shards; ~row stands for that row mirrored.
    face_shape: tuple[int, ...] = (SIDE, SIDE)

    dtype = np.dtype(np.uint8)

    @property
    def shape(self) -> tuple[int, ...]:
        return len(self), *self.face_shape

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @cached_property
    def fingerprint(self) -> str:
        """Changes whenever the pixels or their order do."""
        rows = self.rows.astype("<i8").tobytes()
        return hashlib.sha256(self.content_hash.encode() + rows).hexdigest()[:16]

    def subset(self, indices: ArrayLike | slice, mirror: bool = False) -> "Faces":
        """Select faces without reading them.

        Parameters
        ----------
        indices : array-like of int or bool, or slice
        mirror : bool, default=False
            Follow each face by its mirror copy.

        Returns
        -------
        Faces
        """
        rows = np.atleast_1d(self._select(indices))
        return replace(self, rows=np.stack([rows, ~rows], axis=1).ravel() if mirror else rows)

    def __len__(self) -> int:
        return len(self.rows)

    def __repr__(self) -> str:
        return f"<{len(self):,} faces of {self.path}>"

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return self[:].astype(dtype or self.dtype, copy=False)

    def __getitem__(self, key: Any) -> np.ndarray:
        first, *rest = key if isinstance(key, tuple) else (key,)
        rows = self._select(first)
        faces = np.empty((rows.size, *self.face_shape), self.dtype)
        for start in range(0, rows.size, _OPEN_FILES):
            batch = slice(start, start + _OPEN_FILES)
            self._read(rows.reshape(-1)[batch], faces[batch])
        if first is Ellipsis:
            return faces[key]
        faces = faces.reshape(*rows.shape, *self.face_shape)
        return faces[(slice(None),) * rows.ndim + tuple(rest)]

    def _select(self, key: Any) -> np.ndarray:
        return np.asarray(self.rows[list(key) if isinstance(key, range) else key])

    def _read(self, rows: np.ndarray, faces: np.ndarray) -> None:
        mirrored, face_bytes = rows < 0, prod(self.face_shape)
        rows = np.where(mirrored, ~rows, rows)
        shards = np.searchsorted(self.starts, rows, side="right") - 1
        offsets = NPY_HEADER_BYTES + (rows - self.starts[shards]) * face_bytes
        places = list(zip(shards.tolist(), offsets.tolist(), strict=True))
        with ExitStack() as stack:
            files = {
                shard: stack.enter_context(shard_path(self.path, shard).open("rb", buffering=0))
                for shard in set(shards.tolist())
            }
            if hasattr(os, "posix_fadvise"):
                # Ask for the whole batch first, so that the disk works on it all at once.
                for shard, offset in places:
                    descriptor = files[shard].fileno()
                    os.posix_fadvise(descriptor, offset, face_bytes, os.POSIX_FADV_WILLNEED)
            for face, (shard, offset) in zip(faces, places, strict=True):
                files[shard].seek(offset)
                if files[shard].readinto(face.data) != face_bytes:
                    raise ValueError(f"{shard_path(self.path, shard)} is truncated")
        faces[mirrored] = faces[mirrored, :, ::-1]


def load_faces(path: PathLike) -> Faces:
    """Open a finished store, as made by `trainlets crop` or by the workflow.

    Parameters
    ----------
    path : str or path-like
        The store's folder, or one of the workflow's `.store` files, which name a folder.

    Returns
    -------
    Faces
        A read-only array-like of shape (n, size, size), or (n, size, size, 3) in colour, and dtype
        uint8. Indexing it reads those faces from disk, and `subset` selects some without reading
        them. The learners take it as they would an array.

    Raises
    ------
    ValueError
        If the path is no store, or one that is unfinished, damaged or from a newer release.

    Examples
    --------
    >>> faces = load_faces("faces/")  # doctest: +SKIP
    >>> faces[:10].shape  # doctest: +SKIP
    (10, 128, 128)
    """
    folder = follow_link(Path(path))
    header = read_header(folder)
    if "content_hash" not in header:
        raise ValueError(f"{folder} is unfinished: run the command that began it again")
    shape = stored_shape(header["recipe"])
    for shard, count in enumerate(header["shards"]):
        file = shard_path(folder, shard)
        if not file.is_file() or file.stat().st_size != NPY_HEADER_BYTES + count * prod(shape):
            raise ValueError(f"{file} is missing or truncated")
    starts, (rows,) = np.cumsum([0, *header["shards"]]), read_index(folder, "rows")
    if rows.ndim != 1 or rows.dtype.kind != "i" or np.any((rows < 0) | (rows >= starts[-1])):
        raise ValueError(f"{folder / INDEX} lists faces that the store does not have")
    return Faces(folder.resolve(), header["content_hash"], starts, rows, shape)


def stored_shape(recipe: dict[str, Any]) -> tuple[int, ...]:
    """The shape of each face that a recipe gives."""
    return face_shape(recipe["settings"]["size"], recipe["settings"]["colour"])


def read_index(folder: Path, *names: str) -> list[np.ndarray]:
    try:
        with (folder / INDEX).open("rb") as file, np.lib.npyio.NpzFile(file) as index:
            return [np.asarray(index[name]) for name in names]
    except PermissionError:
        raise
    except Exception as error:  # NumPy and `zipfile` raise many kinds on damaged data.
        raise ValueError(f"{folder / INDEX} is missing or damaged ({error})") from error


def is_store(path: PathLike) -> bool:
    """Tell whether a path is a store, finished or not."""
    return (follow_link(Path(path)) / HEADER).is_file()


def read_header(folder: Path) -> dict[str, Any]:
    if not (folder / HEADER).is_file():
        raise ValueError(f"{folder} is not a face store: it has no {HEADER}")
    try:
        header = json.loads((folder / HEADER).read_bytes())
        version = header["trainlets_faces"]
    except (ValueError, KeyError, TypeError) as error:
        raise ValueError(f"{folder / HEADER} is not a face store's header") from error
    if version not in (1, VERSION):
        raise ValueError(
            f"{folder} has format version {version}, and this release reads up to {VERSION}"
        )
    if version == 1 and isinstance(header.get("recipe"), dict):
        header["recipe"]["cropping"] = 1
    if fits(header, {"recipe": {"settings": dict}}):
        # A store from before these settings holds what their defaults give.
        recipe = header["recipe"]
        recipe["settings"] = {"size": SIDE, "colour": False} | recipe["settings"]
    if not fits(header, _FINISHED if "content_hash" in header else _UNFINISHED):
        raise ValueError(f"{folder / HEADER} is damaged")
    return header


def fits(value: Any, form: Any) -> bool:
    """Tell whether JSON has a form: a type, [each item's form], or {key or `str` for all: form}."""
    if isinstance(form, list):
        return isinstance(value, list) and all(fits(item, form[0]) for item in value)
    if not isinstance(form, dict):
        return isinstance(value, form)
    if not isinstance(value, dict):
        return False
    if str in form:
        return fits(list(value.values()), [form[str]])
    return all(key in value and fits(value[key], form[key]) for key in form)


def shard_path(folder: Path, shard: int, suffix: str = ".npy") -> Path:
    return folder / SHARDS / f"{shard:06d}{suffix}"


def follow_link(path: Path) -> Path:
    """The folder that one of the workflow's `.store` files names. Any other path is itself."""
    if path.suffix == ".store" and path.is_file():
        return path.parent / path.read_text(encoding="utf-8").strip()
    return path
