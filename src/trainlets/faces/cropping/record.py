"""What became of one input file, as a shard's `.json` keeps it."""

from typing import Any, TypedDict


class Record(TypedDict, total=False):
    name: str  # Within its part.
    status: str
    reason: str  # Why it gave no face.
    part: int  # With `file`, the position to resume from after it.
    file: int
    boxes: list[list[Any]]  # For each face found: status, left, top, size, angle, confidence.
    hash: str  # Of a photo that gave a face, to find its copies.
    names: dict[str, str]  # Of people, if the file is a table of them.
    lot: float  # The previews with the lowest lots are shown.
    preview: str  # A small JPEG in base 64.
    width: int  # Of the photo behind the preview.
    row: int  # Of its first face, over all shards. Worked out for the manifest, and not stored.
