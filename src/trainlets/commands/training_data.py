"""What `train` learns from: a face store, a .npy array or a folder, kept on disk."""

import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from trainlets.commands.messages import complain
from trainlets.commands.stacks import is_array, read_array, read_stack
from trainlets.faces.store import is_store
from trainlets.images import UnreadableImage, list_photos, read_image
from trainlets.restoration.patches import RandomPatches

Size = tuple[int, int]
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read_examples(
    path: Path, scratch: Path, *, size: Size | None, patch: Size | None, patches: int, seed: int
) -> Any:
    """An array-like of examples for `OSDL.fit`.

    Images that need decoding or resizing go once into a nameless file in the folder `scratch`.
    """
    if is_array(path) and not size and not patch and (rows := read_array(path)).ndim == 2:
        return rows
    if is_array(path) or is_store(path):
        stack = read_stack(path)
        images = stack.pixels
        if size or stack.channel_axis:
            names = [f"image {index} of {path}" for index in range(len(images))]
            images = _spool(names, lambda i: _to_gray(stack.pixels[i]), scratch, size, patch)
    else:
        images = _read_photos(path, scratch, size, patch)
    if len(images) == 0:
        raise ValueError(f"{path} holds no usable images")
    return RandomPatches(images, patch, patches, seed) if patch else images


def _read_photos(path: Path, scratch: Path, size: Size | None, patch: Size | None) -> Any:
    photos = list_photos(path)
    names = list(map(str, photos))

    def at_own_depth(index: int) -> np.ndarray:
        stack = read_stack(photos[index])
        return at_8_bits(index) if stack.alpha is not None else _to_gray(stack.pixels[0])

    def at_8_bits(index: int) -> np.ndarray:
        return np.asarray(read_image(photos[index]))

    try:
        return _spool(names, at_own_depth, scratch, size, patch)
    except _MixedDepths:
        complain(f"warning: the images in {path} differ in depth, so all are read at 8 bits")
        return _spool(names, at_8_bits, scratch, size, patch)


class _MixedDepths(Exception):
    pass


def _spool(
    names: list[str],
    read: Callable[[int], np.ndarray],
    scratch: Path,
    size: Size | None,
    patch: Size | None,
) -> Any:
    """Images in a memory map: a list of any sizes for patches, else one array."""
    shapes: list[tuple[int, ...]] = []
    dtypes = set()
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file:
        for index, name in enumerate(tqdm(names, "reading", delay=1, leave=False, disable=None)):
            try:
                image = _fit(read(index), size) if size else read(index)
            except UnreadableImage as error:
                if len(names) == 1:
                    raise
                complain(f"skipped: {error}")
                continue
            if patch and (image.shape[0] < patch[0] or image.shape[1] < patch[1]):
                complain(f"skipped: {name} is smaller than a patch")
                continue
            if not patch and shapes and image.shape != shapes[0]:
                raise ValueError(
                    f"{name} has shape {image.shape}, and earlier images {shapes[0]}: "
                    "pass --size to resize them all, or --patch-size to learn from patches"
                )
            dtypes.add(image.dtype)
            if len(dtypes) > 1:
                raise _MixedDepths
            shapes.append(image.shape)
            file.write(image.tobytes())
        if not shapes:
            return []
        file.flush()
        pixels = np.asarray(np.memmap(file, dtypes.pop(), mode="r"))
    if not patch:
        return pixels.reshape(-1, *shapes[0])
    parts = np.split(pixels, np.cumsum(np.prod(shapes, axis=1))[:-1])
    return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]


def _to_gray(image: np.ndarray) -> np.ndarray:
    if image.ndim == 2 or image.shape[-1] < 3:
        return np.atleast_3d(image)[..., 0]
    if image.dtype == np.uint8:
        return np.asarray(Image.fromarray(image[..., :3]).convert("L"))
    return image[..., :3] @ _LUMA


def _fit(image: np.ndarray, size: Size) -> np.ndarray:
    """Crop the centre to the right proportions, and resize it."""
    exact = image.dtype in (np.uint8, np.uint16)
    return np.asarray(
        ImageOps.fit(Image.fromarray(image if exact else image.astype("f4")), size[::-1])
    )
