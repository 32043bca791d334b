"""Removing white Gaussian noise."""

from numbers import Real

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.images.planes import Layout, check_colour_is_stated
from trainlets.images.tiles import Tile, rewrite_in_tiles
from trainlets.images.windows import Cover, check_fit
from trainlets.kernels.device import get_device
from trainlets.restoration.groups import Pass, find_noise
from trainlets.restoration.inpainting import fill_masked
from trainlets.restoration.noise import noise_of_planes, rounding_level, share_among_planes
from trainlets.restoration.noisy_atoms import atoms_under_noise
from trainlets.restoration.progress import Advance, part, progress
from trainlets.restoration.window_coder import WindowCoder
from trainlets.runtime.threads import count_threads
from trainlets.runtime.types import DeviceName
from trainlets.runtime.validation import check_count

# In units of σ: noise alone seldom gives a coefficient this large.
THRESHOLD = 3.3
# A residual of this many times the noise's variance holds detail that the atoms missed.
MISSED_VARIANCE, MISSED_SIDE = 2, 7
PASSES = (Pass(side=10, step=6, size=32, ridge=0.6), Pass(side=7, step=5, size=64, ridge=0.8))
# Of a tile: enough for a window and most of its search.
MARGIN = 24


def denoise(
    images: ArrayLike,
    model: DictionaryLike | None = None,
    sigma: ArrayLike | None = None,
    *,
    overlap: int | None = None,
    channel_axis: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
    verbose: bool | None = None,
) -> np.ndarray:
    """Remove white Gaussian noise.

    Each window keeps the atoms that stand out from the noise. That first estimate then finds
    groups of similar windows, and says how to average each group's noise away.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
    model : fitted model, SparseDictionary, DenseDictionary, or array (m, height, width), optional
        Its atoms give the windows their shape. Gray atoms take colour a channel at a time, and
        atoms with channels take all at once. By default, each image's atoms are learned from
        itself, the same ones in every call.
    sigma : float or array of shape (n,), optional
        The noise's standard deviation, in the pixels' units. By default, estimated for each image,
        and there for brightness and each difference of channels apart.
    overlap : int, optional
        Coded windows over each pixel along each axis. By default 4 with a model, else all.
    channel_axis, n_jobs, verbose
        As in `reconstruct`.
    device
        Where the windows are coded. The rest runs on the CPU.

    Returns
    -------
    ndarray of the images' shape
        On their scale and not clipped: float64 for float64 images, otherwise float32.
        What a masked array hides is inpainted first, and stays masked in the result.
    """
    if model is None:
        check_colour_is_stated(np.shape(images), channel_axis)
    elif isinstance(model, Real):
        raise ValueError(f"the second argument is a model: for a noise level, pass sigma={model}")
    if overlap is not None:
        check_count(overlap, "overlap")
    get_device(device, n_jobs)
    # Before hidden pixels are filled, since a fill has no noise.
    measured = noise_of_planes(images, channel_axis) if sigma is None else 0
    options = {"channel_axis": channel_axis, "n_jobs": n_jobs, "device": device, "verbose": verbose}
    with part(1, verbose):
        images, mask_alike, share = fill_masked(images, model, **options)
        layout = Layout(images.shape, channel_axis)
        stack = layout.split(images).reshape(layout.count, -1, layout.height, layout.width)
        coder = None if model is None else WindowCoder(model, layout, stack.dtype, n_jobs, device)
        if coder:
            check_fit(stack.shape, coder.shape)
        levels = measured if sigma is None else share_among_planes(sigma, stack)
        levels = np.reshape(levels, stack.shape[:2])
        with progress(stack[:, 0].size / (1 - share), verbose) as advance:
            for planes, sigmas in zip(stack, levels, strict=True):
                # Noise below the pixels' own precision is no noise.
                sigmas = np.where(sigmas > rounding_level(planes), sigmas, 0)
                sigmas = sigmas.clip(max=np.finfo(planes.dtype).max).astype(planes.dtype)
                if sigmas.any() and planes[0].size > 1:
                    _denoise_image(planes, sigmas, coder, overlap, n_jobs, device, advance)
    result = layout.join(stack)
    if channel_axis is not None:
        # The rotation would leak noise into a constant channel, such as an opaque alpha.
        given, found = (np.moveaxis(array, channel_axis, 0) for array in (images, result))
        constant = given.min(axis=(-2, -1), keepdims=True) == given.max((-2, -1), keepdims=True)
        np.copyto(found, given, "unsafe", constant)
    return mask_alike(result)


def _denoise_image(
    planes: np.ndarray,
    sigmas: np.ndarray,
    coder: WindowCoder | None,
    overlap: int | None,
    n_jobs: int | None,
    device: DeviceName,
    advance: Advance,
) -> None:
    """Change planes (channels, height, width) in place, but for those with no noise."""
    noisy = coded = sigmas > 0
    units = sigmas[:, None, None]
    if coder is None:
        atoms = atoms_under_noise(planes, sigmas, n_jobs)
        layout = Layout((int(noisy.sum()), *planes.shape[1:]), 0)
        coder = WindowCoder(atoms, layout, planes.dtype, n_jobs, device)
        overlap = overlap or max(coder.shape)
    elif coder.channels > 1:
        # A model's atoms hold the channels at one scale.
        coded, units = np.ones_like(noisy), np.full_like(units, sigmas.max())
    rescale = (units[noisy] / sigmas[noisy, None, None]).astype(planes.dtype)

    def denoise_tile(given: np.ndarray, tile: Tile) -> np.ndarray:
        means = given.mean(axis=(1, 2), dtype=np.float64, keepdims=True).astype(given.dtype)
        scaled = (given - means)[coded] / units[coded]
        stage = tile.pixels / (1 + len(PASSES))
        guess = code_windows(scaled, coder, overlap or 4, lambda share: advance(share * stage))
        scaled, guess = (array[noisy[coded]] * rescale for array in (scaled, guess))
        noise = scaled - guess
        for settings in PASSES:
            noise = find_noise(scaled, scaled - noise, settings, count_threads(n_jobs))
            advance(stage)
        result = given.copy()
        result[noisy] -= noise * sigmas[noisy, None, None]
        return result

    rewrite_in_tiles(planes, max(MARGIN, *coder.shape), denoise_tile)


def code_windows(
    planes: np.ndarray, coder: WindowCoder, overlap: int, advance: Advance
) -> np.ndarray:
    """The first estimate of planes whose noise has unit variance: the mean of sparse windows."""

    def keep_strong_atoms(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        # The cap bounds the time under faint noise.
        most = max(2 * coder.nonzeros, min(64, rows.shape[1] // 2))
        rebuilt, counts = coder.approximate(rows, most, THRESHOLD)
        # Each atom lets some noise through.
        return rebuilt, 1 / (1 + counts)

    cover = Cover(planes.shape, coder.shape, overlap, coder.channels)
    guess = cover.average(keep_strong_atoms, planes, advance)
    residual = planes - guess
    variances = uniform_filter(residual**2, MISSED_SIDE, axes=(1, 2))
    return planes - residual * (MISSED_VARIANCE / np.maximum(variances, MISSED_VARIANCE))
