"""Exact OMP in rounds of several steps, each of which reads the earlier directions only once.

A round runs the pursuit on a shortlist of the best-scoring atoms. One matrix product then extends
the guessed directions to all atoms, which shows the first step at which an atom off the list would
have won. The steps before it are kept, so a wrong guess costs time and never changes the code.
Every signal advances at its own pace.
"""

from collections.abc import Callable
from typing import NamedTuple

import torch
import triton
from torch import Tensor

from trainlets.kernels.gpu.fused import rounds
from trainlets.kernels.gpu.omp import Selection, weights_and_floors
from trainlets.kernels.layouts import GreedyRule, Problem

# Atoms for a program of `extend`, of `commit` and (squared) of `overlap`; and steps in a slab.
TILE, COMMIT_TILE, SQUARE, SLAB = 128, 64, 64, 32


class Plan(NamedTuple):
    """How many steps a round guesses, on how many atoms. Both are powers of two, from 16."""

    block: int
    shortlist: int

    def elements(self, n_atoms: int, depth: int) -> int:
        """The memory that a signal takes."""
        directions = (depth + 48) * (n_atoms + 128 + 2 * depth)
        return directions + self.shortlist**2 + self.block**2


def plan_rounds(n_atoms: int, depth: int) -> Plan:
    return Plan(32, 256) if depth > 32 else Plan(16, 128)


def select_in_rounds(
    problem: Problem, rule: GreedyRule, largest: Callable[[Tensor, int, Tensor], Tensor]
) -> Selection:
    (n_signals, n_atoms), depth = problem.correlations.shape, int(rule.counts[-1])
    block, listed = plan_rounds(n_atoms, depth)
    square = min(listed, SQUARE)
    width, n_slabs = triton.cdiv(n_atoms, TILE) * TILE, triton.cdiv(depth, SLAB)
    reals = problem.correlations

    def padded(rows: Tensor) -> Tensor:
        return torch.nn.functional.pad(rows, (0, width - n_atoms)).contiguous()

    def whole_numbers(*shape: int) -> Tensor:
        return reals.new_zeros(shape, dtype=torch.int32)

    noise = rule.limits.noise * problem.diagonals
    limits = padded(torch.cat([*weights_and_floors(problem, rule), noise]))
    correlations, outside = padded(reals), padded(problem.diagonals).repeat(n_signals, 1)
    scores = torch.empty_like(correlations)
    directions = reals.new_zeros(n_signals, n_slabs, width, SLAB)
    supports = whole_numbers(n_signals, depth)
    pivots, along = reals.new_ones(n_signals, depth), reals.new_zeros(n_signals, depth)
    energies = reals.new_ones(n_signals, depth, dtype=torch.float64)
    starts, guessed, ends = (whole_numbers(n_signals) for _ in range(3))
    wanted = whole_numbers(n_signals) + listed
    products = reals.new_zeros(n_signals, listed, listed)
    inverses, bars = reals.new_empty(n_signals, block, block), reals.new_empty(n_signals, block + 1)
    gram, goals = problem.source.gram, (rule.min_energies, rule.min_scores)
    sizes = {"width": width, "depth": depth, "SLAB": SLAB}
    # Three passes on the tensor cores are as accurate as one in float32.
    precision = "tf32x3" if reals.dtype == torch.float32 else "ieee"

    for round_ in range(depth):
        rounds.commit[(width // COMMIT_TILE, n_signals)](
            correlations, outside, scores, limits, directions, supports, along, starts, ends,
            wanted, **sizes, TILE=COMMIT_TILE, BLOCK=block, RECURSIVE=rule.recursive,
        )  # fmt: skip
        shortlists = largest(scores, listed, wanted)
        rounds.overlap[(listed // square, listed // square, n_signals)](
            products, directions, shortlists, ends, wanted,
            **sizes, LISTED=listed, SQUARE=square, PRECISION=precision,
        )  # fmt: skip
        rounds.guess[(n_signals,)](
            supports, pivots, along, energies, inverses, bars, starts, guessed, ends, wanted,
            correlations, outside, scores, limits, shortlists, products, gram, *goals, n_atoms,
            width, depth, block, listed, square, rule.recursive,
        )  # fmt: skip
        rounds.extend[(width // TILE, n_signals)](
            directions, ends, correlations, outside, scores, limits, supports, along, inverses,
            bars, starts, guessed, gram, n_atoms,
            **sizes, TILE=TILE, BLOCK=block, RECURSIVE=rule.recursive, PRECISION=precision,
        )  # fmt: skip
        # Asking makes the host wait for the device.
        if round_ % 3 == 0 and not ((wanted > 0) & (ends < depth)).any():
            break

    signals, supports = torch.arange(n_signals, device=reals.device)[:, None], supports.long()
    overlaps = directions[signals, :, supports].flatten(2)[..., :depth]
    return Selection(ends.long(), supports, overlaps, pivots, along)
