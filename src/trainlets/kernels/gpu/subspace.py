"""Subspace Pursuit for a batch, from which signals drop out as their residuals stop falling.

A support is a row of atoms in which -1 marks an empty slot.
"""

from collections.abc import Callable

import torch
from torch import Tensor

from trainlets.kernels.gpu.sources import select_signals
from trainlets.kernels.layouts import Codes, Limits, Problem, float_type


def subspace_pursuit(
    problem: Problem,
    count: int,
    max_iter: int,
    largest: Callable[[Tensor, int], Tensor],
    least_squares: Callable[[Problem, Tensor, Tensor, Tensor], tuple[Tensor, Tensor]],
) -> Codes:
    correlations = problem.correlations
    noise = limits_of(correlations).noise
    signals = torch.arange(len(correlations), device=correlations.device)
    supports = signals.new_full((len(signals), count), -1)
    values = correlations.new_zeros(supports.shape)
    energies = torch.ones_like(signals, dtype=torch.float64)

    for round_ in range(max_iter + 1):
        scales = torch.where(problem.diagonals > 0, problem.diagonals.rsqrt(), 0)
        scales, targets = scales.expand(len(signals), -1), problem.correlations * scales
        scores = targets
        if round_:
            codes = spread(supports[signals], values[signals], targets.shape[1])
            scores = targets - problem.source.product(codes, problem.masks) * scales
        trial = largest(scores, count)
        if round_:
            union = _merge(supports[signals], trial)
            x, _ = least_squares(problem, union, pick(scales, union), pick(targets, union))
            trial = pick(union + 1, largest(x, count)) - 1
        scale, target = pick(scales, trial), pick(targets, trial)
        x, residual = least_squares(problem, trial, scale, target)
        left = 1 - (x * (target.double() + residual)).sum(1)
        better = (left < energies[signals]) & (scores.abs().amax(1).square() > noise)
        kept = better.nonzero()[:, 0]
        if not len(kept):
            break
        signals, problem = signals[kept], select_signals(problem, kept)
        supports[signals], values[signals] = trial[kept], (x * scale)[kept]
        energies[signals] = left[kept]
    return Codes(supports.clamp(min=0).int(), values)


def conjugate_gradients(
    problem: Problem, supports: Tensor, scales: Tensor, targets: Tensor, cg_iter: int
) -> tuple[Tensor, Tensor]:
    """From zero: the normalised atoms' coefficients, and the normal equations' residual."""
    limits, n_atoms = limits_of(targets), problem.correlations.shape[1]
    x, residual, direction = torch.zeros_like(targets), targets, targets
    squared = _dot(residual, residual)
    going = squared > limits.noise
    for step in range(cg_iter):
        if step % 8 == 7 and not going.any():
            break
        codes = spread(supports, direction * scales, n_atoms)
        product = pick(problem.source.product(codes, problem.masks), supports) * scales
        curvature = _dot(direction, product)
        going &= curvature * limits.cancellation > _dot(direction, direction)
        stride = torch.where(going, squared / curvature, 0)
        x, residual = x + stride * direction, residual - stride * product
        previous, squared = squared, _dot(residual, residual)
        going &= squared > limits.noise
        direction = residual + torch.where(going, squared / previous, 0) * direction
    return x, residual


def limits_of(values: Tensor) -> Limits:
    return Limits.of(float_type(values))


def pick(dense: Tensor, places: Tensor) -> Tensor:
    """The entries at `places`, and zero for an empty slot."""
    return torch.where(places >= 0, dense.gather(1, places.clamp(min=0)), 0)


def spread(places: Tensor, values: Tensor, length: int) -> Tensor:
    """Dense rows from slots, of which the empty ones hold zero."""
    return values.new_zeros(len(values), length).scatter_add_(1, places.clamp(min=0), values)


def _merge(first: Tensor, second: Tensor) -> Tensor:
    union = torch.cat([first, second], 1).sort().values
    union[:, 1:].masked_fill_(union.diff() == 0, -1)
    return union


def _dot(a: Tensor, b: Tensor) -> Tensor:
    return (a * b).sum(1, keepdim=True)
