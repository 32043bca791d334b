"""The choices that decide what a store holds."""

import os
from dataclasses import dataclass
from typing import Literal, get_args

from trainlets.faces import SIDE

DetectorName = Literal["mediapipe", "haar"]
DETECTORS = get_args(DetectorName)
# Smaller faces are too coarse to tell copies by, and a shard of larger ones takes gigabytes.
LEAST_SIZE, MOST_SIZE = 16, 1024


@dataclass(frozen=True)
class CropSettings:
    """How faces are found and framed.

    Attributes
    ----------
    detector : {"mediapipe", "haar"}
    models : tuple of str
        Model files in place of the detector's own. MediaPipe searches with the first and takes
        a close look with the last; Haar takes one cascade.
    min_size : int
        Least side of a face's crop, in the photo's pixels.
    min_confidence : float
        Least score, from 0 to 1. Haar gives no scores.
    level_eyes : bool
        Turn each crop so that the eyes are level. Haar finds no eyes, so it never turns.
    max_photos : int, optional
        Read no more photos than this, shared evenly among the sources.
    size : int
        Side of a stored face, from 16 to 1,024 pixels. A smaller face is enlarged.
    colour : bool
        Store red, green and blue. A gray photo gives three equal channels.
    """

    detector: DetectorName = "mediapipe"
    models: tuple[str, ...] = ()
    min_size: int = 64
    min_confidence: float = 0.5
    level_eyes: bool = True
    max_photos: int | None = None
    size: int = SIDE
    colour: bool = False

    def __post_init__(self) -> None:
        if self.detector not in DETECTORS:
            raise ValueError(f"detector must be one of {DETECTORS}, not {self.detector!r}")
        if self.min_size < 8:
            raise ValueError(f"min_size must be at least 8 pixels, not {self.min_size}")
        if not 0 < self.min_confidence < 1:
            raise ValueError(f"min_confidence must lie between 0 and 1, not {self.min_confidence}")
        if self.max_photos is not None and self.max_photos < 1:
            raise ValueError(f"max_photos must be positive, not {self.max_photos}")
        if not LEAST_SIZE <= self.size <= MOST_SIZE:
            raise ValueError(f"size must be {LEAST_SIZE} to {MOST_SIZE} pixels, not {self.size}")
        object.__setattr__(self, "models", tuple(map(os.path.expanduser, self.models)))
