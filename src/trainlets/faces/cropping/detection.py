"""Finding faces, with MediaPipe or with OpenCV's Haar cascade."""

import itertools
import math
import os
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from trainlets.faces.cropping.framing import RIGHT_ANGLE, Frame, cut_out
from trainlets.faces.cropping.settings import CropSettings

if TYPE_CHECKING:
    from mediapipe.tasks.python.vision import FaceDetector

# One pass finds a face that spans this share of the view: either model in gray, and the
# full-range one in colour.
_REACH_IN_GRAY, _REACH_IN_COLOUR = 1 / 5, 1 / 12
_SEARCH_SIDE, _CLOSE_SIDE = 192, 128  # The models' input sizes. MediaPipe shrinks with aliasing.
_OVERLAP = 1.25
_SURE = 0.7
# The models take a face that is upside down for an upright one, and misjudge the tilt of one that
# lies on its side. But they are then less confident than this.
_SURELY_UPRIGHT = 0.86
_CLEAR = 0.78
_SLIGHT_TILT = math.radians(30)
_HAAR_SIDE, _HAAR_FACE = 1600, 24


class MediaPipeDetector:
    """The full-range model searches, and the short-range one places the key points."""

    def __init__(self, settings: CropSettings) -> None:
        self._settings = settings
        self._search = open_model(settings.models[0], settings.min_confidence)
        self._close = open_model(settings.models[-1], settings.min_confidence)

    def detect(self, photo: Image.Image, gray: Image.Image) -> list[Frame]:
        """Find the faces of a photo, given as it is and in gray, whichever way up it lies."""
        faces = self._find(photo, gray)
        hints = faces
        if all(face.score < _SURE or face.size < self._settings.min_size for face in faces):
            hints = self._glance_at_turns(photo, gray) or faces
        turns = statistics.mode([face.quarter_turns % 4 for face in hints] or [0])
        if not turns:
            return faces
        # The models miss many faces that are not upright, so search again with the photo turned.
        upright = [image.rotate(90 * turns, expand=True) for image in (photo, gray)]
        middle, upright_middle = complex(*photo.size) / 2, complex(*upright[0].size) / 2
        again = [
            face.moved(1, middle - upright_middle).turned(turns * RIGHT_ANGLE, middle)
            for face in self._find(*upright)
        ]
        return again + [face for face in hints if not any(map(face.is_same_face, again))]

    def close(self) -> None:
        self._search.close()
        self._close.close()

    def _find(self, photo: Image.Image, gray: Image.Image) -> list[Frame]:
        """Key points come from the gray photo if they can, so colour does not move a crop."""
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
        return _distinct([self._settle_tilt(gray, face) for face in _distinct(faces)])

    def _glance_at_turns(self, photo: Image.Image, gray: Image.Image) -> list[Frame]:
        """The clear faces that one look at the whole photo finds from each of its other sides."""
        centre, side = complex(*photo.size) / 2, 1.3 * max(photo.size)
        views = [Frame(centre, side, turns * RIGHT_ANGLE) for turns in (1, 2, 3)]
        found = [face for view in views for face in _look(self._search, photo, view, _SEARCH_SIDE)]
        seen = [f for face in _distinct(found) for f in self._look_from(gray, face, face.tilt)]
        return [face for face in seen if face.score >= _CLEAR]

    def _settle_tilt(self, gray: Image.Image, face: Frame) -> Frame:
        """Look at a doubtful face from other sides, and take the one on which it is clearest."""
        level = abs(face.tilt) < _SLIGHT_TILT
        if level and self._is_plainly_upright(gray, face):
            return face
        tilts = (face.tilt + turns * RIGHT_ANGLE for turns in (1, 2, 3))
        seen = [other for tilt in tilts for other in self._look_from(gray, face, tilt)]
        if level:
            seen = [f for f in seen if f.score > face.score and abs(f.tilt) > _SLIGHT_TILT]
        if level and not seen:
            return face
        # Key points are exact, and scores comparable, only in a view along the face's own tilt.
        seen = [f for guess in (face, *seen) for f in self._look_from(gray, guess, guess.tilt)]
        best = max(seen, key=lambda other: other.score, default=face)
        is_clear = best.score >= max(face.score, _SURE)
        return best if is_clear and not (level and abs(best.tilt) < _SLIGHT_TILT) else face

    def _is_plainly_upright(self, gray: Image.Image, face: Frame) -> bool:
        """One pass at most, which settles nearly every face of an ordinary photo."""
        if face.score >= _SURELY_UPRIGHT:
            return True
        if face.score < _SURE or abs(face.tilt) > _SLIGHT_TILT / 2:
            return False
        return all(
            other.score < face.score and abs(other.tilt) > math.pi - _SLIGHT_TILT
            for other in self._look_from(gray, face, face.tilt + math.pi)
        )

    def _look_closely(self, gray: Image.Image, face: Frame) -> list[Frame]:
        """Sharpen the key points. A doubtful face that is not seen again was none."""
        return self._look_from(gray, face, 0.0) or ([face] if face.score >= _SURE else [])

    def _look_from(self, gray: Image.Image, face: Frame, tilt: float) -> list[Frame]:
        """The face as a close view at this tilt shows it, if it does."""
        seen = _look(self._close, gray, Frame(face.centre, 2 * face.size, tilt), _CLOSE_SIDE)
        return [other for other in seen if face.is_same_face(other)][:1]


class HaarDetector:
    """Frontal faces only, with no key points and no scores."""

    def __init__(self, settings: CropSettings) -> None:
        bundled = Path(cv2.__file__).parent / "data" / "haarcascade_frontalface_alt2.xml"
        path = settings.models[0] if settings.models else str(bundled)
        self._most_shrink = max(1, settings.min_size // _HAAR_FACE)
        try:
            self._cascade = cv2.CascadeClassifier(path)
        except (cv2.error, SystemError) as error:
            raise ValueError(f"{path} is not a Haar cascade") from error

    def detect(self, photo: Image.Image, gray: Image.Image) -> list[Frame]:
        shrink = min(math.ceil(max(gray.size) / _HAAR_SIDE), self._most_shrink)
        pixels = np.asarray(gray.reduce(shrink))
        margin = min(min(pixels.shape) // 5, 32)
        padded = np.pad(pixels, margin, mode="edge")
        boxes = self._cascade.detectMultiScale(padded, 1.15, 4, minSize=(_HAAR_FACE, _HAAR_FACE))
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


def open_model(path: str, min_confidence: float) -> "FaceDetector":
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


def run_model(model: "FaceDetector", pixels: np.ndarray) -> list[Frame]:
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


def _look(model: "FaceDetector", photo: Image.Image, view: Frame, side: int) -> list[Frame]:
    pixels = cut_out(photo, view, side, black_outside=True)
    faces = (face.moved(view.size / side, view.corner) for face in run_model(model, pixels))
    return [face.turned(view.tilt, view.centre) for face in faces]


def _views(photo: Image.Image, min_size: int) -> Iterator[Frame]:
    """The whole photo, then overlapping tiles while smaller faces are still wanted."""
    size = photo.size
    for step in _steps(max(size), min_size / _reach(photo)):
        side = step if step == max(size) else _OVERLAP * step
        across, down = (math.ceil(length / step - 1e-9) for length in size)
        for row, column in itertools.product(range(down), range(across)):
            centre = complex((column + 0.5) * size[0] / across, (row + 0.5) * size[1] / down)
            yield Frame(centre, side)


def _steps(longer: int, widest: float) -> list[float]:
    """The distances between tiles, halved until a view is no wider than `widest`."""
    steps = [float(longer)]
    # Tiles narrower than the model's input show no more, and a large photo has very many.
    finest = max(widest, min(_SEARCH_SIDE, _OVERLAP * longer / 8)) / _OVERLAP
    while longer > widest and steps[-1] > finest + 1e-9:
        steps.append(steps[-1] / 2)
    if len(steps) > 4:  # The last round costs the most, so make it no finer than it must be.
        steps = [*(step for step in steps if step > 1.6 * finest), finest]
    return steps


def _reach(photo: Image.Image) -> float:
    """A gray photo is often saved as a colour one."""
    sample = np.asarray(photo.resize((64, 64), Image.Resampling.NEAREST)).reshape(64, 64, -1)
    return _REACH_IN_COLOUR if np.ptp(sample, axis=2).max() > 4 else _REACH_IN_GRAY


def _distinct(faces: list[Frame]) -> list[Frame]:
    kept: list[Frame] = []
    for face in sorted(faces, key=lambda face: (-face.score, -face.size)):
        if not any(map(face.is_same_face, kept)):
            kept.append(face)
    return kept
