"""What `train` learns from: a face store, a .npy array or a folder, kept on disk."""

import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from math import prod
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps
from tqdm import tqdm

from trainlets.cli.common.messages import complain
from trainlets.cli.common.stacks import cast, check_channel_axis, is_array, read_array, read_stack
from trainlets.faces.store.reading import is_store
from trainlets.images.patches import RandomPatches
from trainlets.io.images.eight_bit import MAX_PIXELS, UnreadableImage, list_photos, to_8_bits
from trainlets.io.images.pages import full_scale
from trainlets.runtime.types import LazyArray

Size = tuple[int, int]
# Past this, a mistake is far likelier than a wish: such atoms take hours and gigabytes.
MAX_WHOLE_PIXELS = 512 * 512
_LUMA = np.array([0.299, 0.587, 0.114], np.float32)


def read_examples(
    path: Path,
    scratch: Path,
    *,
    size: Size | None,
    patch: Size | None,
    patches: int,
    seed: int,
    colour: bool = False,
    channel_axis: int | None = None,
) -> LazyArray:
    """An array-like of examples for `OSDL.fit`: gray, or in `colour` with the channels last.

    Images that need decoding or resizing go once into a nameless file in the folder `scratch`.
    """
    check_channel_axis(path, channel_axis)
    if chosen := patch or size:
        _check_size(chosen, "--patch-size" if patch else "--size")
    if size and prod(size) > MAX_PIXELS:
        raise ValueError(f"--size asks for over {MAX_PIXELS:,} pixels")
    if is_array(path) and not (chosen or colour) and (rows := read_array(path)).ndim == 2:
        return rows
    if is_array(path) or is_store(path):
        stack = read_stack(path, channel_axis)
        if colour and not stack.channel_axis:
            hint = "; if an axis holds channels, name it with --channel-axis" * is_array(path)
            raise ValueError(f"--colour needs colour, and {path} is gray{hint}")
        images: LazyArray | list[np.ndarray] = stack.pixels
        if not chosen:
            _check_size(stack.pixels.shape[1:3], str(path))
        if size or (stack.channel_axis and not colour):
            indices, convert = _progress(range(len(images))), np.asarray if colour else _to_gray
            named = ((f"image {i} of {path}", convert(stack.pixels[i])) for i in indices)
            images = _spool(named, scratch, size, patch)
    else:
        photos = list_photos(path)
        try:
            images = _spool(_pages(photos, colour), scratch, size, patch)
        except _MixedDepths:
            complain(f"warning: the images in {path} differ in depth, so all are read at 8 bits")
            named = ((name, _by_channel(_to_8_bits, page)) for name, page in _pages(photos, colour))
            images = _spool(named, scratch, size, patch)
    if len(images) == 0:
        raise ValueError(f"{path} holds no usable images")
    if patch:
        return RandomPatches(images, patch, patches, seed, channel_axis=-1 if colour else None)
    assert not isinstance(images, list)
    return images


def _check_size(shape: tuple[int, ...], source: str) -> None:
    if prod(shape[:2]) > MAX_WHOLE_PIXELS:
        raise ValueError(
            f"{source} gives examples of {shape[0]}×{shape[1]} pixels: "
            "pass a --size or a --patch-size of at most 512"
        )


def _progress[Item](items: Iterable[Item]) -> Iterable[Item]:
    return tqdm(items, "reading", delay=1, leave=False, disable=None)


def _pages(photos: list[Path], colour: bool) -> Iterator[tuple[str, np.ndarray]]:
    """Name and yield each page of each photo, at its own depth, with transparency laid on white."""
    for photo in _progress(photos):
        try:
            stack = read_stack(photo)
        except UnreadableImage as error:
            if len(photos) == 1:
                raise
            complain(f"skipped: {error}")
            continue
        for index, page in enumerate(stack.pixels[:]):
            flatten = partial(
                _opaque_gray, alpha=None if stack.alpha is None else stack.alpha[index]
            )
            if colour:
                # A gray photo among colour ones counts as RGB.
                image = _by_channel(flatten, page if page.ndim == 3 else np.dstack([page] * 3))
            else:
                image = flatten(page)
            yield str(photo) if stack.single else f"page {index + 1} of {photo}", image


def _opaque_gray(page: np.ndarray, alpha: np.ndarray | None) -> np.ndarray:
    if alpha is None:
        gray = _to_gray(page)
    elif page.dtype == np.uint8:
        gray = _to_8_bits(np.dstack([page, alpha]))
    else:
        white = full_scale(page.dtype)
        gray = white + (_to_gray(page) - np.float32(white)) * (alpha / white)
    if page.dtype not in (np.uint8, np.uint16):
        return gray.astype(np.float32)
    return gray if gray.dtype == page.dtype else cast(gray, page.dtype)


def _by_channel(convert: Callable[[np.ndarray], np.ndarray], image: np.ndarray) -> np.ndarray:
    """Convert a gray image, or each channel as one."""
    if image.ndim == 2:
        return convert(image)
    return np.dstack([convert(channel) for channel in np.moveaxis(image, -1, 0)])


def _to_8_bits(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(to_8_bits(Image.fromarray(pixels), "L"))


class _MixedDepths(Exception):
    pass


def _spool(
    images: Iterable[tuple[str, np.ndarray]], scratch: Path, size: Size | None, patch: Size | None
) -> np.ndarray | list[np.ndarray]:
    """Images in a memory map: a list of any sizes for patches, else one array."""
    shapes: list[tuple[int, ...]] = []
    dtypes = set()
    scratch.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryFile(dir=scratch) as file:
        for name, original in images:
            image = _by_channel(partial(_fit, size=size), original) if size else original
            if not patch:
                _check_size(image.shape, name)
            if patch and (image.shape[0] < patch[0] or image.shape[1] < patch[1]):
                complain(f"skipped: {name} is smaller than a patch")
                continue
            if shapes and image.shape[2:] != shapes[0][2:]:
                raise ValueError(
                    f"{name} has {image.shape[2]} channels, and earlier images {shapes[0][2]}"
                )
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
