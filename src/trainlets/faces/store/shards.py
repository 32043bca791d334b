"""A shard: the faces of a run of files in a `.npy`, and their records in a `.json`."""

import hashlib
import io
import itertools
import json
import zlib
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

import numpy as np

from trainlets.faces.cropping.record import Record
from trainlets.faces.store.reading import fits, shard_path
from trainlets.runtime.atomic_files import atomic_write, write_json

SHARD_FILES = 512
_DROPPED_PREVIEWS = 8
_FORM = {
    "faces": int,
    "sha256": str,
    "records": [{"name": str, "status": str, "part": int, "file": int}],
}


class Shard(TypedDict):
    faces: int
    sha256: str  # Of the `.npy`.
    records: list[Record]


def write_shard(
    folder: Path,
    shard: int,
    results: Iterable[tuple[Record, list[np.ndarray]]],
    face_shape: tuple[int, ...],
) -> bool:
    """Write the next `SHARD_FILES` results; False if there are none. The records commit it."""
    records, faces = [], []
    dropped: Counter[str] = Counter()
    for record, crops in itertools.islice(results, SHARD_FILES):
        dropped[record["status"]] += not crops
        if dropped[record["status"]] > _DROPPED_PREVIEWS:
            record.pop("preview", None)
        records.append(record)
        faces += crops
    if not records:
        return False
    digest = _write_faces(shard_path(folder, shard), faces, face_shape)
    content = {"faces": len(faces), "sha256": digest, "records": records}
    write_json(shard_path(folder, shard, ".json"), content | {"checksum": _checksum(content)})
    return True


def _write_faces(path: Path, faces: list[np.ndarray], face_shape: tuple[int, ...]) -> str:
    """Write a `.npy`, and return its hash. `np.save` would copy all, and hide why a write fails."""
    header, digest = io.BytesIO(), hashlib.sha256()
    layout = {"descr": "|u1", "fortran_order": False, "shape": (len(faces), *face_shape)}
    np.lib.format.write_array_header_1_0(header, layout)
    with atomic_write(path) as file:
        for piece in itertools.chain([header.getvalue()], (face.tobytes() for face in faces)):
            file.write(piece)
            digest.update(piece)
    return digest.hexdigest()


def count_shards(folder: Path) -> int:
    """The number of finished shards, up to the first gap."""
    return next(
        shard
        for shard in itertools.count()
        if not all(shard_path(folder, shard, suffix).exists() for suffix in (".npy", ".json"))
    )


def read_shard(folder: Path, shard: int) -> Shard:
    path = shard_path(folder, shard, ".json")
    with suppress(ValueError):
        content = json.loads(path.read_bytes())
        if fits(content, _FORM) and content.pop("checksum", None) in (None, _checksum(content)):
            return content
    raise ValueError(f"{path} is damaged: delete it, and run the command again")


def read_shards(folder: Path) -> Iterator[Shard]:
    return (read_shard(folder, shard) for shard in range(count_shards(folder)))


def _checksum(content: object) -> int:
    return zlib.crc32(json.dumps(content).encode())
