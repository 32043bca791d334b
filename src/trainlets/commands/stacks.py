"""Image files, .npy arrays and face stores as stacks of pixels, and back at the same depth."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from numpy.lib.format import open_memmap, write_array_header_1_0
from PIL import Image

from trainlets.commands.outputs import check_suffix
from trainlets.faces.store import is_store, load_faces
from trainlets.files import atomic_write
from trainlets.images import read_image

PICTURE_SUFFIXES = (".png", ".tif", ".tiff", ".jpg", ".jpeg", ".webp", ".bmp", ".pgm", ".ppm")


@dataclass
class Stack:
    """The images in one file or store."""

    pixels: Any  # (n, height, width) or (n, height, width, channels); may be read lazily
    single: bool = False  # the file had no first axis
    alpha: np.ndarray | None = None
    profile: bytes | None = None

    @property
    def channel_axis(self) -> int | None:
        return -1 if len(self.pixels.shape) == 4 else None


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def is_photo_folder(path: Path) -> bool:
    return path.is_dir() and not is_store(path)


def read_array(path: Path) -> np.ndarray:
    try:
        array = open_memmap(path, mode="r")
    except (ValueError, EOFError) as error:
        raise ValueError(f"cannot read {path} as a .npy array of numbers: {error}") from error
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3, 4) or array.size == 0:
        raise ValueError(f"{path} holds no images: its array is {array.dtype}, {array.shape}")
    if array.ndim == 4 and array.shape[-1] > 4:
        raise ValueError(f"{path} has shape {array.shape}, not (n, height, width, channels)")
    return array


def read_stack(path: Path) -> Stack:
    """Open a face store, a .npy file, or an image with its depth and transparency."""
    if is_store(path):
        return Stack(load_faces(path))
    if is_array(path):
        array = read_array(path)
        single = array.ndim == 2 or (array.ndim == 3 and array.shape[-1] <= 4)
        return Stack(array[None] if single else array, single)
    image = read_image(path, "stored")
    if image.mode[0] in "IF":
        sixteen_bits = image.mode.startswith("I;16") or (image.mode, image.format) == ("I", "PPM")
        return Stack(
            np.asarray(image).astype(np.uint16 if sixteen_bits else np.float32)[None], True
        )
    profile = image.info.get("icc_profile") if image.mode not in ("CMYK", "LAB") else None
    mode = "L" if image.mode in ("1", "L", "LA") else "RGB"
    alpha = None
    if image.has_transparency_data:
        image = image.convert("RGBA")
        alpha = np.asarray(image.getchannel("A"))
        alpha = alpha if alpha.min() < 255 else None
    return Stack(np.asarray(image.convert(mode))[None], True, alpha, profile)


def check_format(stack: Stack, path: Path) -> None:
    """Refuse a file type that would lose images, depth or transparency."""
    dtype, channels = stack.pixels.dtype, stack.pixels.shape[3:]
    suffixes: tuple[str, ...]
    if len(stack.pixels) > 1:
        what, suffixes = f"{len(stack.pixels)} images", ()
    elif dtype == np.uint8 and channels in ((), (3,)):
        what, suffixes = "an image", PICTURE_SUFFIXES
        if stack.alpha is not None:
            what, suffixes = "transparency", (".png", ".tif", ".tiff", ".webp")
    elif dtype == np.uint16 and not channels:
        what, suffixes = "16-bit pixels", (".png", ".tif", ".tiff", ".pgm")
    elif dtype == np.float32 and not channels:
        what, suffixes = "float pixels", (".tif", ".tiff")
    else:
        what, suffixes = f"{dtype} pixels of shape {stack.pixels.shape[1:]}", ()
    check_suffix(path, (*suffixes, ".npy"), what)


def cast(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Bring results back to the input's type, rounded and clipped if that is an integer."""
    if dtype.kind in "ui":
        # The largest 32- and 64-bit integers round up as floats, and would wrap around.
        top = np.nextafter(pixels.dtype.type(np.iinfo(dtype).max + 1), 0)
        pixels = np.rint(pixels).clip(np.iinfo(dtype).min, top)
    return (pixels > 0.5) if dtype.kind == "b" else pixels.astype(dtype)


def write_stack(chunks: Iterable[np.ndarray], like: Stack, path: Path) -> None:
    """Write consecutive parts of a stack as they come."""
    if not is_array(path):
        (pixels,) = np.concatenate(list(chunks))
        layers = pixels if like.alpha is None else np.dstack([pixels, like.alpha])
        write_picture(layers, path, like.profile)
        return
    shape = tuple(like.pixels.shape[like.single :])
    with atomic_write(path) as file:
        header = {"descr": like.pixels.dtype.str, "fortran_order": False, "shape": shape}
        write_array_header_1_0(file, header)
        for chunk in chunks:
            file.write(chunk.tobytes())


def write_picture(pixels: np.ndarray, path: Path, profile: bytes | None = None) -> None:
    kind = Image.registered_extensions()[path.suffix.lower()]
    best: dict[str, Any] = {"JPEG": {"quality": 95, "subsampling": 0}, "WEBP": {"lossless": True}}
    with atomic_write(path) as file:
        Image.fromarray(pixels).save(file, kind, icc_profile=profile, **best.get(kind, {}))
