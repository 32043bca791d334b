"""What is believed of an image's dense code, before any of its pixels is seen."""

from typing import NamedTuple, Self

import numpy as np

from trainlets.dictionary.statistics import CodeStatistics
from trainlets.restoration.window_coder import WindowCoder

RIDGE = 0.3
PROBES = 128
# The noise's variance, over the energy that the statistics leave unexplained per pixel of a side.
# What they miss is smooth and not white, so it counts for more than its variance per pixel.
NOISE = 0.15
_LEAST_UNEXPLAINED = 1e-3


class CodePrior(NamedTuple):
    """Codes are mean + z·factors + w·scales for standard normal z and w, and pixels have noise."""

    mean: np.ndarray
    factors: np.ndarray
    scales: np.ndarray
    noise: float
    # Of the image that each entry of z, and then of w, stands for. They only speed the solver.
    energies: np.ndarray

    @classmethod
    def measured(cls, known: CodeStatistics, coder: WindowCoder) -> Self:
        """For images of unit norm."""
        factors = known.directions * known.variances[:, None] ** 0.5
        side = (coder.shape[0] * coder.shape[1]) ** 0.5
        return cls(
            mean=known.mean.astype(coder.dtype),
            factors=factors.astype(coder.dtype, copy=False),
            scales=known.own_variances.astype(coder.dtype) ** 0.5,
            noise=NOISE * max(known.unexplained, _LEAST_UNEXPLAINED) / side,
            energies=np.append(known.variances, known.own_variances),
        )

    @classmethod
    def guessed(cls, coder: WindowCoder) -> Self:
        """From the atoms alone: rough ones, which images use less, get a smaller scale."""
        roughness = _roughness(coder)
        typical = np.median(roughness[roughness > 0]) if roughness.any() else 1
        scales = (typical / np.maximum(roughness, typical / 100)) ** 0.25
        zeros = np.zeros_like(scales)
        return cls(zeros, zeros[None][:0], scales, RIDGE, zeros)


def _roughness(coder: WindowCoder) -> np.ndarray:
    """‖∇d‖² for each atom d, estimated from fixed random probes, so that no atom is formed."""
    random = np.random.default_rng(0)
    probes = np.zeros((PROBES * coder.channels, *coder.shape), coder.dtype)
    for view in (probes, probes.swapaxes(1, 2)):
        signs = 2 * random.integers(2, size=view[:, 1:].shape, dtype=np.int8) - 1
        view[:, 1:] += signs
        view[:, :-1] -= signs
    return np.mean(coder.correlate(probes.reshape(PROBES, -1)) ** 2, axis=0)
