"""Finding faces, with MediaPipe or with OpenCV's Haar cascade."""

import itertools
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image

from trainlets.faces.framing import Frame, cut_out
from trainlets.faces.settings import CropSettings

# One pass finds a face that spans this share of the view: either model in gray, and the
# full-range one in colour.
_REACH_IN_GRAY, _REACH_IN_COLOUR = 1 / 5, 1 / 12
_SEARCH_SIDE, _CLOSE_SIDE = 192, 128  # The models' input sizes. MediaPipe shrinks with aliasing.
_SURE = 0.7
_HAAR_SIDE = 1600


class MediaPipeDetector:
    """The full-range model searches, and the short-range one places the key points."""

    def __init__(self, settings: CropSettings) -> None:
        self._settings = settings
        self._search = open_model(settings.models[0], settings.min_confidence)
        self._close = open_model(settings.models[-1], settings.min_confidence)

    def detect(self, photo: Image.Image, gray: Image.Image) -> list[Frame]:
        """Find the faces of a photo, given as it is and in gray.

        Key points always come from the gray one if they can, so colour does not move a crop.
        """
        longer, min_size = max(photo.size), self._settings.min_size
        faces: list[Frame] = []
        if longer * _REACH_IN_GRAY <= min_size and longer <= 3 * _CLOSE_SIDE:
            # In a small photo the faster model sees every face that is large enough.
            for face in run_model(self._close, np.asarray(gray)):
                faces += [face] if face.score >= _SURE else self._look_closely(gray, face)
        if not faces:
            views = _views(photo, min_size)
            found = [f for view in views for f in _look(self._search, photo, view, _SEARCH_SIDE)]
            faces = [f for face in _distinct(found) for f in self._look_closely(gray, face)]
        if not faces:
            # A face that fills the photo is found only with a margin around it.
            whole = Frame(complex(*photo.size) / 2, 1.3 * longer)
            for face in _look(self._close, gray, whole, _CLOSE_SIDE):
                faces += self._look_closely(gray, face) or [face]
        return _distinct(faces)

    def close(self) -> None:
        self._search.close()
        self._close.close()

    def _look_closely(self, gray: Image.Image, face: Frame) -> list[Frame]:
        """Sharpen the key points. A doubtful face that is not seen again was none."""
        seen = _look(self._close, gray, Frame(face.centre, 2 * face.size), _CLOSE_SIDE)
        same = [other for other in seen if face.is_same_face(other)]
        return same[:1] or ([face] if face.score >= _SURE else [])


class HaarDetector:
    """Frontal faces only, with no key points and no scores."""

    def __init__(self, settings: CropSettings) -> None:
        bundled = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
        path = settings.models[0] if settings.models else str(bundled)
        try:
            self._cascade = cv2.CascadeClassifier(path)
        except (cv2.error, SystemError) as error:
            raise ValueError(f"{path} is not a Haar cascade") from error

    def detect(self, photo: Image.Image, gray: Image.Image) -> list[Frame]:
        shrink = math.ceil(max(gray.size) / _HAAR_SIDE)
        pixels = np.asarray(gray.reduce(shrink))
        margin = min(min(pixels.shape) // 5, 32)
        padded = np.pad(pixels, margin, mode="edge")
        boxes = self._cascade.detectMultiScale(padded, 1.15, 4, minSize=(24, 24))
        # On LFW, MediaPipe's frames are as large as these boxes, and a little lower.
        frames = [
            Frame(complex(x - margin + size / 2, y - margin + size * 0.55), float(size))
            for x, y, size, _ in sorted(map(tuple, boxes))
        ]
        return _distinct([frame.moved(shrink, 0) for frame in frames])

    def close(self) -> None:
        pass


def open_detector(settings: CropSettings) -> MediaPipeDetector | HaarDetector:
    """The caller closes it."""
    return (HaarDetector if settings.detector == "haar" else MediaPipeDetector)(settings)


def open_model(path: str, min_confidence: float) -> Any:
    try:
        from mediapipe.tasks.python import BaseOptions, vision

        options = vision.FaceDetectorOptions(
            BaseOptions(model_asset_buffer=Path(path).read_bytes()),
            min_detection_confidence=min_confidence,
        )
        with _quietly():
            return vision.FaceDetector.create_from_options(options)
    except (RuntimeError, ValueError) as error:
        raise ValueError(f"{path} is not a MediaPipe face model: {error}") from error
    except OSError as error:
        raise OSError(
            f"MediaPipe cannot start ({error}). On Debian or Ubuntu it needs "
            "`apt install libegl1 libgles2 libgl1 libglib2.0-0`"
        ) from error


def run_model(model: Any, pixels: np.ndarray) -> list[Frame]:
    """One pass of a MediaPipe model over (height, width) or (height, width, 3) pixels."""
    import mediapipe

    height, width = pixels.shape[:2]
    colour = cv2.cvtColor(pixels, cv2.COLOR_GRAY2RGB) if pixels.ndim == 2 else pixels
    frames = []
    for face in model.detect(mediapipe.Image(mediapipe.ImageFormat.SRGB, colour)).detections:
        left_eye, right_eye, _, mouth, *_ = (
            complex(point.x * width, point.y * height) for point in face.keypoints
        )
        frames.append(Frame.around(left_eye, right_eye, mouth, face.categories[0].score))
    return frames


@contextmanager
def _quietly() -> Iterator[None]:
    """MediaPipe's native code chatters as it starts. Its errors still come, as exceptions."""
    with os.fdopen(os.dup(2), "wb") as errors, Path(os.devnull).open("wb") as nowhere:
        os.dup2(nowhere.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(errors.fileno(), 2)


def _look(model: Any, photo: Image.Image, view: Frame, side: int) -> list[Frame]:
    pixels = cut_out(photo, view, side, black_outside=True)
    return [face.moved(view.size / side, view.corner) for face in run_model(model, pixels)]


def _views(photo: Image.Image, min_size: int) -> Iterator[Frame]:
    """The whole photo, then overlapping tiles while smaller faces are still wanted."""
    size, reach = photo.size, _REACH_IN_GRAY if photo.mode == "L" else _REACH_IN_COLOUR
    for tiles in (1, 2, 4, 8):
        step = max(size) / tiles
        side = step if tiles == 1 else 1.25 * step
        across, down = (math.ceil(length / step - 1e-9) for length in size)
        for row, column in itertools.product(range(down), range(across)):
            centre = complex((column + 0.5) * size[0] / across, (row + 0.5) * size[1] / down)
            yield Frame(centre, side)
        if side * reach <= min_size:
            return


def _distinct(faces: list[Frame]) -> list[Frame]:
    kept: list[Frame] = []
    for face in sorted(faces, key=lambda face: (-face.score, -face.size)):
        if not any(map(face.is_same_face, kept)):
            kept.append(face)
    return kept
