"""Rebuilding images from a few atoms each."""

import numpy as np
from numpy.typing import ArrayLike

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.images.planes import Layout
from trainlets.images.windows import Cover
from trainlets.restoration.inpainting import fill_masked
from trainlets.restoration.progress import part, progress
from trainlets.restoration.window_coder import WindowCoder
from trainlets.runtime.types import DeviceName


def reconstruct(
    images: ArrayLike,
    model: DictionaryLike,
    n_nonzero_coefs: int | None = None,
    *,
    overlap: int | None = None,
    channel_axis: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
    verbose: bool | None = None,
) -> np.ndarray:
    """Approximate images by their mean and a few atoms, chosen by order-recursive pursuit.

    Parameters
    ----------
    images : array of shape (height, width) or (n, height, width), plus any `channel_axis`
        An image larger than the atoms is covered by overlapping windows, which are averaged.
    model : fitted model, SparseDictionary, DenseDictionary, or array (m, height, width)
        Its atoms give the windows their shape. Gray atoms take colour a channel at a time, and
        atoms with channels take all at once.
    n_nonzero_coefs : int, optional
        Atoms for each window, and with gray atoms for each channel. By default, as in training.
    overlap : int, optional
        Windows over each pixel along each axis; the time grows as its square. By default 1 for
        images of the atoms' size, and 2 for larger ones.
    channel_axis : int, optional
        The axis of a colour image's channels, usually -1.
    n_jobs, device
        As in `sparse_encode`.
    verbose : bool, optional
        Show progress. By default, only on a terminal.

    Returns
    -------
    ndarray of the images' shape
        On their scale and not clipped: float64 for float64 images, otherwise float32.
        What a masked array hides is inpainted first, and stays masked in the result.
    """
    options = {"channel_axis": channel_axis, "n_jobs": n_jobs, "device": device, "verbose": verbose}
    with part(1, verbose):
        images, mask_alike, share = fill_masked(images, model, **options)
        layout = Layout(images.shape, channel_axis)
        planes = layout.split(images)
        coder = WindowCoder(model, layout, planes.dtype, n_jobs, device)
        if overlap is None:
            overlap = 1 if planes.shape[1:] == coder.shape else 2
        nonzeros = coder.nonzeros if n_nonzero_coefs is None else n_nonzero_coefs

        def rebuild(rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
            return coder.approximate(rows, nonzeros)[0], np.ones(len(rows))

        cover = Cover(planes.shape, coder.shape, overlap, coder.channels)
        with progress(1 / (1 - share), verbose) as advance:
            return mask_alike(layout.join(cover.average(rebuild, planes, advance)))
