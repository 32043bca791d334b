"""Photos: telling them from other files, and decoding them to 8 bits."""

import io
import os
import warnings
from pathlib import Path, PurePosixPath
from typing import Literal

import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from trainlets.io.images.folders import is_regular_file, is_side_file, list_files
from trainlets.runtime.types import PathLike

MAX_PIXELS = 80_000_000
# Told apart by content. Pillow knows more, but opens some of them with outside programs.
FORMATS = ("JPEG", "PNG", "PPM", "BMP", "GIF", "TIFF", "WEBP", "JPEG2000", "AVIF")
_PHOTO_SUFFIXES = {
    *(".jpg", ".jpeg", ".jfif", ".png", ".pgm", ".ppm", ".pnm", ".bmp", ".gif", ".tif", ".tiff"),
    *(".webp", ".jp2", ".avif", ".heic", ".heif"),
}
_HEIC_BRANDS = (b"ftypheic", b"ftypheix", b"ftypmif1")


class UnreadableImage(ValueError):
    """A file that gives no image.

    `reason` is "empty", "corrupt", "too large", "unsupported" or "not a photo".
    """

    def __init__(self, name: str, reason: str, detail: str) -> None:
        super().__init__(name, reason, detail)
        self.name, self.reason, self.detail = name, reason, detail

    def __str__(self) -> str:
        return f"cannot read {self.name}: {self.reason} ({self.detail})"


def read_image(
    source: PathLike | bytes,
    mode: Literal["L", "RGB", "stored"] | None = "L",
    max_pixels: int = MAX_PIXELS,
) -> Image.Image:
    """Decode a photo to 8 bits, upright, with any transparency laid on white.

    Parameters
    ----------
    source : path or bytes
    mode : {"L", "RGB", "stored", None}
        Gray or colour. None keeps a gray file gray and makes any other RGB. "stored"
        converts nothing, so depth and transparency are kept.
    max_pixels : int
        A larger photo is refused from its header, before decoding.

    Raises
    ------
    UnreadableImage
    """
    name = "the image" if isinstance(source, bytes) else os.fspath(source)
    with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
        if not (start := file.read(12)):
            raise UnreadableImage(name, "empty", "0 bytes")
        try:
            with warnings.catch_warnings():
                # Odd metadata is common, and says nothing about the pixels.
                warnings.simplefilter("ignore")
                image: Image.Image = Image.open(file, formats=FORMATS)
                if image.width * image.height > max_pixels:
                    raise Image.DecompressionBombError
                image.load()
                _turn_upright(image)
                return image if mode == "stored" else to_8_bits(image, mode)
        except UnidentifiedImageError:
            if start[4:] in _HEIC_BRANDS:
                raise UnreadableImage(name, "unsupported", "HEIC; export it as JPEG") from None
            raise UnreadableImage(name, "not a photo", "no known image format") from None
        except Image.DecompressionBombError:
            raise UnreadableImage(name, "too large", f"over {max_pixels:,} pixels") from None
        except MemoryError:
            raise
        except Exception as error:  # Pillow's decoders raise many kinds on damaged data.
            raise UnreadableImage(name, "corrupt", str(error)) from error


def _turn_upright(image: Image.Image) -> None:
    try:
        ImageOps.exif_transpose(image, in_place=True)
    except MemoryError:
        raise
    except Exception:  # Pillow turns the pixels, and only then trips over a mistyped tag.
        image.info.pop("exif", None)


def list_photos(path: PathLike) -> list[Path]:
    """List the photos under a folder, known by suffix or by content. A file stands for itself."""
    root = Path(path)
    if root.is_file():
        return [root]
    photos = []
    for file in list_files(root):
        if is_side_file(file.relative_to(root).as_posix()):
            continue
        if is_regular_file(file):
            photos += [file] * is_photo(file.name, file)
        else:
            warnings.warn(f"{file} cannot be read, and is passed over", stacklevel=2)
    return photos


def is_photo(name: str, content: Path | bytes) -> bool:
    """Tell a photo, sound or not, by its suffix or else by its first bytes."""
    if has_photo_suffix(name):
        return True
    try:
        with warnings.catch_warnings(action="ignore"):
            file = io.BytesIO(content) if isinstance(content, bytes) else content
            Image.open(file, formats=FORMATS).close()
    except Exception:  # Pillow's decoders raise many kinds on damaged data.
        return False
    return True


def has_photo_suffix(name: str) -> bool:
    return PurePosixPath(name).suffix.lower() in _PHOTO_SUFFIXES


def to_8_bits(image: Image.Image, mode: str | None) -> Image.Image:
    """Convert an image of any depth to one of `read_image`'s modes."""
    if image.mode[0] in "IF":
        image = _rescale(image)
    mode = mode or ("L" if image.mode in ("1", "L", "LA") else "RGB")
    if image.has_transparency_data:
        image = Image.alpha_composite(Image.new("RGBA", image.size, "white"), image.convert("RGBA"))
    elif image.mode == "LAB":
        image = image.convert("RGB")
    return image if image.mode == mode else image.convert(mode)


def _rescale(image: Image.Image) -> Image.Image:
    """Rescale, where Pillow's own conversion would clip at 255."""
    pixels = np.nan_to_num(np.asarray(image, dtype=np.float32))
    if image.mode.startswith("I;16") or image.format == "PPM":
        white = 65535
    else:  # 32-bit files state no range.
        white = next((top for top in (1, 255, 65535) if pixels.max() <= top), 2**31 - 1)
    return Image.fromarray(np.rint(pixels * (255 / white)).clip(0, 255).astype(np.uint8))
