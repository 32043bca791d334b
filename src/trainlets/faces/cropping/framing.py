"""From a face's key points to its crop. Points are complex: x + iy, with y downwards."""

import cmath
import math
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from trainlets.faces import SIDE

RIGHT_ANGLE = math.pi / 2


@dataclass(frozen=True)
class Frame:
    """A square around a face. `tilt` is the eye line's angle in radians, clockwise."""

    centre: complex
    size: float
    tilt: float = 0.0
    score: float = 1.0

    @classmethod
    def around(
        cls, left_eye: complex, right_eye: complex, mouth: complex, score: float = 1.0
    ) -> "Frame":
        """Frame a face by its key points, on which models agree far better than on boxes."""
        eyes = (left_eye + right_eye) / 2
        # A turned head narrows the eyes and a nod shortens the face: trust the longer one.
        unit = max(abs(right_eye - left_eye), abs(mouth - eyes))
        tilt = cmath.phase(right_eye - left_eye)
        return cls(eyes + 0.35 * (mouth - eyes), 2.4 * unit, tilt, score)

    @property
    def corner(self) -> complex:
        return self.centre - self.size * (0.5 + 0.5j)

    def moved(self, scale: float, shift: complex) -> "Frame":
        return replace(self, centre=self.centre * scale + shift, size=self.size * scale)

    @property
    def quarter_turns(self) -> int:
        """The tilt to the nearest right angle, from -2 to 2."""
        return round(self.tilt / RIGHT_ANGLE)

    def turned(self, angle: float, pivot: complex) -> "Frame":
        centre = self.centre + (self.centre - pivot) * (cmath.exp(1j * angle) - 1)
        return replace(self, centre=centre, tilt=math.remainder(self.tilt + angle, math.tau))

    def is_same_face(self, other: "Frame") -> bool:
        return abs(self.centre - other.centre) < 0.4 * max(self.size, other.size)

    def share_inside(self, width: int, height: int) -> float:
        """The share of the square that lies in a photo of this size."""
        left, top = self.corner.real, self.corner.imag
        across = min(left + self.size, width) - max(left, 0)
        down = min(top + self.size, height) - max(top, 0)
        return max(across, 0) * max(down, 0) / self.size**2


def cut_out(
    photo: Image.Image, frame: Frame, side: int = SIDE, *, black_outside: bool = False
) -> np.ndarray:
    """Resample a frame, turned by its tilt, to (side, side) or (side, side, 3).

    Past the photo's edge, the edge's pixels repeat, or all is black.
    """
    step = frame.size / side * cmath.exp(1j * frame.tilt)
    x, y = frame.centre.real, frame.centre.imag
    reach = (abs(step.real) + abs(step.imag)) * (side / 2 + 3) + 3
    (left, right), (top, bottom) = _span(x, reach, photo.width), _span(y, reach, photo.height)
    part = photo.crop((left, top, right, bottom))
    zoom_x = zoom_y = 1.0
    if abs(step) > 1.1:
        # The warp below does not antialias, so shrink to the final scale first.
        size = [max(1, round(length / abs(step))) for length in part.size]
        zoom_x, zoom_y = size[0] / part.width, size[1] / part.height
        part = part.resize(size, Image.Resampling.LANCZOS, reducing_gap=3)
    first = frame.centre - complex(left, top) - step * (side - 1) * (0.5 + 0.5j)
    to_photo = [
        [step.real * zoom_x, -step.imag * zoom_x, first.real * zoom_x - 0.5],
        [step.imag * zoom_y, step.real * zoom_y, first.imag * zoom_y - 0.5],
    ]
    return cv2.warpAffine(
        np.asarray(part),
        np.array(to_photo),
        (side, side),
        flags=cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_CONSTANT if black_outside else cv2.BORDER_REPLICATE,
    )


def _span(middle: float, reach: float, length: int) -> tuple[int, int]:
    """The pixels within reach on one axis: at least one."""
    return min(max(int(middle - reach), 0), length - 1), min(max(int(middle + reach), 1), length)
