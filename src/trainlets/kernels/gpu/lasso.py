"""The lasso by accelerated proximal gradients, whose steps are products over the whole batch."""

import torch
from torch import Tensor

from trainlets.kernels.layouts import Codes, Penalty, Problem

_CHECK_EVERY, _MOST_CHECKS = 25, 800


def lasso(problem: Problem, penalty: Penalty) -> tuple[Codes, Tensor]:
    first, epsilon = problem.correlations, torch.finfo(problem.correlations.dtype).eps
    bounds = (penalty.levels[:, None] * penalty.weights).to(first.dtype)
    bounds = torch.where(problem.diagonals > 0, bounds, torch.inf)
    ridges = penalty.ridges.to(first.dtype)
    strides = 1 / (_largest_eigenvalue(problem) + ridges)

    def downhill(codes: Tensor) -> Tensor:
        return first - problem.source.product(codes, problem.masks) - ridges * codes

    def excess(values: Tensor, limits: Tensor) -> Tensor:
        return ((values if penalty.positive else values.abs()) - limits).clamp(min=0)

    codes = ahead = torch.zeros_like(first)
    ages, going = first.new_zeros(len(first), 1), torch.ones_like(first[:, :1], dtype=torch.bool)
    for _ in range(_MOST_CHECKS):
        for _ in range(_CHECK_EVERY):
            moved = ahead + strides * downhill(ahead)
            new = torch.where(going, moved.sign() * excess(moved, strides * bounds), codes)
            # Momentum that points uphill starts again.
            uphill = ((ahead - new) * (new - codes)).sum(1, keepdim=True) > 0
            ages = torch.where(uphill, 0, ages + 1)
            codes, ahead = new, new + ages / (ages + 3) * (new - codes)
        left = downhill(codes)
        misses = torch.where(codes == 0, excess(left, bounds), (left - codes.sign() * bounds).abs())
        # A smaller gradient would not change the last digit of a coefficient.
        noise = 16 * epsilon * (1 + codes.abs().sum(1) + (codes.abs() / strides).amax(1))
        going &= (misses.amax(1) > noise)[:, None]
        if not going.any():
            break
    places = codes.abs().topk(max(1, int((codes != 0).sum(1).max()))).indices
    return Codes(places.int(), codes.gather(1, places)), ~going[:, 0]


def _largest_eigenvalue(problem: Problem) -> Tensor:
    """Of the Gram matrix, with a margin. A mask can only lower it."""
    like = problem.correlations
    start = torch.rand(1, like.shape[1], generator=torch.Generator().manual_seed(0)) - 0.4
    vector = start.to(like)
    for _ in range(50):
        vector = problem.source.product(torch.nn.functional.normalize(vector), None)
    return 1.1 * vector.norm().clamp(min=1)
