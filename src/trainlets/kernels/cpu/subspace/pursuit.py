"""Subspace Pursuit, with its least squares solved by capped conjugate gradients from zero."""

from typing import Any, NamedTuple

import numpy as np

from trainlets.kernels.cpu.atoms.cache import clear_cache
from trainlets.kernels.cpu.atoms.sources import DenseAtoms, SparseAtoms, StoredGram, gram_product
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.subspace.block import Block, hold, pack_block
from trainlets.kernels.cpu.subspace.triangle import (
    allocate_triangle,
    multiply_triangle,
    pack_triangle,
)
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import (
    aligned_zeros,
    lane_sum,
    lanes_of,
    load,
    peek,
    poke,
    splat,
    store,
)
from trainlets.kernels.layouts import Array, Limits, Problem


class Workspace(NamedTuple):
    every_atom: Array
    # Per atom: one over its norm, and its normalised correlation with the residual.
    scales: Array
    correlations: Array
    chosen: Array
    sizes: Array
    union: Array
    trial: Array
    x: Array
    residual: Array
    direction: Array
    scaled: Array
    product: Array
    scratch: Array


def allocate(problem: Problem, count: int) -> tuple[Workspace, Array, Array, Block | None]:
    """A workspace; room for a packed block; and the Gram matrix or the Block to pack it from."""
    n_atoms, dtype = problem.correlations.shape[1], problem.correlations.dtype
    work = Workspace(
        np.arange(n_atoms, dtype=np.int32),
        np.empty(n_atoms, dtype),
        np.empty(n_atoms, dtype),
        np.empty(n_atoms, np.int32),
        np.empty(n_atoms, dtype),
        np.empty(2 * count, np.int32),
        np.empty(count, np.int32),
        *(aligned_zeros(2 * count + 64, dtype) for _ in range(5)),
        problem.source.scratch(1),  # type: ignore[call-arg]
    )
    size, kind = min(2 * count, n_atoms), type(problem.source)
    return (
        work,
        None if kind is DenseAtoms else allocate_triangle(size, dtype),
        problem.source.gram if kind is StoredGram else None,
        Block.allocate(size, n_atoms, dtype) if kind is SparseAtoms else None,
    )


@kernel
def subspace_pursuit(
    supports: Array,
    values: Array,
    problem: Any,
    max_iter: int,
    cg_iter: int,
    limits: Limits,
    work: Workspace,
    triangle: Array | None,
    gram: Array | None,
    block: Block | None,
    start: int,
    stop: int,
) -> None:
    """Code some signals into `supports` and `values`, both (signal, slot)."""
    count, n_atoms = supports.shape[1], len(work.scales)
    for signal in range(start, stop):
        diagonal = problem.diagonals[min(signal, len(problem.diagonals) - 1)]
        mask = problem.masks[min(signal, len(problem.masks) - 1)]
        target, support, best = problem.correlations[signal], supports[signal], values[signal]
        for atom in range(n_atoms):
            work.scales[atom] = 1 / np.sqrt(diagonal[atom]) if diagonal[atom] > 0 else 0
        work.correlations[:] = 0
        size, energy, settings = np.int64(0), 1.0, (problem.source, mask, target, cg_iter, limits)
        if block is not None:
            clear_cache(block.cache)
        for _ in range(max_iter + 1):
            largest = 0.0
            for atom in range(n_atoms):
                value = (target[atom] - work.correlations[atom]) * work.scales[atom]
                work.correlations[atom], largest = value, max(largest, abs(value))
            if largest**2 <= limits.noise:
                break
            found = select_largest(work.chosen, work.sizes, work.correlations, count, largest / 8)
            trial = work.union[: _merge(work.union, support[:size], work.chosen[:found])]
            if block is not None:
                hold(block, problem.source, work.scratch, trial)
            if len(trial) > count:
                _solve(work, triangle, gram, block, trial, *settings)
                found = select_largest(work.chosen, work.sizes, work.x[: len(trial)], count, 0.0)
                for t in range(found):
                    work.trial[t] = trial[work.chosen[t]]
                trial = work.trial[:found]
            left = _solve(work, triangle, gram, block, trial, *settings)
            if not left < energy:
                break
            size, energy = np.int64(len(trial)), left
            best[:] = 0
            for t in range(size):
                support[t], best[t] = trial[t], work.x[t] * work.scales[trial[t]]
            gram_product(
                problem.source, mask, work.scratch, support[:size], best, work.every_atom,
                work.correlations,
            )  # fmt: skip


@helper
def _merge(out: Array, first: Array, second: Array) -> int:
    """The union of two ascending lists."""
    i = j = size = 0
    while i < len(first) or j < len(second):
        from_first = j == len(second) or (i < len(first) and first[i] <= second[j])
        out[size] = first[i] if from_first else second[j]
        j += j < len(second) and second[j] == out[size]
        i += from_first
        size += 1
    return size


@helper(reorders=False)
def _solve(
    work: Workspace,
    triangle: Array | None,
    gram: Array | None,
    block: Block | None,
    support: Array,
    source: Any,
    mask: Array,
    target: Array,
    cg_iter: int,
    limits: Limits,
) -> float:
    """Leave the normalised atoms' coefficients in `work.x`; return the residual's energy."""
    x, residual, direction, product = work.x, work.residual, work.direction, work.product
    size, real = len(support), x.dtype.type
    if block is not None:
        pack_block(triangle, block, support)
    if gram is not None:
        pack_triangle(triangle, gram, support)
    work.scaled[:] = 0
    for padded in (residual, direction, product):
        store(padded, size, splat(padded, 0))
    for t in range(size):
        x[t] = 0
        residual[t] = direction[t] = target[support[t]] * work.scales[support[t]]
        work.sizes[t] = work.scales[support[t]]
    scales, squared = work.sizes, _dot(residual, residual, size)
    for _ in range(cg_iter):
        if squared <= limits.noise:
            break
        for t in range(size):
            poke(work.scaled, t, peek(direction, t) * peek(scales, t))
        if triangle is not None:
            multiply_triangle(product, triangle, work.scaled, size)
        if triangle is None:
            gram_product(source, mask, work.scratch, support, work.scaled, support, product)
        curvature = _dot(work.scaled, product, size)
        if curvature * limits.cancellation <= _dot(direction, direction, size):
            break
        stride = real(squared / curvature)
        for t in range(size):
            poke(x, t, peek(x, t) + stride * peek(direction, t))
        for t in range(size):
            poke(residual, t, peek(residual, t) - stride * peek(product, t) * peek(scales, t))
        previous, squared = squared, _dot(residual, residual, size)
        kept = squared / previous
        for t in range(size):
            poke(direction, t, peek(residual, t) + kept * peek(direction, t))
    explained = 0.0
    for t in range(size):
        explained += x[t] * (np.float64(target[support[t]] * scales[t]) + residual[t])
    return 1 - explained


@helper(reorders=False)
def _dot(a: Array, b: Array, size: int) -> float:
    """Both are padded with zeros to whole vectors."""
    sums = splat(a, 0)
    for at in range(0, size, lanes_of(a)):
        sums = sums + load(a, at) * load(b, at)
    return lane_sum(sums)
