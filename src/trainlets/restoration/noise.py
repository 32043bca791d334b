"""Measuring white noise from the noisy image alone."""

import numpy as np
import pywt
from numpy.typing import ArrayLike
from scipy.ndimage import uniform_filter

from trainlets.dictionary.channels import without_channels
from trainlets.images.planes import Layout
from trainlets.runtime.validation import as_amounts, split_mask

# The median of |x| for a standard normal x.
_MEDIAN_MAGNITUDE = 0.6744897501960817
# A larger image is measured on about this many of its pixels, in bands of so many rows.
_MOST_PIXELS, _BAND = 1 << 22, 64


def estimate_noise(images: ArrayLike, *, channel_axis: int | None = None) -> np.ndarray:
    """The noise's standard deviation over all channels of each image, of shape () or (n,)."""
    sigmas = noise_of_planes(images, channel_axis)
    return np.sqrt(np.mean(sigmas**2, axis=-1))


def noise_of_planes(images: ArrayLike, channel_axis: int | None) -> np.ndarray:
    """The standard deviation of Gaussian noise in brightness, and in each difference of channels.

    This is Donoho and Johnstone's estimate: the finest diagonal wavelet details of an image are
    nearly all noise, and their median magnitude ignores the few that are edges.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
        What a masked array hides is left out.
    channel_axis : int, optional

    Returns
    -------
    ndarray of shape (channels,) or (n, channels)
    """
    images, observed = split_mask(images)
    layout = Layout(images.shape, channel_axis)
    if layout.height * layout.width > _MOST_PIXELS and observed is None:
        images = _sample_bands(images, layout)
        layout = Layout(images.shape, channel_axis)
    whole = None if observed is None else layout.whole_pixels(observed)
    planes = layout.split(images, whole).reshape(layout.count, -1, layout.height, layout.width)
    if whole is not None:
        # It spreads to every detail that touches a hidden pixel.
        np.copyto(planes, np.nan, where=~whole[:, None])
    return np.array([_measure_image(image) for image in planes]).reshape(
        *layout.gray_shape[:-2], -1
    )


def share_among_planes(sigma: ArrayLike, images: np.ndarray) -> np.ndarray:
    """A given noise level as `noise_of_planes` has it, for planes (n, channels, height, width)."""
    count, channels = images.shape[:2]
    sigmas = as_amounts(sigma, "sigma", count)[:, None] * np.ones(channels)
    for levels, planes in zip(sigmas, images, strict=True):
        # A gray photo in several channels has one noise in all, and that adds up in brightness.
        if channels > 1 and _is_gray(planes):
            levels *= np.eye(1, channels)[0] * channels**0.5
    return sigmas


def rounding_level(planes: np.ndarray) -> float:
    """What rounding can leave in an image's planes, apart from its few largest values."""
    sizes = np.abs(_some_rows(planes)).max(axis=0)
    usual = np.quantile(sizes[sizes > 0], 0.99, method="lower") if (sizes > 0).any() else 0
    peak = max(np.fmax.reduce(planes, None, initial=0), -np.fmin.reduce(planes, None, initial=0))
    # In units of anything smaller, the peak's square would overflow float32.
    return max(4 * float(np.finfo(planes.dtype).eps * usual), 1e-15 * float(peak))


def _is_gray(planes: np.ndarray) -> bool:
    """Whether colour is rare where brightness varies, so that a coloured mark does not count."""
    rows, rounding = _some_rows(planes), rounding_level(planes)
    coloured = np.count_nonzero(np.abs(rows[1:]).max(axis=0) > rounding)
    return bool(coloured <= 0.1 * np.count_nonzero(np.abs(np.diff(rows[0])) > rounding))


def _some_rows(planes: np.ndarray) -> np.ndarray:
    return planes[:, :: 1 + planes.size // _MOST_PIXELS]


def _sample_bands(images: np.ndarray, layout: Layout) -> np.ndarray:
    """Evenly spaced bands of rows, which start where JPEG's blocks do."""
    every = -(-layout.height * layout.width // _MOST_PIXELS)
    axes = without_channels(tuple(range(images.ndim)), layout.channel_axis)
    return images.compress(np.arange(layout.height) // _BAND % every == 0, axes[-2])


def _measure_image(planes: np.ndarray) -> list[float]:
    rounding = rounding_level(planes)
    brightness, *colours = (_measure(plane[None], rounding) for plane in planes)
    # Brightness has the most detail to mistake for noise, so planes that agree are taken together.
    if colours and 0.75 * brightness <= min(colours) and 0.75 * max(colours) <= brightness:
        return [_measure(planes, rounding)] * len(planes)
    for index, plane in enumerate(planes[1:]):
        # JPEG halves the resolution of colour, so its noise shows only one scale down.
        if colours[index] < brightness / 2 and min(plane.shape) >= 8 and not np.isnan(plane).any():
            halved = pywt.dwt2(plane, "db2", "periodization")[0]
            colours[index] = max(colours[index], min(_measure(halved[None], rounding), brightness))
    return [brightness, *colours]


def _measure(planes: np.ndarray, rounding: float) -> float:
    details = _finest_details(planes, "db2")
    if np.isnan(details).mean() > 0.9:
        # Among scattered gaps, only the shortest wavelet finds room.
        details = _finest_details(planes, "haar")
    if np.isnan(details).all():
        raise ValueError(
            "too few neighbouring pixels are observed to measure the noise; give sigma"
        )
    # Borders, clipped highlights and the colour of a gray photo are flat, and carry no noise.
    # Nor do the edges of a drawing, which have flat ground on both sides.
    flat = details <= rounding
    details = details[(details > rounding) & (uniform_filter(flat * 1.0, 7, axes=(1, 2)) < 0.1)]
    return float(np.median(details)) / _MEDIAN_MAGNITUDE if details.size else 0.0


def _finest_details(planes: np.ndarray, wavelet: str) -> np.ndarray:
    for axis in (1, 2):
        if planes.shape[axis] > 1:
            planes = pywt.dwt(planes, wavelet, "periodization", axis)[1]
    return np.abs(planes)
