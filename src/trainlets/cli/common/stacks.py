"""Image files, .npy arrays and face stores as stacks of pixels."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.lib.format import open_memmap

from trainlets.dictionary.channels import axis_from_end, stack_channel_axis
from trainlets.faces.store.reading import Faces, is_store, load_faces
from trainlets.io.images.folders import list_files
from trainlets.io.images.full_depth import read_pages
from trainlets.io.images.pages import TiffLayout, full_scale


@dataclass
class Stack:
    """The images in one file or store."""

    pixels: np.ndarray | Faces  # (n, height, width) or (n, height, width, channels)
    single: bool = False  # the file had no first axis
    alpha: np.ndarray | None = None  # (n, height, width), of the pixels' type
    profile: bytes | None = None
    layout: TiffLayout | None = None
    stored_axis: int = -1  # where the file has the channels, counted from the end

    @property
    def channel_axis(self) -> int | None:
        return -1 if len(self.pixels.shape) == 4 else None


def is_array(path: Path) -> bool:
    return path.suffix.lower() == ".npy"


def is_photo_folder(path: Path) -> bool:
    return path.is_dir() and not is_store(path)


def files_behind(path: Path) -> list[Path]:
    """Every file that reading `path` may open. A `.store` file stands for a folder elsewhere."""
    folder = load_faces(path).path if is_store(path) else path
    return [path, *(list_files(folder) if folder.is_dir() else [])]


def read_array(path: Path) -> np.ndarray:
    try:
        array = open_memmap(path, mode="r")
    except (FileNotFoundError, PermissionError):
        raise
    except Exception as error:  # NumPy raises many kinds on a damaged header.
        raise ValueError(f"cannot read {path} as a .npy array of numbers: {error}") from error
    if array.dtype.kind not in "buif" or array.ndim not in (2, 3, 4) or array.size == 0:
        raise ValueError(f"{path} holds no images: its array is {array.dtype}, {array.shape}")
    return array


def _array_stack(path: Path, channel_axis: int | None) -> Stack:
    array = read_array(path)
    if channel_axis is None:
        if array.ndim == 4 and array.shape[-1] > 4:
            raise ValueError(
                f"{path} has shape {array.shape}: say which axis holds the channels, with "
                "--channel-axis"
            )
        single = array.ndim == 2 or (array.ndim == 3 and array.shape[-1] <= 4)
        return Stack(array[None] if single else array, single)
    axis, single = axis_from_end(channel_axis, array.shape), array.ndim == 3
    if not single:
        stack_channel_axis(channel_axis, array.shape, str(path))
    pixels = np.moveaxis(array[None] if single else array, axis, -1)
    return Stack(pixels, single, stored_axis=axis)


def check_channel_axis(path: Path, channel_axis: int | None) -> None:
    if channel_axis is not None and not is_array(path):
        raise ValueError(f"--channel-axis is for a .npy array, and {path} states its own channels")


def read_stack(path: Path, channel_axis: int | None = None) -> Stack:
    """Open a face store, a .npy file, or an image with its pages, depth and transparency.

    `channel_axis` is that of a .npy file.
    """
    if is_store(path):
        return Stack(load_faces(path))
    if is_array(path):
        return _array_stack(path, channel_axis)
    pages = read_pages(path)
    pixels, alpha = pages.layers, None
    if pages.has_alpha:
        pixels, alpha = pixels[..., :-1], pixels[..., -1]
        alpha = alpha if alpha.min() < full_scale(alpha.dtype) else None
    pixels = pixels[..., 0] if pixels.shape[3] == 1 else pixels
    return Stack(pixels, len(pixels) == 1, alpha, pages.profile, pages.layout)


def cast(pixels: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Bring results back to the input's type, rounded and clipped if that is an integer."""
    if dtype.kind in "ui":
        # The largest 32- and 64-bit integers round up as floats, and would wrap around.
        top = np.nextafter(pixels.dtype.type(np.iinfo(dtype).max + 1), 0)
        pixels = np.rint(pixels)
        pixels.clip(np.iinfo(dtype).min, top, out=pixels)
    return (pixels > 0.5) if dtype.kind == "b" else pixels.astype(dtype)
