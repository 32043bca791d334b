"""The pages of an image file, and how Pillow's frames become them."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import psutil
from PIL import ExifTags, Image, ImageSequence

from trainlets.io.images.eight_bit import MAX_PIXELS, UnreadableImage


@dataclass(frozen=True)
class TiffLayout:
    """How a TIFF arranged its pages and channels, so that the result can do the same."""

    page_axes: tuple[int, ...]
    planar: bool
    rgb: bool


@dataclass
class Pages:
    layers: np.ndarray  # (n, height, width, channels), upright, with any alpha last
    has_alpha: bool
    profile: bytes | None
    layout: TiffLayout | None = None


def full_scale(dtype: np.dtype) -> float:
    """The value of white, and of an opaque pixel's alpha."""
    return np.iinfo(dtype).max if dtype.kind in "ui" else 1


def count_frames(image: Image.Image) -> int:
    # A camera's JPEG may carry previews, which are no pages.
    return 1 if image.format == "MPO" else getattr(image, "n_frames", 1)


def read_frames(path: Path, image: Image.Image, indices: Sequence[int] = ()) -> Pages:
    indices = indices or range(count_frames(image))
    frames, sequence = [], ImageSequence.Iterator(image)
    for index in indices:
        frame = sequence[index]
        pixels = frame.width * frame.height
        check_size(path, len(indices), pixels, 8 * pixels)
        # Once it is loaded, Pillow has turned a TIFF's page itself.
        frames.append(frame.copy())
    check_alike(path, [frame.size for frame in frames])
    pages = from_pillow(frames)
    pages.layers = upright(pages.layers, read_orientation(image))
    return pages


def from_pillow(frames: list[Image.Image]) -> Pages:
    first = frames[0]
    if first.mode[0] in "IF":
        sixteen_bits = first.mode.startswith("I;16") or (first.mode, first.format) == ("I", "PPM")
        layers = np.stack(list(map(np.asarray, frames))).astype(
            np.uint16 if sixteen_bits else np.float32
        )
        return Pages(layers[..., None], False, None)
    mode = "L" if all(frame.mode in ("1", "L", "LA") for frame in frames) else "RGB"
    has_alpha = any(frame.has_transparency_data for frame in frames)
    converted = (
        frame.convert("RGBA").convert(mode + "A") if has_alpha else frame.convert(mode)
        for frame in frames
    )
    return Pages(
        np.stack([np.atleast_3d(np.asarray(each)) for each in converted]),
        has_alpha,
        colour_profile(first),
    )


def colour_profile(image: Image.Image) -> bytes | None:
    return image.info.get("icc_profile") if image.mode not in ("CMYK", "LAB") else None


def read_orientation(image: Image.Image) -> object:
    try:
        return image.getexif().get(ExifTags.Base.Orientation)
    except Exception:  # Damaged metadata says nothing about the pixels.
        return None


def upright(layers: np.ndarray, orientation: object) -> np.ndarray:
    """Apply one of EXIF's eight orientations."""
    layers = layers.swapaxes(1, 2) if orientation in (5, 6, 7, 8) else layers
    layers = layers[:, ::-1] if orientation in (3, 4, 7, 8) else layers
    return layers[:, :, ::-1] if orientation in (2, 3, 6, 7) else layers


def check_alike(path: Path, kinds: list[tuple]) -> None:
    if len(set(kinds)) > 1:
        detail = "its pages differ in size, depth or colour; save each as a file of its own"
        raise UnreadableImage(str(path), "unsupported", detail)


def check_size(path: Path, count: int, pixels: int, page_bytes: int) -> None:
    if pixels > MAX_PIXELS:
        raise UnreadableImage(str(path), "too large", f"over {MAX_PIXELS:,} pixels")
    if count * page_bytes > psutil.virtual_memory().available / 2:
        detail = f"{count:,} page(s) of {page_bytes / 1e6:,.0f} MB do not fit in memory"
        raise UnreadableImage(str(path), "too large", detail)
