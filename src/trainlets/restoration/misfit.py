"""How much an error at each observed pixel counts, in a fit that is to fill the other pixels."""

import numpy as np
from scipy.ndimage import distance_transform_edt

from trainlets.images.planes import group_equal_masks

# A pixel's weight falls from 1 at a hole to FAR_WEIGHT, over about this share of the image's side.
REACH, FAR_WEIGHT = 0.035, 0.06
# The weight of an error in the step between two neighbours, over that of the pixels themselves.
SLOPE_WEIGHT = 4


class Misfit:
    """The quadratic form Σ wᵢ(eᵢ − c)² + s·Σ min(wᵢ, wⱼ)(eᵢ − eⱼ)² of each plane's errors e.

    i and j are neighbours, and c is whichever constant makes it least.
    """

    def __init__(self, observed: np.ndarray, dtype: np.dtype, focused: bool) -> None:
        """Unless it is `focused` on the holes and on slopes, all `observed` pixels count alike.

        `observed` has the shape (n, height, width), and errors come as flat planes.
        """
        grid = _nearness(observed, dtype) if focused else observed.astype(dtype)
        self.weights = flat = grid.reshape(len(grid), -1)
        self._totals, width = flat.sum(axis=1, keepdims=True), grid.shape[2]
        # By the distance between neighbours in a flat plane.
        self._links: list[tuple[int, np.ndarray]] = []
        if focused:
            down, across = (
                SLOPE_WEIGHT * np.minimum(flat[:, k:], flat[:, :-k]) for k in (width, 1)
            )
            across[:, width - 1 :: width] = 0
            self._links = [(width, down), (1, across)]

    def __call__(self, errors: np.ndarray) -> np.ndarray:
        """The form's matrix, applied to each plane."""
        forces = errors - np.vecdot(errors, self.weights)[:, None] / self._totals
        forces *= self.weights
        for shift, weights in self._links:
            steps = errors[:, shift:] - errors[:, :-shift]
            steps *= weights
            forces[:, shift:] += steps
            forces[:, :-shift] -= steps
        return forces


def _nearness(observed: np.ndarray, dtype: np.dtype) -> np.ndarray:
    reach, weights = REACH * observed[0].size ** 0.5, np.empty(observed.shape, dtype)
    for group in group_equal_masks(observed):
        mask = observed[group[0]]
        near = np.exp(-distance_transform_edt(mask) / reach)
        weights[group] = mask * (FAR_WEIGHT + (1 - FAR_WEIGHT) * near)
    return weights
