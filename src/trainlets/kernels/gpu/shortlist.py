"""The shortlist pursuit: each round is a small OMP on every signal's own list of atoms."""

from typing import NamedTuple

import torch
from torch import Tensor

from trainlets.kernels.gpu.omp import Selection, select_stepwise, weights_and_floors
from trainlets.kernels.layouts import GreedyRule, Problem, Rounds


class _OwnGrams(NamedTuple):
    """A source with a small Gram matrix for each signal."""

    grams: Tensor

    def rows(self, chosen: Tensor, masks: None) -> Tensor:
        return self.grams[torch.arange(len(chosen), device=chosen.device), chosen]


def select_from_lists(problem: Problem, rule: GreedyRule, rounds: Rounds) -> Selection:
    first, gram, diagonal = problem.correlations, problem.source.gram, problem.diagonals[0]
    (n_signals, n_atoms), depth = first.shape, int(rule.counts[-1])
    weights, floors = weights_and_floors(problem, rule)
    correlations, outside = first.clone(), diagonal.repeat(n_signals, 1)
    signals = torch.arange(n_signals, device=first.device)[:, None]
    # With a last slot for the steps that a signal does not take.
    sizes, supports = signals.new_zeros(n_signals), signals.new_zeros(n_signals, depth + 1)
    factor = torch.eye(depth + 1, dtype=first.dtype, device=first.device).repeat(n_signals, 1, 1)
    along, steps = first.new_zeros(n_signals, depth + 1), torch.arange(depth, device=first.device)
    while True:
        scores = correlations.square() * weights
        scores = torch.where(outside > floors, scores / outside if rule.recursive else scores, 0)
        best, atoms = scores.max(1)
        goals = rule.min_energies + along[:, :depth].double().square().sum(1)
        going = (sizes < depth) & (goals < 1) & (best > rule.min_scores)
        going &= correlations[signals[:, 0], atoms].square() > rule.limits.noise * diagonal[atoms]
        if not going.any():
            break
        least, most = int(sizes[going].min()), int(sizes.max())
        # The others wait, so that no code depends on what else is in the batch.
        going &= sizes == least
        round_ = int(rounds.ends.searchsorted(least, "right"))
        n_steps = min(int(rounds.ends[round_]), depth) - least
        scored, listed = scores.topk(min(int(rounds.lengths[round_]), n_atoms))

        taken = (steps[:most] < sizes[:, None])[..., None]
        pairs = gram[supports[:, :most, None], listed[:, None]] * taken
        inside = torch.linalg.solve_triangular(factor[:, :most, :most], pairs, upper=False)
        left = first.gather(1, listed) - (along[:, None, :most] @ inside)[:, 0]
        norms = (diagonal[listed] - inside.square().sum(1)) * (scored > 0)
        grams = gram[listed[..., None], listed[:, None]] - inside.mT @ inside
        found = select_stepwise(
            Problem(_OwnGrams(grams), left, diagonal[listed], None),
            rule._replace(
                counts=[n_steps],
                weights=rule.weights[listed],
                min_energies=torch.where(going, goals, 1),
            ),
            norms,
        )

        slots = sizes[:, None] + steps[:n_steps]
        slots = torch.where(steps[:n_steps] < found.sizes[:, None], slots, depth).clamp(max=depth)
        rows = first.new_zeros(n_signals, n_steps, depth + 1)
        rows[..., :most] = inside.mT[signals, found.supports]
        block = found.overlaps.tril(-1) + found.pivots.diag_embed()
        factor[signals, slots] = rows.scatter_add_(2, slots[:, None].expand_as(block), block)
        supports[signals, slots], along[signals, slots] = (
            listed.gather(1, found.supports),
            found.along,
        )
        sizes = (sizes + found.sizes).clamp(max=depth)

        most = int(sizes.max())
        upper = factor[:, :most, :most].mT
        x = torch.linalg.solve_triangular(upper, along[:, :most, None], upper=True)[..., 0]
        renewed = first - torch.zeros_like(first).scatter_add_(1, supports[:, :most], x) @ gram
        # A signal that took no step has learnt only that its list is of no use.
        tried = (scored > 0) & going[:, None]
        correlations.scatter_(1, listed, torch.where(tried, left, correlations.gather(1, listed)))
        correlations = torch.where(found.sizes[:, None] > 0, renewed, correlations)
        outside.scatter_(1, listed, torch.where(tried, norms, outside.gather(1, listed)))
    factor = factor[:, :depth, :depth]
    pivots = factor.diagonal(0, 1, 2).clone()
    return Selection(sizes, supports[:, :depth], factor, pivots, along[:, :depth])
