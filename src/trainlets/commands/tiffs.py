"""Reading a TIFF's pages, of any depth and arrangement."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from math import prod
from pathlib import Path
from typing import Any

import numpy as np
import tifffile
from PIL import Image
from tifffile import EXTRASAMPLE, PHOTOMETRIC

from trainlets.commands.pages import (
    Pages,
    TiffLayout,
    check_alike,
    check_size,
    full_scale,
    read_frames,
    upright,
)
from trainlets.images import UnreadableImage

_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def read_tiff(path: Path) -> Pages:
    # These three flavours would have tifffile open other files too.
    with tifffile.TiffFile(path, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
        every: list[Any] = tiff.series
        series = [each for each in every if not each.keyframe.is_reduced] or every[:1]
        if not series:
            raise ValueError("no page")
        page = series[0].keyframe
        check_alike(path, [(*each.keyframe.shaped, each.keyframe.dtype) for each in series])
        count = sum(each.size // page.size for each in series)
        check_size(path, count, page.imagelength * page.imagewidth, page.nbytes)
        extras = page.extrasamples
        plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        plain &= page.bitspersample >= 8 and EXTRASAMPLE.ASSOCALPHA not in extras
        if not plain and page.bitspersample <= 8:
            # Pillow knows palettes, inks and premultiplied alpha.
            with _libtiff_silenced(), Image.open(path, formats=["TIFF"]) as image:
                return read_frames(path, image, sorted(p.index for s in series for p in s.pages))
        _check_samples(path, series)
        planes, _, height, width, samples = page.shaped
        parts = [each.asarray().reshape(-1, planes, height, width, samples) for each in series]
        stored = parts[0] if len(parts) == 1 else np.concatenate(parts)
        if len(series) > 1 and sum(len(each.pages) for each in series) == len(stored):
            # A series gathers the pages of one compression, wherever they stand in the file.
            stored = stored[np.argsort([p.index for each in series for p in each.pages])]
        layers = np.moveaxis(stored, 1, -1).reshape(-1, height, width, planes * samples)
        rgb = page.photometric == PHOTOMETRIC.RGB
        # Writers that name no extra sample mean alpha by a fourth one.
        has_alpha = extras[-1] in _ALPHAS if extras else rgb and layers.shape[3] == 4
        if page.photometric == PHOTOMETRIC.MINISWHITE:
            layers[..., 0] = 2**page.bitspersample - 1 - layers[..., 0]
        if has_alpha and EXTRASAMPLE.ASSOCALPHA in extras:
            top, alpha = full_scale(layers.dtype), layers[..., -1:]
            colours = layers[..., :-1] * (top / np.where(alpha > 0, alpha, top))
            layers[..., :-1] = np.rint(colours).clip(0, top) if top > 1 else colours
        page_axes = series[0].shape[: -len(page.shape)]
        if prod(page_axes) != len(layers):
            page_axes = (len(layers),)
        layout = TiffLayout(page_axes, planes > 1, rgb)
        profile = page.iccprofile if isinstance(page.iccprofile, bytes) else None
        orientation = page.tags.valueof("Orientation")
        return Pages(upright(layers, orientation), has_alpha, profile, layout)


def _check_samples(path: Path, series: list[Any]) -> None:
    page = series[0].keyframe
    check_alike(path, [(each.keyframe.photometric,) for each in series])
    kinds = {PHOTOMETRIC.MINISBLACK: "uif", PHOTOMETRIC.RGB: "uif", PHOTOMETRIC.MINISWHITE: "u"}
    if page.dtype is None or page.dtype.kind not in kinds.get(page.photometric, ""):
        model = getattr(page.photometric, "name", page.photometric)
        raise UnreadableImage(
            str(path), "unsupported", f"{model} in {page.dtype}; save it as gray or RGB"
        )
    colours = 3 if page.photometric == PHOTOMETRIC.RGB else 1
    if page.samplesperpixel < colours + len(page.extrasamples):
        raise ValueError("too few samples in a pixel")
    # tifffile would make up zeros for these.
    if any(each is None for one in series for each in one.pages):
        raise ValueError("a page is missing")


@contextmanager
def _libtiff_silenced() -> Iterator[None]:
    """Pillow's libtiff prints its errors itself, before Pillow raises them."""
    stderr = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
