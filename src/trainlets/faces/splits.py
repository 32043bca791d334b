"""Seeded splits into training and test faces, kept as lists of indices."""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from trainlets.faces.store.reading import INDEX, Faces, fits, load_faces, read_index
from trainlets.runtime.npz_container import read_archive, write_archive
from trainlets.runtime.types import PathLike

VERSION = 1


@dataclass(frozen=True, eq=False)
class Split:
    """Two lists of indices into `faces`, each shuffled, so that any prefix is a random sample."""

    faces: Faces
    by: str
    train_indices: np.ndarray
    test_indices: np.ndarray

    @property
    def n_train(self) -> int:
        return len(self.train_indices)

    @property
    def n_test(self) -> int:
        return len(self.test_indices)

    def train(self, n: int | None = None, mirror: bool = False) -> Faces:
        """The first `n` training faces, or all. With `mirror`, half are the others' copies."""
        return self._first(self.faces.subset(self.train_indices, mirror), n, "training")

    def test(self, n: int | None = None) -> Faces:
        """The first `n` test faces, or all."""
        return self._first(self.faces.subset(self.test_indices), n, "test")

    def count_named_tests(self, n: int | None = None) -> int:
        """How many of the first `n` test faces show a named person who is not trained on."""
        if self.by != "person":
            return 0
        scene, _, mentions = _read_relations(self.faces)
        return int(np.isin(scene[self.test_indices[:n]], mentions[:, 0]).sum())

    def save(self, path: PathLike) -> None:
        """Write the indices, with the way from that file to the store."""
        header = {
            "store": os.path.relpath(self.faces.path, Path(path).resolve().parent),
            "fingerprint": self.faces.fingerprint,
            "by": self.by,
        }
        indices = {"train": self.train_indices, "test": self.test_indices}
        write_archive(path, "split", VERSION, header, indices)

    def _first(self, faces: Faces, n: int | None, kind: str) -> Faces:
        if n is not None and n > len(faces):
            raise ValueError(
                f"too few faces: {n:,} {kind} faces are needed, and the split by {self.by} "
                f"has {len(faces):,}. Add photos, or choose a smaller scale"
            )
        return faces.subset(slice(n))


def make_split(
    store: PathLike,
    n_test: int,
    *,
    by: str = "person",
    per_person: int = 3,
    seed: int = 0,
) -> Split:
    """Hold out `n_test` faces of a store, and train on all that is unrelated to them.

    Test faces come from photos with one face. No photo or copy of one is on both sides.

    Parameters
    ----------
    store : path
    n_test : int
    by : {"person", "image"}
        By person, no photo filed under a test person is trained on. A photo that is filed under
        nobody counts as a person of its own; if all are, the split is by image.
    per_person : int
        The most test faces of one person, in a split by person.
    seed : int
    """
    if by not in ("person", "image"):
        raise ValueError(f'a split is by "person" or by "image", not by {by!r}')
    if n_test < 1 or per_person < 1:
        raise ValueError(f"n_test and per_person must be positive, not {n_test} and {per_person}")
    faces = load_faces(store)
    scene, alone, mentions = _read_relations(faces)
    by = by if len(mentions) else "image"
    random = np.random.default_rng(seed)

    # People are non-negative numbers, so ~scene gives every other scene an owner of its own.
    owner = ~scene
    if by == "person":
        first, last = (np.searchsorted(mentions[:, 0], scene, side) for side in ("left", "right"))
        owner[last > first] = mentions[first[last > first], 1]
        alone &= last - first <= 1
    test = _draw(np.flatnonzero(alone), owner, per_person if by == "person" else 1, random)
    if len(test) < n_test:
        raise ValueError(
            f"too few faces: {n_test:,} test faces are needed, and a split by {by} can hold out "
            f"{len(test):,} of the {len(faces):,}. Add photos, choose a smaller scale, "
            "or set split=image if the folders are not people"
        )
    test = random.permutation(test[:n_test])
    related = np.concatenate([scene[test], mentions[np.isin(mentions[:, 1], owner[test]), 0]])
    return Split(faces, by, random.permutation(np.flatnonzero(~np.isin(scene, related))), test)


def load_split(path: PathLike) -> Split:
    """Open a saved split, and the store that it was made from."""
    header, indices = read_archive(path, "split", VERSION)
    if not fits(header, {"store": str, "fingerprint": str, "by": str}):
        raise ValueError(f"{path} is damaged: its header is incomplete")
    faces = load_faces(Path(path).resolve().parent / header["store"])
    if faces.fingerprint != header["fingerprint"]:
        raise ValueError(f"{faces.path} has changed since the split {path} was made")
    for side in (np.asarray(indices.get(name, np.nan)) for name in ("train", "test")):
        if side.ndim != 1 or side.dtype.kind != "i" or np.any((side < 0) | (side >= len(faces))):
            raise ValueError(f"{path} is damaged: it does not list faces of its store")
    return Split(faces, header["by"], indices["train"], indices["test"])


def _read_relations(faces: Faces) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    scene, alone, mentions = read_index(faces.path, "scene", "alone", "mentions")
    kinds = [array.dtype.kind for array in (scene, alone, mentions)]
    shapes = [scene.shape, alone.shape, mentions.shape[1:]]
    if kinds != ["i", "b", "i"] or shapes != [(len(faces),), (len(faces),), (2,)]:
        raise ValueError(f"{faces.path / INDEX} does not fit the store's faces")
    return scene, alone, mentions


def _draw(
    candidates: np.ndarray, owner: np.ndarray, each: int, random: np.random.Generator
) -> np.ndarray:
    """List the owners in a random order, with up to `each` random candidates of each."""
    candidates = random.permutation(candidates)
    owners, which = np.unique(owner[candidates], return_inverse=True)
    turn = random.permutation(len(owners))[which]
    order = np.argsort(turn, kind="stable")
    place = np.arange(len(order)) - np.searchsorted(turn[order], turn[order])
    return candidates[order[place < each]]
