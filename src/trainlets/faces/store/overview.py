"""What a person looks at: the summary, the contact sheet, and originals beside their crops."""

import base64
import unicodedata
from collections import Counter
from collections.abc import Mapping
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from trainlets.faces.cropping.examine import PREVIEW_SIDE
from trainlets.faces.cropping.record import Record
from trainlets.faces.store.manifest import Account
from trainlets.faces.store.reading import Faces
from trainlets.io.images.eight_bit import read_image
from trainlets.runtime.atomic_files import atomic_write

CONTACT_SHEET, SAMPLES = "contact_sheet.png", "samples.npz"
_COLUMNS, _CELL, _GAP, _TITLE, _LABEL = 10, 128, 6, 30, 18
_LISTED_SOURCES = 12


def total_counts(counts: Mapping[str, Mapping[str, int]]) -> dict[str, int]:
    """Add up the sources' counts of files, the commonest status first."""
    return dict(sum(map(Counter, counts.values()), Counter[str]()).most_common())


def describe_counts(counts: dict[str, int]) -> str:
    return ", ".join(f"{count:,} {status}" for status, count in counts.items()) or "no files"


def summarize(header: dict[str, Any]) -> str:
    """Say in a few lines what a finished store's header holds."""
    lines = [f"{header['faces']:,} faces of {header['people']:,} named people. Files by source:"]
    sources = {
        p["source"]: header["counts"].get(p["source"], {}) for p in header["recipe"]["inputs"]
    }
    if len(sources) > _LISTED_SOURCES:  # A shell's wildcard can give thousands.
        sources = {f"all {len(sources):,}": total_counts(sources)}
    lines += [f"  {source}: {describe_counts(counts)}" for source, counts in sources.items()]
    if limit := header["recipe"]["settings"].get("max_photos"):
        lines.append(f"The limit was {limit} photos.")
    return "\n".join(lines).encode(errors="backslashreplace").decode()


def write_contact_sheet(folder: Path, account: Account, faces: Faces) -> None:
    """Draw a few files of each status: the face where there is one, else the photo."""
    counts = total_counts(account.counts)
    statuses = sorted(counts, key=lambda status: status != "kept")
    rows = {status: -(-len(account.samples[status]) // _COLUMNS) for status in statuses}
    cell_width, cell_height = _CELL + _GAP, _CELL + _LABEL
    height = sum(_TITLE + count * cell_height for count in rows.values()) + _GAP
    sheet = Image.new("RGB", (_COLUMNS * cell_width + _GAP, height), "white")
    draw = ImageDraw.Draw(sheet)
    title_font, label_font = ImageFont.load_default(16), ImageFont.load_default(11)
    top = 0
    for status in statuses:
        samples = account.samples[status]
        title = f"{status}: {len(samples)} of {counts[status]:,} files"
        draw.text((_GAP, top + 8), title, "black", title_font)
        for place, record in enumerate(samples):
            x = _GAP + place % _COLUMNS * cell_width
            y = top + _TITLE + place // _COLUMNS * cell_height
            draw.rectangle((x, y, x + _CELL - 1, y + _CELL - 1), "gainsboro")
            if "row" in record:
                face = Image.fromarray(faces[record["row"]])
                sheet.paste(face.resize((_CELL, _CELL)), (x, y))
            elif "preview" in record:
                photo = _preview(record)
                photo.thumbnail((_CELL, _CELL))
                sheet.paste(photo, (x, y))
            draw.text((x, y + _CELL + 1), _label(record["name"]), "black", label_font)
        top += _TITLE + rows[status] * cell_height
    with atomic_write(folder / CONTACT_SHEET) as file:
        sheet.save(file, "PNG", compress_level=1)


def write_samples(folder: Path, account: Account, faces: Faces) -> None:
    """Save up to 20 random photos, each centred on white, with a face's box and its crop."""
    records = account.samples["kept"]
    originals = np.full((len(records), PREVIEW_SIDE, PREVIEW_SIDE, 3), 255, np.uint8)
    boxes, angles = np.zeros((len(records), 4)), []
    for original, box, record in zip(originals, boxes, records, strict=True):
        photo = _preview(record)
        x, y = ((PREVIEW_SIDE - length) // 2 for length in photo.size)
        original[y : y + photo.height, x : x + photo.width] = np.asarray(photo)
        left, top, size, angle = next(found[1:5] for found in record["boxes"] if found[0] == "kept")
        angles.append(angle)
        box[:] = np.array([left, top, size, size]) * photo.width / record["width"] + [x, y, 0, 0]
    crops = faces[[record["row"] for record in records]]
    with atomic_write(folder / SAMPLES) as file:
        np.savez_compressed(
            file, version=1, originals=originals, boxes=boxes, angles=angles, crops=crops
        )


def _preview(record: Record) -> Image.Image:
    return read_image(base64.b64decode(record["preview"]), "RGB")


def _label(name: str) -> str:
    """The end of a path, in the letters that Pillow's own font has."""
    short = unicodedata.normalize("NFKD", "/".join(PurePosixPath(name).parts[-2:]))
    short = " ".join(short.encode("ascii", "ignore").decode().split())
    return short if len(short) <= 20 else f"..{short[-18:]}"
