"""The account of every input: the manifest, the counts and a sample to look at."""

import csv
import io
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from trainlets.faces.cropping.record import Record
from trainlets.faces.photos.sources import Part
from trainlets.faces.store.photo_index import PhotoIndex
from trainlets.faces.store.shards import read_shards
from trainlets.runtime.atomic_files import atomic_write

MANIFEST = "manifest.csv"
_BOX = ("left", "top", "size", "angle", "confidence")
_COLUMNS = ("face", "status", "reason", "source", "photo", "person", *_BOX)
_KEPT_SAMPLES, _DROPPED_SAMPLES = 20, 10


@dataclass
class Account:
    """The number of files of each status, by source, and a few records of each status."""

    counts: dict[str, Counter[str]] = field(default_factory=lambda: defaultdict(Counter))
    samples: dict[str, list[Record]] = field(default_factory=lambda: defaultdict(list))

    def add(self, source: str, record: Record) -> None:
        self.counts[source][record["status"]] += 1
        samples = self.samples[record["status"]]
        if record["status"] != "kept":
            if len(samples) < _DROPPED_SAMPLES:
                samples.append(record)
        elif "preview" in record:
            samples.append(record)
            samples.sort(key=lambda sample: sample["lot"])
            del samples[_KEPT_SAMPLES:]


def write_manifest(folder: Path, parts: Sequence[Part], photo_index: PhotoIndex) -> Account:
    """Write a row for each face found, and one for each file without any."""
    account = Account()
    faces = 0
    with atomic_write(folder / MANIFEST) as file:
        # With a byte-order mark, spreadsheets show accents rightly.
        text = io.TextIOWrapper(file, "utf-8-sig", errors="backslashreplace", newline="")
        writer = csv.writer(text)
        writer.writerow(_COLUMNS)
        for record in _mark_repeats(folder, photo_index):
            part = parts[record["part"]]
            account.add(part.source, record)
            person = photo_index.person(record) if "boxes" in record else ""
            boxes = record.get("boxes") or [[record["status"], *[""] * len(_BOX)]]
            for status, *box in boxes:
                status = record["status"] if status == "kept" else status
                words = (record.get("reason", ""), part.path, record["name"], person)
                face = faces if status == "kept" else ""
                writer.writerow([face, status, *map(_as_text, words), *box])
                faces += status == "kept"
                person = ""  # The name belongs to the main face alone.
        text.detach()
    return account


def _mark_repeats(folder: Path, photo_index: PhotoIndex) -> Iterator[Record]:
    """Yield all records. Those with faces get their first row; repeats get their status."""
    first_face = np.zeros(len(photo_index.original), np.int64)
    photo = row = face = 0
    for shard in read_shards(folder):
        for record in shard["records"]:
            if record["status"] == "kept":
                count = sum(box[0] == "kept" for box in record["boxes"])
                record["row"], first_face[photo] = row, face
                if (original := photo_index.original[photo]) == photo:
                    face += count
                else:
                    reason = f"a copy of the photo of face {first_face[original]}"
                    record |= {"status": "duplicate", "reason": reason}
                photo, row = photo + 1, row + count
            yield record


def _as_text(cell: str) -> str:
    """Keep a spreadsheet from running a file's name as a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
