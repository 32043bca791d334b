"""Every page of an image file, at the depth that it is stored in.

Pillow decodes whatever has 8 bits. It would cut deeper colour, which goes to imagecodecs instead.
"""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from logging.handlers import BufferingHandler
from pathlib import Path
from typing import cast

import imagecodecs
import numpy as np
from PIL import Image
from PIL.ImageFile import ImageFile

from trainlets.io.images.eight_bit import FORMATS, UnreadableImage, read_image
from trainlets.io.images.pages import (
    Pages,
    check_size,
    colour_profile,
    count_frames,
    from_pillow,
    read_frames,
    read_orientation,
    upright,
)
from trainlets.io.images.tiffs import read_tiff

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def read_pages(path: Path) -> Pages:
    """Raise `UnreadableImage` rather than leave out a page or a bit."""
    with path.open("rb") as file:
        start = file.read(4)
    with _damage_refused(path):
        if start in _TIFF_STARTS:
            return read_tiff(path)
        # This tells apart the ways in which a file can be no image.
        first = read_image(path, "stored")
        with Image.open(path, formats=FORMATS) as image:
            deep = _decode_deep(path, image)
            if deep is not None:
                orientation = read_orientation(image)
                return Pages(
                    upright(deep, orientation), deep.shape[3] % 2 == 0, colour_profile(first)
                )
            return read_frames(path, image) if count_frames(image) > 1 else from_pillow([first])


def has_several_pages(path: Path) -> bool:
    """Look at the headers alone. Damage is reported when the file is read."""
    try:
        with _damage_refused(path), Image.open(path, formats=FORMATS) as image:
            return count_frames(image) > 1
    except UnreadableImage:
        return False


@contextmanager
def _damage_refused(path: Path) -> Iterator[None]:
    """tifffile only logs a broken chain of pages, and returns those before the break."""
    log = BufferingHandler(capacity=2**62)
    loggers = [logging.getLogger(name) for name in ("tifffile", "imagecodecs", "PIL")]
    for logger in loggers:
        logger.addHandler(log)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
        for record in log.buffer:
            # A bad tag or description costs no pixel.
            if record.levelno >= logging.ERROR and "TiffPages" in record.getMessage():
                raise ValueError(record.getMessage())
        if any("ImageJ series" in record.getMessage() for record in log.buffer):
            warnings.warn(f"{path} does not hold the pages that it says it does", stacklevel=1)
    except (UnreadableImage, MemoryError):
        raise
    except Exception as error:  # Decoders raise many kinds on damaged data.
        raise UnreadableImage(str(path), "corrupt", str(error) or repr(error)) from error
    finally:
        for logger in loggers:
            logger.removeHandler(log)


def _decode_deep(path: Path, image: ImageFile) -> np.ndarray | None:
    """Pages of 16 bits, if the file holds more than Pillow gives."""
    if image.format not in ("PNG", "PPM", "JPEG2000", "AVIF"):
        return None
    contents = path.read_bytes()
    if (top := _deep_white(contents, image)) < 256:
        return None
    count, pixels = count_frames(image), image.width * image.height
    check_size(path, count, pixels, 8 * pixels)
    if image.format == "PPM":
        raster = contents[image.tile[0][2] :]
        as_text = contents.startswith(b"P3")
        values = raster.split() if as_text else np.frombuffer(raster, ">u2", 3 * pixels)
        deep = np.array(values[: 3 * pixels], np.uint16)
    else:
        codec = {"JPEG2000": "jpeg2k", "AVIF": "avif", "PNG": "apng" if count > 1 else "png"}
        deep = getattr(imagecodecs, f"{codec[image.format]}_decode")(contents)
    if top < 65535:
        deep = np.rint(deep.clip(0, top) * (65535 / top)).astype(np.uint16)
    return deep.reshape(count, image.height, image.width, -1)


def _deep_white(contents: bytes, image: ImageFile) -> int:
    """The largest value that the header allows, which no decoder reports. 0 if Pillow will do."""
    if image.format == "PNG":
        return 2 ** contents[24] - 1
    if image.mode[0] in "IF":
        return 0
    if image.format == "PPM":
        codec, _, _, arguments = image.tile[0]
        return cast(tuple, arguments)[1] if image.mode == "RGB" and codec != "raw" else 0
    if image.format == "AVIF":
        flags = contents[contents.index(b"av1C") + 6]
        return 4095 if flags & 0x20 else 1023 if flags & 0x40 else 255
    # The first component in JPEG 2000's SIZ segment.
    return 2 ** (contents[contents.index(b"\xff\x4f\xff\x51") + 42] % 128 + 1) - 1
