"""Measuring white noise from the noisy image alone."""

import numpy as np
import pywt
from numpy.typing import ArrayLike

from trainlets.restoration.planes import Layout

# The median of |x| for a standard normal x.
_MEDIAN_MAGNITUDE = 0.6744897501960817


def estimate_noise(images: ArrayLike, *, channel_axis: int | None = None) -> np.ndarray:
    """The standard deviation of white Gaussian noise in each image, in the pixels' units.

    This is Donoho and Johnstone's estimate: the finest diagonal wavelet details of an image are
    nearly all noise, and their median magnitude ignores the few that are edges.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
    channel_axis : int, optional

    Returns
    -------
    ndarray of shape () or (n,)
    """
    images = np.asarray(images)
    layout = Layout(images.shape, channel_axis)
    planes = layout.split(images).reshape(layout.count, -1, layout.height, layout.width)
    return np.array([_measure(image) for image in planes]).reshape(layout.gray_shape[:-2])


def _measure(planes: np.ndarray) -> float:
    details = planes
    for axis in (1, 2):
        if planes.shape[axis] > 1:
            details = pywt.dwt(details, "db2", "periodization", axis)[1]
    details = np.abs(details)
    # Borders, clipped highlights and the colour of a gray photo are flat, and carry no noise.
    details = details[details > 4 * np.finfo(planes.dtype).eps * np.abs(planes).max()]
    return float(np.median(details)) / _MEDIAN_MAGNITUDE if details.size else 0.0
