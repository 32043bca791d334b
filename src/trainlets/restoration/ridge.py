"""Fitting every atom at once to the observed part of an image, under a Gaussian prior on codes."""

import numpy as np

from trainlets.dictionary.conversion import DictionaryLike, as_dictionary
from trainlets.pursuit.conjugate_gradients import solve_rows
from trainlets.restoration.code_prior import CodePrior
from trainlets.restoration.misfit import Misfit
from trainlets.restoration.window_coder import WindowCoder
from trainlets.runtime.threads import serial_blas

TOLERANCE = 1e-3
MAX_STEPS = 200


class RidgeFit:
    """Minimises misfit(y − xD) + σ²·(x − μ)ᵀΣ⁻¹(x − μ) over a dense code x: its posterior mean.

    A sparse code commits to one explanation of the pixels around a hole, and extrapolates its
    errors. This one averages over them. μ and Σ are the model's statistics, scaled to the image's
    own contrast. Without any, μ is zero and Σ diagonal, which is a plain ridge.
    """

    def __init__(self, coder: WindowCoder, model: DictionaryLike) -> None:
        known = as_dictionary(model).statistics
        self._coder, self._measured = coder, known is not None
        self._prior = CodePrior.measured(known, coder) if known else CodePrior.guessed(coder)

    def __call__(self, rows: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Predict all of each flat plane (n, pixels), but for a constant."""
        coder, (mean, factors, scales, noise, energies) = self._coder, self._prior
        n_images, rank = len(rows) // coder.channels, len(factors)
        misfit = Misfit(observed.reshape(-1, *coder.shape), rows.dtype, self._measured)

        def planes_of(unknowns: np.ndarray) -> np.ndarray:
            codes = unknowns[:, :rank] @ factors + unknowns[:, rank:] * scales
            return coder.synthesize(codes).reshape(rows.shape)

        def pull_back(errors: np.ndarray) -> np.ndarray:
            found = coder.correlate(misfit(errors).reshape(n_images, -1))
            return np.hstack([found @ factors.T, found * scales])

        def multiply(unknowns: np.ndarray) -> np.ndarray:
            return pull_back(planes_of(unknowns)) + noise * unknowns

        # The statistics are of images with unit norm. All else is linear, and needs no scaling.
        squares = rows.var(axis=1, where=observed).reshape(n_images, -1) * rows.shape[1]
        norms = squares.sum(axis=1, keepdims=True) ** 0.5
        usual = (norms * coder.synthesize(mean[None])).reshape(rows.shape)
        shares = misfit.weights.reshape(n_images, -1).mean(axis=1, keepdims=True)
        diagonal = (noise + shares * energies).astype(rows.dtype)
        with serial_blas():
            targets = pull_back(rows - usual)
            return usual + planes_of(
                solve_rows(np, multiply, targets, TOLERANCE, MAX_STEPS, diagonal)
            )
