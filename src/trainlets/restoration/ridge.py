"""Fitting every atom at once to the observed part of an image, with a penalty on their sizes."""

import numpy as np

from trainlets.dictionary.norms import reciprocal
from trainlets.restoration.window_coder import WindowCoder

RIDGE = 0.3
TOLERANCE = 1e-3
MAX_STEPS = 200
PROBES = 128


class RidgeFit:
    """Minimises ‖M(y − c − xD)‖² + λ·Σ (xⱼ/sⱼ)² over a dense code x and each plane's constant c.

    A sparse code commits to one explanation of the pixels around a hole, and extrapolates its
    errors. This one averages over them. Rough atoms, which images use less, get a smaller sⱼ.
    """

    def __init__(self, coder: WindowCoder) -> None:
        self._coder = coder
        roughness = _roughness(coder)
        typical = np.median(roughness[roughness > 0]) if roughness.any() else 1
        self.scales = (typical / np.maximum(roughness, typical / 100)) ** 0.25

    def __call__(self, rows: np.ndarray, observed: np.ndarray) -> np.ndarray:
        """Predict all of each flat plane (n, pixels), but for c, by conjugate gradients."""
        coder, scales = self._coder, self.scales
        masks = observed.astype(rows.dtype)
        counts = masks.sum(axis=1, keepdims=True)

        def pull_back(images: np.ndarray) -> np.ndarray:
            images = images - _dot(images, masks) / counts
            images *= masks
            return coder.correlate(images.reshape(len(rows) // coder.channels, -1)) * scales

        def planes_of(codes: np.ndarray) -> np.ndarray:
            return coder.synthesize(codes * scales).reshape(rows.shape)

        residual = pull_back(rows)
        codes, direction = np.zeros_like(residual), residual.copy()
        energy = _dot(residual, residual)
        goal = TOLERANCE**2 * energy
        for _ in range(MAX_STEPS):
            if not (active := energy > goal).any():
                break
            product = pull_back(planes_of(direction)) + RIDGE * direction
            step = active * energy * reciprocal(np, _dot(direction, product))
            codes += step * direction
            residual -= step * product
            previous, energy = energy, _dot(residual, residual)
            direction = residual + active * energy * reciprocal(np, previous) * direction
        return planes_of(codes)


def _roughness(coder: WindowCoder) -> np.ndarray:
    """‖∇d‖² for each atom d, estimated from fixed random probes, so that no atom is formed."""
    random = np.random.default_rng(0)
    probes = np.zeros((PROBES * coder.channels, *coder.shape), coder.dtype)
    for view in (probes, probes.swapaxes(1, 2)):
        signs = 2 * random.integers(2, size=view[:, 1:].shape, dtype=np.int8) - 1
        view[:, 1:] += signs
        view[:, :-1] -= signs
    return np.mean(coder.correlate(probes.reshape(PROBES, -1)) ** 2, axis=0)


def _dot(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", first, second)[:, None]
