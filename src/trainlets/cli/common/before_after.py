"""The before-and-after picture."""

import numpy as np
from PIL import Image

from trainlets.images.mosaics import tile

MAX_PAIRS = 8
MAX_SIDE = 2048
_MISSING = (230, 40, 140)


class Comparison:
    """Collects the first few images, each beside its result on one scale of brightness."""

    def __init__(self) -> None:
        self.pairs: list[list[np.ndarray]] = []

    def add(self, before: np.ndarray, after: np.ndarray, observed: np.ndarray | None) -> None:
        """Take stacks (n, height, width[, channels]), and a mask (n, height, width) if any."""
        for index in range(min(len(after), MAX_PAIRS - len(self.pairs))):
            low, high = float(after[index].min()), float(after[index].max())
            low, high = (0, 255) if after.dtype == np.uint8 else (low, high)
            pair = [_to_rgb(images[index], low, high) for images in (before, after)]
            if observed is not None:
                pair[0][~observed[index]] = _MISSING
            self.pairs.append([_shrink(pixels) for pixels in pair])

    def draw(self) -> np.ndarray:
        images = [pixels for pair in self.pairs for pixels in pair]
        cells = np.full((len(images), *np.max([i.shape for i in images], axis=0)), 255, np.uint8)
        for cell, pixels in zip(cells, images, strict=True):
            cell[: pixels.shape[0], : pixels.shape[1]] = pixels
        pairs = [tile(pair, 2) for pair in cells.reshape(-1, 2, *cells.shape[1:])]
        return tile(pairs, 1 if len(pairs) <= 2 else 2, gap=12)


def _to_rgb(pixels: np.ndarray, low: float, high: float) -> np.ndarray:
    scaled = (np.atleast_3d(pixels).astype(np.float32) - low) * (255 / ((high - low) or 1))
    scaled = np.rint(np.nan_to_num(scaled).clip(0, 255)).astype(np.uint8)
    return scaled[..., [0, 1, 2] if scaled.shape[-1] >= 3 else [0, 0, 0]]


def _shrink(pixels: np.ndarray) -> np.ndarray:
    image = Image.fromarray(pixels)
    image.thumbnail((MAX_SIDE, MAX_SIDE))
    return np.asarray(image)
