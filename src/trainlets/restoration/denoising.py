"""Removing white Gaussian noise."""

import numpy as np
from numpy.typing import ArrayLike
from scipy.fft import dct

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.images.planes import Layout
from trainlets.images.windows import Cover
from trainlets.restoration.inpainting import fill_masked
from trainlets.restoration.noise import noise_of_planes, rounding_level, share_among_planes
from trainlets.restoration.window_coder import WindowCoder
from trainlets.runtime.types import DeviceName

# In units of σ: noise alone seldom gives a coefficient this large.
THRESHOLD = 3.0
COSINE_THRESHOLD = 3.0
BLOCK = 12
BLOCK_OVERLAP = 4


def denoise(
    images: ArrayLike,
    model: DictionaryLike,
    sigma: ArrayLike | None = None,
    *,
    overlap: int = 4,
    channel_axis: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
    verbose: bool | None = None,
) -> np.ndarray:
    """Remove white Gaussian noise.

    Each window keeps the atoms that stand out from the noise. Cosine blocks then recover any
    detail that the atoms missed, and that first estimate steers a Wiener filter of the image.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
    model : fitted model, SparseDictionary, DenseDictionary, or array (m, height, width)
        Its atoms give the windows their shape. Gray atoms take colour a channel at a time, and
        atoms with channels take all at once.
    sigma : float or array of shape (n,), optional
        The noise's standard deviation, in the pixels' units. By default, estimated for each image,
        and there for brightness and each difference of channels apart.
    overlap, channel_axis, n_jobs, device, verbose
        As in `reconstruct`.

    Returns
    -------
    ndarray of the images' shape
        On their scale and not clipped: float64 for float64 images, otherwise float32.
        What a masked array hides is inpainted first, and stays masked in the result.
    """
    # Before hidden pixels are filled, since a fill has no noise.
    measured = noise_of_planes(images, channel_axis) if sigma is None else 0
    options = {"channel_axis": channel_axis, "n_jobs": n_jobs, "device": device, "verbose": verbose}
    images, mask_alike = fill_masked(images, model, **options)
    layout = Layout(images.shape, channel_axis)
    planes = layout.split(images)
    coder = WindowCoder(model, layout, planes.dtype, n_jobs, device)
    by_image = planes.reshape(layout.count, layout.channels, *planes.shape[1:])
    levels = measured if sigma is None else share_among_planes(sigma, by_image)
    # Noise below the pixels' own precision is no noise.
    sigmas = np.where(levels > rounding_level(by_image)[:, None], levels, 0)
    sigmas = sigmas.astype(planes.dtype).ravel()
    # Atoms that span channels hold them at one scale.
    shared = sigmas.reshape(-1, coder.channels).max(axis=1).repeat(coder.channels)
    coded, noisy = shared > 0, sigmas > 0

    def keep_strong_atoms(rows: np.ndarray) -> tuple[np.ndarray, float]:
        # The cap bounds the time under faint noise, where the cosines take over.
        return coder.approximate(rows, 2 * coder.nonzeros, THRESHOLD), 1

    scaled = planes[coded] / shared[coded, None, None]
    cover = Cover(scaled.shape, coder.shape, overlap, verbose, channels=coder.channels)
    guess = cover.average(keep_strong_atoms, scaled)[noisy[coded]]
    guess *= (shared[noisy] / sigmas[noisy])[:, None, None]
    units = sigmas[noisy, None, None]
    planes[noisy] = refine(planes[noisy] / units, guess, verbose) * units
    return mask_alike(layout.join(planes))


def refine(planes: np.ndarray, guess: np.ndarray, verbose: bool | None = False) -> np.ndarray:
    """Improve a guess at planes (n, height, width) whose noise has unit variance."""
    block = min(BLOCK, planes.shape[1]), min(BLOCK, planes.shape[2])
    cosines = np.kron(*(dct(np.eye(side), norm="ortho", axis=0) for side in block))
    cosines = cosines.astype(planes.dtype)

    def shrink(spectra: np.ndarray, gains: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """A block counts for more, the less noise its gains let through."""
        gains[:, 0] = 1
        return (spectra * gains) @ cosines, 1 / np.einsum("ij,ij->i", gains, gains)

    def threshold(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        spectra = rows @ cosines.T
        return shrink(spectra, (np.abs(spectra) > COSINE_THRESHOLD).astype(rows.dtype))

    def wiener(rows: np.ndarray, pilots: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        power = np.square(pilots @ cosines.T)
        return shrink(rows @ cosines.T, power / (power + 1))

    cover = Cover(planes.shape, block, BLOCK_OVERLAP, verbose)
    return cover.average(wiener, planes, guess + cover.average(threshold, planes - guess))
