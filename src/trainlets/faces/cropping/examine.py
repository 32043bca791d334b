"""One file in; its faces and its record out."""

import base64
import hashlib
import io
import math
import os
from dataclasses import replace
from pathlib import Path, PurePosixPath

import numpy as np
from PIL import Image

from trainlets.faces.cropping.detection import open_detector
from trainlets.faces.cropping.framing import RIGHT_ANGLE, Frame, cut_out
from trainlets.faces.cropping.record import Record
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.duplicates import hash_photo
from trainlets.faces.photos.name_tables import read_names
from trainlets.faces.photos.people import NAME_TABLES
from trainlets.faces.photos.sources import Entry
from trainlets.io.images.eight_bit import UnreadableImage, has_photo_suffix, read_image

PREVIEW_SIDE = 192
_PREVIEW_RATE = 64
_LEAST_INSIDE = 0.6


class Examiner:
    """Owns a detector, so one is made per process, and closed."""

    def __init__(self, settings: CropSettings) -> None:
        self._settings = settings
        self._detector = open_detector(settings)

    def close(self) -> None:
        self._detector.close()

    def examine(self, entry: Entry, position: int) -> tuple[Record, list[np.ndarray]]:
        """Return a file's record and its faces, the main one first."""
        record: Record = {"name": entry.name}
        if isinstance(entry.content, tuple):
            return _dropped(record, *entry.content)
        if PurePosixPath(entry.name).name in NAME_TABLES:
            return _name_table(record, entry.content)
        try:
            photo = read_image(entry.content, mode=None)
        except UnreadableImage as error:
            misnamed = error.reason == "not a photo" and has_photo_suffix(entry.name)
            return _dropped(record, "corrupt" if misnamed else error.reason, error.detail)
        except OSError as error:
            return _dropped(record, "unreadable", error.strerror or "")
        faces = self._crop(photo, record)
        # The lowest lots make a uniform sample. Only these can be among them, in the end.
        lot = draw_lot(f"{position} {entry.name}")
        if not faces or lot * (position + 1) < _PREVIEW_RATE:
            record |= {"lot": lot, "width": photo.width, "preview": _preview(photo)}
        return record, faces

    def _crop(self, photo: Image.Image, record: Record) -> list[np.ndarray]:
        if min(photo.size) < self._settings.min_size:
            return _dropped(record, "tiny", f"{photo.width}×{photo.height} pixels")[1]
        gray = photo if photo.mode == "L" else photo.convert("L")
        found = self._detector.detect(photo, gray)
        shown = gray
        if self._settings.colour:
            shown = photo if photo.mode == "RGB" else photo.convert("RGB")
        found.sort(key=lambda frame: -_prominence(frame, *photo.size))
        faces, record["boxes"] = [], []
        for frame in found:
            if not self._settings.level_eyes:
                frame = replace(frame, tilt=frame.quarter_turns * RIGHT_ANGLE)
            if frame.size < self._settings.min_size:
                status = "small face"
            elif frame.share_inside(*photo.size) < _LEAST_INSIDE:
                status = "face cut off"
            else:
                status = "kept"
                faces.append(cut_out(shown, frame, self._settings.size))
            box = (frame.corner.real, frame.corner.imag, frame.size, math.degrees(frame.tilt))
            record["boxes"].append([status, *(round(x, 1) for x in box), round(frame.score, 3)])
        if faces:
            record |= {"status": "kept", "hash": hash_photo(gray).hex()}
        else:
            record["status"] = record["boxes"][0][0] if found else "no face"
        return faces


def draw_lot(text: str) -> float:
    """A number in [0, 1) that looks random, but depends only on the text."""
    return int.from_bytes(hashlib.sha256(os.fsencode(text)).digest()[:6]) / 2**48


def _prominence(frame: Frame, width: int, height: int) -> float:
    """The main face is large and central."""
    return frame.size - abs(frame.centre - complex(width, height) / 2) / 2


def _dropped(record: Record, status: str, reason: str) -> tuple[Record, list[np.ndarray]]:
    record |= {"status": status, "reason": reason}
    return record, []


def _name_table(record: Record, content: bytes | Path) -> tuple[Record, list[np.ndarray]]:
    try:
        names = read_names(content if isinstance(content, bytes) else content.read_bytes())
    except (ValueError, OSError) as error:
        return _dropped(record, "corrupt", str(error))
    return _dropped(record | {"names": names}, "side file", "read for people's names")


def _preview(photo: Image.Image) -> str:
    scale = PREVIEW_SIDE / max(photo.size)
    small = photo.resize([max(1, round(length * scale)) for length in photo.size], reducing_gap=2)
    small.info.clear()
    file = io.BytesIO()
    small.save(file, "JPEG", quality=90)
    return base64.b64encode(file.getvalue()).decode()
