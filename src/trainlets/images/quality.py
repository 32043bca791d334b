"""How close an image is to a reference: PSNR and SSIM."""

from typing import Literal

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter

from trainlets.runtime.validation import split_mask


def psnr(reference: ArrayLike, image: ArrayLike, data_range: float) -> np.ndarray:
    """Peak signal-to-noise ratio in dB, infinite for equal images.

    Parameters
    ----------
    reference, image : arrays of shape (..., height, width)
        Pixels that a masked array hides, in either, are left out.
    data_range : float
        White minus black: 255 for 8-bit images.

    Returns
    -------
    ndarray of shape (...)
    """
    reference, image, observed = _as_pair(reference, image, data_range)
    with np.errstate(divide="ignore"):
        return -10 * np.log10(np.mean((reference - image) ** 2, axis=(-2, -1), where=observed))


def ssim(reference: ArrayLike, image: ArrayLike, data_range: float) -> np.ndarray:
    """Mean structural similarity of Wang et al. (2004), with their 11×11 Gaussian window.

    Takes and returns the same as `psnr`. A side shorter than the window is mirrored at its ends.
    """
    reference, image, observed = _as_pair(reference, image, data_range)
    inside = [slice(5, -5) if side > 10 else slice(None) for side in image.shape[-2:]]

    def blur(values: np.ndarray) -> np.ndarray:
        return gaussian_filter(values, 1.5, radius=5, axes=(-2, -1))[..., *inside]

    coverage: np.ndarray | float = 1
    if observed is not True:
        coverage, observed = np.maximum(blur(observed * 1.0), 1e-12), observed[..., *inside]

    def local_mean(values: np.ndarray) -> np.ndarray:
        return blur(values) / coverage

    first, second = local_mean(reference), local_mean(image)
    product, squares = first * second, first**2 + second**2
    covariance = local_mean(reference * image) - product
    variances = local_mean(reference**2 + image**2) - squares
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return np.mean(brightness * structure, axis=(-2, -1), where=observed)


def _as_pair(
    reference: ArrayLike, image: ArrayLike, data_range: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray | Literal[True]]:
    """Both on a scale of 1 and zero where hidden, and where they are observed: True for all."""
    if np.shape(reference) != np.shape(image) or np.ndim(image) < 2:
        raise ValueError(
            f"expected images of one shape, not {np.shape(reference)} and {np.shape(image)}"
        )
    if not 0 < data_range < np.inf:
        raise ValueError(f"data_range must be positive, not {data_range}")
    reference, mask = split_mask(reference)
    image, mask = split_mask(image, mask)
    observed: np.ndarray | Literal[True] = True if mask is None else mask
    first, second = np.zeros((2, *image.shape))
    np.divide(reference, data_range, first, where=observed, dtype=np.float64)
    np.divide(image, data_range, second, where=observed, dtype=np.float64)
    return first, second, observed
