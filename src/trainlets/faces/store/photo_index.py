"""Relating the photos of all shards: which are copies, and who is in which."""

import hashlib
import os
from array import array
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from trainlets.faces.cropping.record import Record
from trainlets.faces.photos.duplicates import HASH_BYTES, find_copies
from trainlets.faces.photos.people import comparable, identify
from trainlets.faces.photos.sources import Part
from trainlets.faces.store.reading import Faces
from trainlets.faces.store.shards import read_shards

NOBODY = -1


class PhotoIndex:
    """A few numbers for each photo that gave a face, in the order of the shards.

    Attributes
    ----------
    shard_sizes : list of int
    all_faces : Faces
        Every face in the shards, repeats included.
    original : ndarray of shape (n_photos,)
        The first copy of each photo: itself, unless it is a repeat.
    """

    def __init__(self, folder: Path, parts: Sequence[Part], face_shape: tuple[int, ...]) -> None:
        self._parts = parts
        self._names: dict[str, str] = {}
        self._folders: dict[str, set[str]] = defaultdict(set)
        self.shard_sizes: list[int] = []
        digest = hashlib.sha256()
        for shard in read_shards(folder):
            self.shard_sizes.append(shard["faces"])
            digest.update(shard["sha256"].encode())
            for record in shard["records"]:
                self._note_names(record)
        # Sources of one folder each, as from `people/*`, are told apart among themselves.
        lone = {min(folders) for folders in self._folders.values() if len(folders) == 1}
        self._lone_folders_differ = sum(folder.endswith("/") for folder in lone) > 1
        starts = np.cumsum([0, *self.shard_sizes])
        self.all_faces = Faces(
            folder, digest.hexdigest(), starts, np.arange(starts[-1]), face_shape
        )

        numbers, hashes = array("q"), bytearray()
        for shard in read_shards(folder):
            for record in (r for r in shard["records"] if r["status"] == "kept"):
                kept = [box[0] == "kept" for box in record["boxes"]]
                person, scene = comparable(self.person(record)), self._identify(record)[1]
                numbers.extend([sum(kept), len(kept), kept[0], _number(person), _number(scene)])
                hashes += bytes.fromhex(record["hash"])
        table = np.frombuffer(numbers, np.int64).reshape(-1, 5)
        self._kept, self._found, self._has_main, self._person, self._scene = table.T
        self._first_row = np.cumsum(self._kept) - self._kept
        self._copies = find_copies(
            np.frombuffer(hashes, np.uint8).reshape(-1, HASH_BYTES),
            lambda photo: self.all_faces[self._first_row[photo]],
        )
        self.original = _first_of_group(len(table), self._copies)

    def person(self, record: Record) -> str:
        """Whom a photo is filed under, or "". A folder that holds all the photos names nobody."""
        person = self._identify(record)[0]
        if person.endswith("/"):
            is_one_of_several = len(self._folders[self._source(record)]) > 1
            if is_one_of_several and "/" in record["name"]:
                return person[:-1]
            return person[:-1] if self._lone_folders_differ else ""
        return self._names.get(person, person) if person else ""

    def index(self) -> dict[str, np.ndarray]:
        """The arrays of `index.npz`, which docs/formats.md describes."""
        known = np.flatnonzero(self._scene != NOBODY)
        known = known[np.argsort(self._scene[known], kind="stable")]
        neighbours = np.stack([known[:-1], known[1:]], axis=1)
        cut_from_one = neighbours[self._scene[known[:-1]] == self._scene[known[1:]]]
        scene = _first_of_group(len(self._kept), np.concatenate([self._copies, cut_from_one]))

        photo = np.repeat(np.arange(len(scene)), self._kept)
        rows = np.flatnonzero(self.original[photo] == photo)
        photo = photo[rows]
        is_main = (rows == self._first_row[photo]) & (self._has_main[photo] == 1)
        named = self._person != NOBODY
        return {
            "rows": rows,
            "scene": scene[photo],
            "person": np.where(is_main, self._person[photo], NOBODY),
            "alone": self._found[photo] == 1,
            "mentions": np.unique(np.stack([scene[named], self._person[named]], axis=1), axis=0),
        }

    def _note_names(self, record: Record) -> None:
        self._names |= record.get("names", {})
        folders = self._folders[self._source(record)]
        if record["status"] == "kept" and len(folders) < 2:
            folders.add(self._identify(record)[0])

    def _identify(self, record: Record) -> tuple[str, str]:
        return identify(f"{self._parts[record['part']].album}/{record['name']}")

    def _source(self, record: Record) -> str:
        return self._parts[record["part"]].source


def _number(name: str) -> int:
    """Stand for a name by 63 bits, so that millions of them take little room."""
    if not name:
        return NOBODY
    return int.from_bytes(hashlib.sha256(os.fsencode(name)).digest()[:8]) >> 1


def _first_of_group(count: int, pairs: np.ndarray) -> np.ndarray:
    """For each item, the lowest one that a chain of pairs leads to."""
    links = coo_array((np.ones(len(pairs), bool), tuple(pairs.T)), shape=(count, count))
    group = connected_components(links, directed=False)[1]
    return np.unique(group, return_index=True)[1][group]
