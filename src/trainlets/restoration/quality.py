"""How close an image is to a reference: PSNR and SSIM."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter


def psnr(reference: ArrayLike, image: ArrayLike, data_range: float) -> np.ndarray:
    """Peak signal-to-noise ratio in dB, infinite for equal images.

    Parameters
    ----------
    reference, image : arrays of shape (..., height, width)
    data_range : float
        White minus black: 255 for 8-bit images.

    Returns
    -------
    ndarray of shape (...)
    """
    reference, image = _as_pair(reference, image, data_range)
    with np.errstate(divide="ignore"):
        return -10 * np.log10(np.mean((reference - image) ** 2, axis=(-2, -1)))


def ssim(reference: ArrayLike, image: ArrayLike, data_range: float) -> np.ndarray:
    """Mean structural similarity of Wang et al. (2004), with their 11×11 Gaussian window.

    Takes and returns the same as `psnr`. A side shorter than the window is mirrored at its ends.
    """
    reference, image = _as_pair(reference, image, data_range)
    inside = [slice(5, -5) if side > 10 else slice(None) for side in image.shape[-2:]]

    def local_mean(values: np.ndarray) -> np.ndarray:
        return gaussian_filter(values, 1.5, radius=5, axes=(-2, -1))[..., *inside]

    first, second = local_mean(reference), local_mean(image)
    product, squares = first * second, first**2 + second**2
    covariance = local_mean(reference * image) - product
    variances = local_mean(reference**2 + image**2) - squares
    brightness = (2 * product + 0.01**2) / (squares + 0.01**2)
    structure = (2 * covariance + 0.03**2) / (variances + 0.03**2)
    return np.mean(brightness * structure, axis=(-2, -1))


def _as_pair(reference: ArrayLike, image: ArrayLike, data_range: float) -> list[np.ndarray]:
    if np.shape(reference) != np.shape(image) or np.ndim(image) < 2:
        raise ValueError(
            f"expected images of one shape, not {np.shape(reference)} and {np.shape(image)}"
        )
    if not 0 < data_range < np.inf:
        raise ValueError(f"data_range must be positive, not {data_range}")
    return [np.divide(pixels, data_range, dtype=np.float64) for pixels in (reference, image)]
