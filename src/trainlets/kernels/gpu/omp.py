"""OMP by Gram–Schmidt on inner products, with every signal of a batch taking each step together."""

from typing import NamedTuple

import torch
from torch import Tensor

from trainlets.kernels.layouts import Codes, GreedyRule, Problem


class Selection(NamedTuple):
    """Each signal's chosen atoms. Entries past its size are finite, and otherwise arbitrary."""

    sizes: Tensor
    supports: Tensor
    # The Cholesky factor of their Gram matrix: what is below its diagonal, and the diagonal.
    overlaps: Tensor
    pivots: Tensor
    # The signal's part along each orthonormal direction.
    along: Tensor


def weights_and_floors(problem: Problem, rule: GreedyRule) -> tuple[Tensor, Tensor]:
    """Each atom's factor on its score, and the least squared norm outside the span that counts."""
    diagonals, tiny = problem.diagonals, torch.finfo(problem.diagonals.dtype).tiny
    norms = torch.ones_like(diagonals) if rule.recursive else diagonals.clamp(min=tiny)
    return rule.weights / norms, (rule.limits.independence * diagonals).clamp(min=tiny)


def select_stepwise(problem: Problem, rule: GreedyRule, outside: Tensor | None = None) -> Selection:
    """`outside`, if given, has the atoms' squared norms outside an earlier span, and is updated."""
    correlations, depth = problem.correlations.clone(), int(rule.counts[-1])
    n_signals, n_atoms = correlations.shape
    diagonals = problem.diagonals.expand(n_signals, -1)
    weights, floors = weights_and_floors(problem, rule)
    outside = diagonals.clone() if outside is None else outside
    energies = torch.ones_like(rule.min_energies)
    directions = correlations.new_empty(n_signals, depth, n_atoms)
    signals = torch.arange(n_signals, device=correlations.device)
    going = torch.ones_like(signals, dtype=torch.bool)
    found = Selection(
        torch.zeros_like(signals),
        signals.new_zeros(n_signals, depth),
        correlations.new_zeros(n_signals, depth, depth),
        correlations.new_ones(n_signals, depth),
        correlations.new_zeros(n_signals, depth),
    )
    for step in range(depth):
        scores = correlations.square() * weights
        scores = torch.where(outside > floors, scores / outside if rule.recursive else scores, 0)
        best, atoms = scores.max(1)
        correlation = correlations[signals, atoms]
        going &= (energies > rule.min_energies) & (best > rule.min_scores)
        going &= correlation.square() > rule.limits.noise * diagonals[signals, atoms]
        # Asking makes the host wait for the device.
        if step % 8 == 7 and not going.any():
            break
        pivot = torch.where(going, outside[signals, atoms], 1).sqrt()
        shrink, overlaps = going / pivot, directions[signals, :step, atoms]
        direction = problem.source.rows(atoms, problem.masks)
        direction = direction - (overlaps[:, None] @ directions[:, :step])[:, 0]
        directions[:, step] = direction = direction * shrink[:, None]
        along = correlation * shrink
        correlations.addcmul_(direction, along[:, None], value=-1)
        outside.addcmul_(direction, direction, value=-1)
        outside[signals, atoms] *= ~going
        energies -= along.double().square()
        found.sizes.add_(going)
        found.supports[:, step], found.overlaps[:, step, :step] = atoms, overlaps
        found.pivots[:, step], found.along[:, step] = pivot, along
    return found


def solve(found: Selection, problem: Problem, rule: GreedyRule) -> list[Codes]:
    """The least-squares coefficients of the first atoms, for each of `rule.counts`."""
    steps = torch.arange(found.supports.shape[1], device=found.sizes.device)
    found.overlaps.diagonal(0, 1, 2).copy_(found.pivots)
    norms = problem.diagonals.expand(len(found.sizes), -1).gather(1, found.supports)
    codes = []
    for count in rule.counts.tolist():
        sizes, factor = found.sizes.clamp(max=count), found.overlaps[:, :count, :count].mT
        while True:
            along = torch.where(steps < sizes[:, None], found.along, 0)[:, :count, None]
            values = torch.linalg.solve_triangular(factor, along, upper=True)[..., 0]
            # Any prefix of the support is a valid code, so back away from an unstable one.
            stable = (values.square() * norms[:, :count]).sum(1) <= rule.limits.cancellation
            stable |= sizes == 0
            if stable.all():
                break
            sizes = torch.where(stable, sizes, sizes - 1 - sizes // 16)
        codes.append(Codes(found.supports[:, :count].int(), values))
    return codes
