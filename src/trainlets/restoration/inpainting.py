"""Filling holes and scattered missing pixels."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import maximum_filter
from tqdm import tqdm

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.images.planes import Layout
from trainlets.images.windows import BATCH_PIXELS, Cover, check_fit
from trainlets.restoration.ridge import RidgeFit
from trainlets.restoration.smooth import Spline
from trainlets.restoration.window_coder import WindowCoder
from trainlets.runtime.types import DeviceName
from trainlets.runtime.validation import check_count, has_mask, read_whole, split_mask

# For each round, in units of the image's standard deviation: strong edges first, then texture.
THRESHOLDS = (4, 2.5, 1.6, 1)


def inpaint(
    images: ArrayLike,
    mask: ArrayLike | None,
    model: DictionaryLike,
    *,
    overlap: int = 4,
    channel_axis: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
    verbose: bool | None = None,
) -> np.ndarray:
    """Fill missing pixels with what the atoms predict, bent to meet the observed ones.

    An image of the atoms' size is predicted by a ridge fit of all atoms, which can supply a whole
    eye. A larger one starts from a smooth fill, into which rounds of sparse coding on overlapping
    windows continue its edges and textures; a hole wider than the atoms stays smooth inside.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
        Missing pixels may hold anything, even NaN.
    mask : bool array of shape (height, width) or (n, height, width), or None
        True where a pixel is observed. What a masked array hides is missing too, and needs no mask.
    model : fitted model, SparseDictionary, DenseDictionary, or array (m, height, width)
        Its atoms give the windows their shape. Gray atoms take colour a channel at a time, and
        atoms with channels take all at once.
    overlap, channel_axis, n_jobs, device, verbose
        As in `reconstruct`.

    Returns
    -------
    ndarray of the images' shape
        Observed pixels are unchanged, and the others are not clipped. float64 for float64 images,
        otherwise float32.
    """
    images = read_whole(images)
    if mask is None and not has_mask(images):
        raise ValueError("mask is needed, unless the images are a masked array")
    images, unmasked = split_mask(images)
    layout = Layout(images.shape, channel_axis)
    given = observed = layout.check_mask(np.ones(layout.gray_shape, bool) if mask is None else mask)
    if unmasked is not None:
        observed = given & layout.whole_pixels(unmasked)
    if (blind := np.flatnonzero(~observed.any(axis=(1, 2)))).size:
        raise ValueError(f"no pixel of image {blind[0]} is observed: there is nothing to fill from")
    planes = layout.split(images, observed)
    coder = WindowCoder(model, layout, planes.dtype, n_jobs, device)
    check_fit(planes.shape, coder.shape)
    check_count(overlap, "overlap")
    ridge = RidgeFit(coder, model) if planes.shape[1:] == coder.shape else None

    stack = planes.reshape(layout.count, -1, *planes.shape[1:])
    damaged = np.flatnonzero(~observed.all(axis=(1, 2)))
    size = max(1, BATCH_PIXELS // stack[0].size)
    hidden = len(damaged) <= size or (None if verbose is None else not verbose)
    for start in tqdm(range(0, len(damaged), size), delay=1, leave=False, disable=hidden):
        batch = damaged[start : start + size]
        holes = _Holes(stack[batch], observed[batch])
        if ridge:
            rows = (array.reshape(len(array), -1) for array in (holes.planes, ~holes.missing))
            holes.follow(ridge(*rows).reshape(holes.planes.shape))
        else:
            holes.follow(0)
            _sharpen(holes, coder, overlap, verbose)
        stack[batch] = holes.finish()

    filled = layout.join(planes)
    given = given.reshape(layout.gray_shape)
    where = given if channel_axis is None else np.expand_dims(given, channel_axis)
    np.copyto(filled, images, "unsafe", where if unmasked is None else where & unmasked)
    return filled


def fill_masked(
    images: ArrayLike, model: DictionaryLike, **options: Any
) -> tuple[np.ndarray, Callable[[np.ndarray], np.ndarray]]:
    """Plain images, inpainted where a masked array hides them; and a way to mask a result alike."""
    plain, observed = split_mask(images)
    if observed is None:
        return plain, lambda result: result
    return inpaint(images, None, model, **options), partial(np.ma.masked_array, mask=~observed)


class _Holes:
    """Images (n, channels, height, width) being filled, as planes of zero mean and unit spread."""

    def __init__(self, images: np.ndarray, observed: np.ndarray) -> None:
        seen = np.broadcast_to(observed[:, None], images.shape)
        options: dict[str, Any] = {"axis": (2, 3), "keepdims": True, "where": seen}
        self._means = images.mean(dtype=np.float64, **options).astype(images.dtype)
        spreads = images.std(dtype=np.float64, **options).max(axis=1, keepdims=True)
        self._spreads = np.where(spreads > 0, spreads, 1).astype(images.dtype)
        self.planes = ((images - self._means) / self._spreads * seen).reshape(-1, *seen.shape[2:])
        self.missing = ~seen.reshape(self.planes.shape)
        # Planes with one mask share its factorisation.
        groups: dict[bytes, list[int]] = {}
        for index, missing in enumerate(self.missing):
            groups.setdefault(missing.tobytes(), []).append(index)
        self._splines = [(group, Spline(self.missing[group[0]])) for group in groups.values()]

    def follow(self, guide: np.ndarray | float) -> None:
        """Fill the holes with `guide`, plus the smooth continuation of its error around them."""
        errors = self.planes - guide
        for group, spline in self._splines:
            for index, moves in zip(group, spline.relax(errors[group]), strict=True):
                self.planes[index][self.missing[index]] += moves

    def finish(self) -> np.ndarray:
        images = self.planes.reshape(*self._means.shape[:2], *self.planes.shape[1:])
        return images * self._spreads + self._means


def _sharpen(holes: _Holes, coder: WindowCoder, overlap: int, verbose: bool | None) -> None:
    """Let each round's sparse approximation guide the next fill, and average the rounds."""
    # The spline looks two pixels beyond a hole.
    near = maximum_filter(holes.missing, 5, axes=(1, 2))
    cover = Cover(holes.planes.shape, coder.shape, overlap, verbose, near, coder.channels)
    fills = []
    for threshold in THRESHOLDS:

        def approximate(rows: np.ndarray, least: float = threshold) -> tuple[np.ndarray, float]:
            return coder.approximate(rows, coder.nonzeros, least), 1

        holes.follow(cover.average(approximate, holes.planes))
        fills.append(holes.planes[holes.missing])
    holes.planes[holes.missing] = np.mean(fills, axis=0)
