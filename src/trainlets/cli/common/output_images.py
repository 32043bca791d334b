"""Writing stacks and pictures, in no format that would lose a page, a bit or transparency."""

import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import tifffile
from numpy.lib.format import write_array_header_1_0
from PIL import Image
from PIL.PngImagePlugin import putchunk

from trainlets.cli.common.output_paths import check_suffix
from trainlets.cli.common.stacks import Stack, is_array
from trainlets.io.images.pages import TiffLayout
from trainlets.runtime.atomic_files import atomic_write

TIFF_SUFFIXES = (".tif", ".tiff")
PICTURE_SUFFIXES = (".png", *TIFF_SUFFIXES, ".jpg", ".jpeg", ".webp", ".bmp", ".pgm", ".ppm")
# A PNG's signature and header, which its profile follows.
_PNG_HEAD = 33


def check_format(stack: Stack, path: Path) -> None:
    """Refuse a file type that would lose images, depth or transparency."""
    dtype, channels = stack.pixels.dtype, stack.pixels.shape[3:]
    opaque = stack.alpha is None
    what, suffixes = f"{dtype} pixels of shape {stack.pixels.shape[1:]}", [*TIFF_SUFFIXES]
    if dtype.kind == "b":
        suffixes = []
    elif len(stack.pixels) > 1:
        what = f"{len(stack.pixels)} images"
    elif dtype == np.uint8 and channels in ((), (3,)):
        what = "an image"
        suffixes = [*PICTURE_SUFFIXES] if opaque else [".png", *suffixes, ".webp"]
    elif dtype == np.uint16 and channels in ((), (3,)):
        what, suffixes = "16-bit pixels", [".png", *suffixes, *[".pgm"] * (opaque and not channels)]
    check_suffix(path, suffixes + [".npy"] * opaque, what + " with transparency" * (not opaque))


def write_stack(chunks: Iterable[np.ndarray], like: Stack, path: Path) -> None:
    """Write consecutive parts of a stack as they come."""
    if is_array(path):
        *sizes, last = like.pixels.shape[like.single :]
        sizes.insert(len(sizes) + 1 + like.stored_axis, last)
        shape = tuple(sizes)
        with atomic_write(path) as file:
            header = {"descr": like.pixels.dtype.str, "fortran_order": False, "shape": shape}
            write_array_header_1_0(file, header)
            for chunk in chunks:
                file.write(np.moveaxis(chunk, -1, like.stored_axis).tobytes())
    elif path.suffix.lower() in TIFF_SUFFIXES:
        _write_tiff(_with_alpha(chunks, like), like, path)
    else:
        (layers,) = _with_alpha(chunks, like)
        write_picture(layers, path, like.profile)


def write_picture(pixels: np.ndarray, path: Path, profile: bytes | None = None) -> None:
    kind = Image.registered_extensions()[path.suffix.lower()]
    best: dict[str, Any] = {
        "JPEG": {"quality": 95, "subsampling": 0},
        "WEBP": {"lossless": True, "exact": True},
    }
    with atomic_write(path) as file:
        if pixels.dtype == np.uint16 and kind == "PNG":
            encoded = imagecodecs.png_encode(np.ascontiguousarray(pixels))
            file.write(encoded[:_PNG_HEAD])
            if profile:
                putchunk(file, b"iCCP", b"ICC Profile\0\0" + zlib.compress(profile))
            file.write(encoded[_PNG_HEAD:])
        else:
            Image.fromarray(pixels).save(file, kind, icc_profile=profile, **best.get(kind, {}))


def _with_alpha(chunks: Iterable[np.ndarray], like: Stack) -> Iterator[np.ndarray]:
    for index, page in enumerate(page for chunk in chunks for page in chunk):
        yield page if like.alpha is None else np.dstack([page, like.alpha[index]])


def _write_tiff(pages: Iterator[np.ndarray], like: Stack, path: Path) -> None:
    count, height, width, colours = (*like.pixels.shape, 1)[:4]
    layout = like.layout or TiffLayout((count,) * (not like.single), False, colours >= 3)
    has_alpha = like.alpha is not None
    samples = colours + has_alpha
    planar = layout.planar and samples > 1
    shape = (samples, height, width) if planar else (height, width, samples)[: 2 + (samples > 1)]
    extras = ["unspecified"] * (colours - (3 if layout.rgb else 1)) + ["unassalpha"] * has_alpha
    with atomic_write(path) as file:
        tifffile.imwrite(
            tifffile.FileHandle(file, "wb", name=path.name),
            (np.moveaxis(page, -1, 0) if planar else page for page in pages),
            shape=(*layout.page_axes, *shape),
            dtype=like.pixels.dtype,
            photometric="rgb" if layout.rgb else "minisblack",
            planarconfig=None if samples == 1 else "separate" if planar else "contig",
            extrasamples=extras or None,
            iccprofile=like.profile,
        )
        # tifffile stops at the last page, and the source has yet to report.
        next(pages, None)
