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

from trainlets.io.images.eight_bit import UnreadableImage
from trainlets.io.images.pages import (
    Pages,
    TiffLayout,
    check_alike,
    check_size,
    full_scale,
    read_frames,
    upright,
)

_ALPHAS = (EXTRASAMPLE.ASSOCALPHA, EXTRASAMPLE.UNASSALPHA)


def read_tiff(path: Path) -> Pages:
    # These three flavours would have tifffile open other files too.
    with tifffile.TiffFile(path, is_ome=False, is_mmstack=False, is_ndtiff=False) as tiff:
        # Not tifffile's series: they trust a description, which editors copy into other files.
        every: list[Any] = list(tiff.pages)  # tifffile's own type lets `keyframe` be None.
        pages = [page for page in every if not page.keyframe.is_reduced] or every[:1]
        if not pages:
            raise ValueError("no page")
        page = pages[0].keyframe
        check_alike(path, [(*each.keyframe.shaped, each.keyframe.dtype) for each in pages])
        page_axes = _described_axes(tiff, page)
        packed = len(every) == 1 and prod(page_axes) > 1 and _packs_pages(tiff)
        count = prod(page_axes) if packed else len(pages)
        check_size(path, count, page.imagelength * page.imagewidth, page.nbytes)
        extras = page.extrasamples
        plain = page.photometric in (PHOTOMETRIC.MINISBLACK, PHOTOMETRIC.RGB)
        plain &= page.bitspersample >= 8 and EXTRASAMPLE.ASSOCALPHA not in extras
        if not plain and page.bitspersample <= 8:
            # Pillow knows palettes, inks and premultiplied alpha.
            with _libtiff_silenced(), Image.open(path, formats=["TIFF"]) as image:
                return read_frames(path, image, [each.index for each in pages])
        _check_samples(path, pages)
        planes, _, height, width, samples = page.shaped
        if packed:
            stored = tiff.series[0].asarray().reshape(count, planes, height, width, samples)
        else:
            stored = np.empty((count, planes, height, width, samples), page.dtype)
            for place, each in zip(stored, pages, strict=True):
                place[:] = each.asarray().reshape(place.shape)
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
        if prod(page_axes) != len(layers):
            page_axes = (len(layers),)
        layout = TiffLayout(page_axes, planes > 1, rgb)
        profile = page.iccprofile if isinstance(page.iccprofile, bytes) else None
        orientation = page.tags.valueof("Orientation")
        return Pages(upright(layers, orientation), has_alpha, profile, layout)


def _described_axes(tiff: tifffile.TiffFile, page: tifffile.TiffPage) -> tuple[int, ...]:
    """The axes that the description gives the pages, such as time and depth, or none."""
    try:
        return tiff.series[0].shape[: -len(page.shape)]
    except Exception:  # tifffile raises many kinds on a wrong description.
        return ()


def _packs_pages(tiff: tifffile.TiffFile) -> bool:
    """ImageJ saves a large stack, and MetaMorph any, as one page with the others behind it."""
    kind = tiff.series[0].kind
    return kind in ("imagej", "stk") or '"truncated": true' in tiff.pages.first.description


def _check_samples(path: Path, pages: list[Any]) -> None:
    page = pages[0].keyframe
    check_alike(path, [(each.keyframe.photometric,) for each in pages])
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
    if any(len(each.dataoffsets) < prod(each.keyframe.chunked) for each in pages):
        raise ValueError("part of a page is missing")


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
