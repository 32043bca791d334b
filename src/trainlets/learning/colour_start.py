"""How the first atoms are shared between brightness and colour."""

import numpy as np

from trainlets.dictionary.channels import Channels
from trainlets.dictionary.wavelets import WaveletBasis, cropped_wavelets

# On faces, anything from 0.5 to 1 does about as well.
_POWER = 0.75


def favour_strong_cosines(energy: np.ndarray, basis: WaveletBasis) -> np.ndarray:
    """Each wavelet's `energy`, weighed by that of its whole cosine across the channels.

    An atom mostly stays with the cosine that it starts in. By energy alone, faint and smooth colour
    differences would take more atoms than codes have use for.
    """
    if basis.channel_axis is None:
        return energy
    grid = [cropped_wavelets(size, basis.wavelet).shape[0] for size in basis.shape]
    grid[basis.channel_axis] = basis.shape[basis.channel_axis]
    by_cosine = Channels.of(tuple(grid), basis.channel_axis).view(energy[None].astype(np.float64))
    return (by_cosine * by_cosine.sum(axis=(1, 3), keepdims=True) ** _POWER).ravel()
