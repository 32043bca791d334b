"""Filling holes and scattered missing pixels."""

from collections.abc import Callable
from functools import partial
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.conversion import DictionaryLike, as_dictionary, is_model
from trainlets.images.planes import Layout, check_colour_is_stated, group_equal_masks
from trainlets.images.windows import BATCH_PIXELS, check_fit
from trainlets.kernels.device import get_device
from trainlets.restoration.hole_atoms import model_atoms, photo_atoms, wave_atoms
from trainlets.restoration.masked_coder import MaskedCoder
from trainlets.restoration.progress import Advance, part, progress
from trainlets.restoration.ridge import RidgeFit
from trainlets.restoration.rings import fill_rings, measure_depths
from trainlets.restoration.smooth import Spline
from trainlets.restoration.window_coder import WindowCoder
from trainlets.runtime.threads import count_threads
from trainlets.runtime.types import DeviceName
from trainlets.runtime.validation import check_count, has_mask, read_whole, split_mask

# The fill that atoms are learned from needs fewer windows, and takes about this share of the time.
START_OVERLAP, START_SHARE = 2, 0.15
# Atoms of this many pixels count as much as the waves. Smaller ones see too little to count more.
EVEN_AREA = 64


def inpaint(
    images: ArrayLike,
    mask: ArrayLike | None = None,
    model: DictionaryLike | None = None,
    *,
    overlap: int | None = None,
    channel_axis: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
    verbose: bool | None = None,
) -> np.ndarray:
    """Fill missing pixels with what atoms predict from the observed ones.

    Overlapping windows are coded under their masks, from each hole's rim inwards, so that edges
    and stripes go on through it. The core of a wide hole is filled at a coarser scale, and is
    smooth. An image of a model's own size is instead predicted by all its atoms at once, given
    the statistics of their codes, which can supply a whole eye.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
        Missing pixels may hold anything, even NaN.
    mask : bool array of shape (height, width) or (n, height, width), optional
        True where a pixel is observed. What a masked array hides is missing too, and needs no mask.
    model : fitted model, SparseDictionary, DenseDictionary, or array (m, height, width), optional
        By default, each image's atoms are learned from itself, the same ones in every call. In
        windows, a model's atoms are cut down to 16×16 and their prediction is averaged with that of
        plane waves.
    overlap : int, optional
        Windows over each pixel along each axis: 4 by default, and 2 at the least.
    channel_axis, n_jobs, verbose
        As in `reconstruct`.
    device
        Where an image of the model's size is predicted. Windows are always coded on the CPU.

    Returns
    -------
    ndarray of the images' shape
        Observed pixels are unchanged, and the others lie within the observed range of their image
        and channel. float64 for float64 images, otherwise float32.
    """
    if is_model(mask) or isinstance(mask, Dictionary):
        raise ValueError("the second argument is a mask: pass the model as model=")
    images = read_whole(images)
    if mask is None and not has_mask(images):
        raise ValueError("mask is needed, unless the images are a masked array")
    images, unmasked = split_mask(images)
    if model is None:
        check_colour_is_stated(images.shape, channel_axis)
    layout = Layout(images.shape, channel_axis)
    given = observed = layout.check_mask(np.ones(layout.gray_shape, bool) if mask is None else mask)
    if unmasked is not None:
        observed = given & layout.whole_pixels(unmasked)
    if (blind := np.flatnonzero(~observed.any(axis=(1, 2)))).size:
        raise ValueError(f"no pixel of image {blind[0]} is observed: there is nothing to fill from")
    planes = layout.split(images, observed)
    stack = planes.reshape(layout.count, layout.channels, *planes.shape[1:])
    overlap = 4 if overlap is None else check_count(overlap, "overlap")
    threads = count_threads(n_jobs)

    with progress(observed.size - int(np.count_nonzero(observed)), verbose) as advance:
        if model is None:
            get_device(device, n_jobs)
            _fill_from_themselves(stack, observed, overlap, threads, advance)
        else:
            coder = WindowCoder(model, layout, planes.dtype, n_jobs, device)
            check_fit(planes.shape, coder.shape)
            if planes.shape[1:] == coder.shape:
                _fill_whole_images(stack, observed, RidgeFit(coder, model), advance)
            else:
                atoms = model_atoms(as_dictionary(model, "model"), coder.shape)
                _fill_from_atoms(stack, observed, atoms, overlap, threads, advance)

    filled = layout.join(planes)
    given = given.reshape(layout.gray_shape)
    where = given if channel_axis is None else np.expand_dims(given, channel_axis)
    _keep_observed(filled, images, where if unmasked is None else where & unmasked, channel_axis)
    return filled


def fill_masked(
    images: ArrayLike, model: DictionaryLike | None, **options: Any
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray], float]:
    """Plain images, inpainted where a masked array hides them; a way to mask a result alike; and
    the share of the caller's progress bar that this took.
    """
    plain, observed = split_mask(images)
    if observed is None:
        return plain, lambda result: result, 0
    share = min(0.5, 1 - float(observed.mean()))
    with part(share, options["verbose"]):
        filled = inpaint(images, None, model, **options)
    return filled, partial(np.ma.masked_array, mask=~observed), share


def _fill_from_themselves(
    stack: np.ndarray, observed: np.ndarray, overlap: int, threads: int, advance: Advance
) -> None:
    """Fill each image (channels, height, width) by waves, learn atoms from that, and fill again."""
    waves = MaskedCoder(wave_atoms(), min(overlap, START_OVERLAP), threads)
    for index in _damaged(observed):
        planes, depths = stack[index], measure_depths(observed[index])
        fill_rings(planes, depths, [(waves, 1)], lambda count: advance(START_SHARE * count))
        atoms = photo_atoms(max(planes, key=np.ptp), depths, threads)
        own = waves if atoms is None else MaskedCoder(atoms, overlap, threads)
        fill_rings(planes, depths, [(own, 1)], lambda count: advance((1 - START_SHARE) * count))


def _fill_from_atoms(
    stack: np.ndarray,
    observed: np.ndarray,
    atoms: np.ndarray,
    overlap: int,
    threads: int,
    advance: Advance,
) -> None:
    """Atoms from other images may lack this one's patterns, so waves are averaged in."""
    waves, given = (MaskedCoder(each, overlap, threads) for each in (wave_atoms(), atoms))
    area = prod(given.shape)
    coders = [(waves, 1), (given, area / (area + EVEN_AREA))]
    for index in _damaged(observed):
        fill_rings(stack[index], measure_depths(observed[index]), coders, advance)


def _fill_whole_images(
    stack: np.ndarray, observed: np.ndarray, ridge: RidgeFit, advance: Advance
) -> None:
    damaged = _damaged(observed)
    size = max(1, BATCH_PIXELS // stack[0].size)
    for start in range(0, len(damaged), size):
        batch = damaged[start : start + size]
        holes = _Holes(stack[batch], observed[batch])
        rows = (array.reshape(len(array), -1) for array in (holes.planes, ~holes.missing))
        holes.follow(ridge(*rows).reshape(holes.planes.shape))
        stack[batch] = holes.finish()
        advance(int(np.count_nonzero(~observed[batch])))


def _damaged(observed: np.ndarray) -> np.ndarray:
    return np.flatnonzero(~observed.all(axis=(1, 2)))


def _keep_observed(
    filled: np.ndarray, images: np.ndarray, seen: np.ndarray, channel_axis: int | None
) -> None:
    """Put the observed values back exactly, and hold the others within their range."""
    np.copyto(filled, images, "unsafe", seen)
    if channel_axis is not None:
        filled, seen = (np.moveaxis(array, channel_axis, 0) for array in (filled, seen))
    options: dict[str, Any] = {"axis": (-2, -1), "keepdims": True, "where": seen}
    lowest, highest = filled.min(initial=np.inf, **options), filled.max(initial=-np.inf, **options)
    filled.clip(lowest, highest, out=filled)


class _Holes:
    """Images (n, channels, height, width) being filled, as planes of zero mean within ±1."""

    def __init__(self, images: np.ndarray, observed: np.ndarray) -> None:
        seen = np.broadcast_to(observed[:, None], images.shape)
        options: dict[str, Any] = {"axis": (2, 3), "keepdims": True, "where": seen}
        self._means = images.mean(dtype=np.float64, **options).astype(images.dtype)
        centred = (images - self._means) * seen
        spreads = np.abs(centred).max(axis=(1, 2, 3), keepdims=True)
        self._spreads = np.where(spreads > 0, spreads, 1)
        self.planes = (centred / self._spreads).reshape(-1, *seen.shape[2:])
        self.missing = ~seen.reshape(self.planes.shape)
        # Planes with one mask share its factorisation.
        groups = group_equal_masks(self.missing)
        self._splines = [(group, Spline(self.missing[group[0]])) for group in groups]

    def follow(self, guide: np.ndarray) -> None:
        """Fill the holes with `guide`, plus the smooth continuation of its error around them."""
        errors = self.planes - guide
        for group, spline in self._splines:
            for index, moves in zip(group, spline.relax(errors[group]), strict=True):
                self.planes[index][self.missing[index]] += moves

    def finish(self) -> np.ndarray:
        images = self.planes.reshape(*self._means.shape[:2], *self.planes.shape[1:])
        return images * self._spreads + self._means
