"""The CPU as a device: each method spreads a kernel over the threads.

Chunks never depend on the number of threads where that could change a sum's order, so results
are the same on any number of cores.
"""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from trainlets.kernels.cpu.atoms import gram, rows, update
from trainlets.kernels.cpu.atoms.sources import DenseAtoms, SparseAtoms, StoredGram
from trainlets.kernels.cpu.lasso import pursuit as lasso
from trainlets.kernels.cpu.omp import pursuit as omp
from trainlets.kernels.cpu.omp import shortlist
from trainlets.kernels.cpu.subspace import pursuit as subspace
from trainlets.kernels.cpu.vectors.simd import aligned_zeros, count_lanes
from trainlets.kernels.cpu.vectors.tiles import tiled_zeros
from trainlets.kernels.layouts import (
    Array,
    CoarseMemory,
    Codes,
    GreedyRule,
    Limits,
    Move,
    Penalty,
    Problem,
    Rounds,
    Rows,
    Separable,
)
from trainlets.runtime.memory import free_memory
from trainlets.runtime.threads import count_threads, parallel_for

# Operations a signal up to which its pursuit is light, and a block of those that stays in cache.
_LIGHT_WORK, _CACHED_ELEMENTS = 2**21, 2**20


class CpuDevice:
    """Implements `trainlets.kernels.device.Device` with Numba."""

    xp: Any = np
    block_elements = 2**22
    gains_by_shortlist = takes_coarse_memory = True

    def __init__(self, n_jobs: int | None = None) -> None:
        self.threads = count_threads(n_jobs)

    def upload(self, array: np.ndarray) -> Array:
        # Read-only arrays are another type to Numba, and would compile every kernel again.
        return np.array(array, order="C", copy=None if array.flags.writeable else True)

    def download(self, array: Array) -> np.ndarray:
        return array

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Array:
        return aligned_zeros(shape, dtype)

    def free_bytes(self) -> int:
        return free_memory()

    def for_blocks(
        self, task: Callable[[int, int], None], total: int, width: int, count: int
    ) -> None:
        if width * count**2 > _LIGHT_WORK or total * width < 2 * _CACHED_ELEMENTS:
            parallel_for(task, total, max(32, self.block_elements // width), 1)
        else:
            # Preparing such signals costs as much as coding them, so threads take whole blocks.
            parallel_for(task, total, max(32, _CACHED_ELEMENTS // width), self.threads)

    def dense_gram(self, atoms: Array) -> Array:
        out = aligned_zeros((len(atoms), len(atoms)), atoms.dtype)
        side = min(512, max(256, len(atoms) // 4))
        pairs = [(i, j) for i in range(0, len(atoms), side) for j in range(0, i + 1, side)]

        def task(index: int, _: int) -> None:
            down, across = (slice(start, start + side) for start in pairs[index])
            out[down, across] = block = atoms[down] @ atoms[across].T
            out[across, down] = block.T

        parallel_for(task, len(pairs), 1, self.threads)
        return out

    def columns(self, array: Array, chosen: np.ndarray) -> Array:
        return array.take(chosen, axis=1)

    def matmul(self, a: Array, b: Array) -> Array:
        out = np.empty((len(a), b.shape[1]), a.dtype)
        by_rows = len(a) >= b.shape[1]
        length = max(out.shape)
        chunk = max(64, length // 8, 2**22 * length // max(1, a.size * b.shape[1]))

        def task(start: int, stop: int) -> None:
            if by_rows:
                np.matmul(a[start:stop], b, out=out[start:stop])
            else:
                np.matmul(a, b[:, start:stop], out=out[:, start:stop])

        parallel_for(task, length, chunk, self.threads)
        return out

    def operator(self, separable: Separable) -> Separable:
        return separable

    def transform(self, operator: Separable, flat: Array) -> Array:
        height, width = len(operator.left.indptr) - 1, len(operator.right.indptr) - 1
        out = np.empty((len(flat), height * width), flat.dtype)
        size = height * max(width, operator.width)
        self._spread(
            lambda scratch, i, j: rows.transform_rows(out[i:j], operator, flat[i:j], scratch),
            lambda: aligned_zeros((2, size), flat.dtype),
            len(flat),
            max(1, 2**17 // size),
        )
        return out

    def scale(self, atoms: Rows, factors: Array) -> Rows:
        return atoms._replace(values=atoms.values * np.repeat(factors, np.diff(atoms.indptr)))

    def norms(self, atoms: Rows, basis_gram: Separable) -> Array:
        out = np.empty(len(atoms.indptr) - 1, atoms.values.dtype)
        parallel_for(
            lambda i, j: gram.atom_norms(out, atoms, basis_gram, i, j), len(out), 128, self.threads
        )
        return out

    def gram(self, atoms: Rows, basis_gram: Separable, chosen: np.ndarray | None = None) -> Array:
        n_atoms, dtype = len(atoms.indptr) - 1, atoms.values.dtype
        slots = np.arange(n_atoms if chosen is None else len(chosen), dtype=np.int32)
        which = slots if chosen is None else chosen.astype(np.int32)
        out = np.empty((len(slots), n_atoms), dtype)
        source = SparseAtoms.of(atoms, basis_gram)

        def task(scratch: Array, i: int, j: int) -> None:
            targets = source.every_atom[: j if chosen is None else None]
            gram.gram_rows(out, slots[i:j], which[i:j], targets, atoms, basis_gram, scratch)
            if chosen is None:
                gram.mirror_lower(out, i, j)

        self._spread(task, lambda: source.scratch(1), len(slots), count_lanes(dtype))
        return out

    def correlate(self, atoms: Rows, flat: Array) -> Array:
        out = np.empty((len(flat), len(atoms.indptr) - 1), flat.dtype)
        slots, lanes = np.arange(len(flat), dtype=np.int32), count_lanes(flat.dtype)
        length, every = max(flat.shape[1], out.shape[1]), np.arange(out.shape[1], dtype=np.int32)
        self._spread(
            lambda work, i, j: gram.correlate_rows(out, slots[i:j], every, atoms, flat, work),
            lambda: aligned_zeros((2, length * lanes), flat.dtype),
            len(flat),
            lanes,
        )
        return out

    def combine(self, atoms: Rows, weights: Array, n_columns: int) -> Array:
        out = np.empty((len(weights), n_columns), weights.dtype)
        parallel_for(
            lambda i, j: rows.combine_rows(out[i:j], atoms, weights[i:j]),
            len(out),
            max(1, 2**18 // n_columns),
            self.threads,
        )
        return out

    def densify(self, codes: Codes, n_atoms: int) -> Array:
        out = np.zeros((len(codes.values), n_atoms), codes.values.dtype)
        signals, slots = np.nonzero(codes.values)
        out[signals, codes.indices[signals, slots]] = codes.values[signals, slots]
        return out

    def update(
        self, atoms: Rows, memory: Array | CoarseMemory, move: Move, counts: np.ndarray
    ) -> Rows:
        coarse = isinstance(memory, CoarseMemory)
        parts: tuple[Array, ...] = memory if isinstance(memory, CoarseMemory) else (memory,)
        shape, dtype = parts[0].shape, parts[-1].dtype
        # A custom thresholding chooses these, and may have altered the move.
        shapes = {(len(atoms.indptr) - 1, move.rows.shape[1]), (len(counts), shape[1])}
        if shapes != {shape} or move.weights.shape != (len(move.rows), shape[0]):
            raise ValueError(f"the move and the counts must fit atoms of shape {shape}")
        if np.min(counts) < 0:
            raise ValueError("an atom cannot keep a negative number of entries")
        move = move._replace(rows=self.upload(move.rows.astype(dtype, copy=False)))
        indptr = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
        out = Rows(indptr, np.zeros(indptr[-1], np.int32), np.zeros(indptr[-1], dtype))
        apply = update.update_coarsely if coarse else update.update_atoms
        self._spread(
            lambda work, i, j: apply(out, atoms, memory, move, work, i, j),
            lambda: update.Workspace.allocate(move),
            len(counts),
            max(16, 2**20 // shape[1]),
        )
        return out

    def gram_source(self, matrix: Array) -> StoredGram:
        return StoredGram(matrix)

    def dense_source(self, atoms: Array) -> DenseAtoms:
        features = tiled_zeros(atoms.shape[1], len(atoms), atoms.dtype)
        width = features.shape[2]
        for tile, start in enumerate(range(0, len(atoms), width)):
            part = atoms[start : start + width]
            features[tile, :, : len(part)] = part.T
        return DenseAtoms(atoms, features)

    def sparse_source(self, atoms: Rows, basis_gram: Separable) -> SparseAtoms:
        return SparseAtoms.of(atoms, basis_gram)

    def omp(self, problem: Problem, rule: GreedyRule, rounds: Rounds | None = None) -> list[Codes]:
        problem, depth = _with_masks(problem), int(rule.counts[-1])
        n_signals, n_atoms = problem.correlations.shape
        supports = np.zeros((n_signals, depth), np.int32)
        values = np.zeros((len(rule.counts), n_signals, depth), problem.correlations.dtype)
        given, light = (supports, values, problem, rule), n_atoms * depth**2 <= _LIGHT_WORK
        chunk = max(1, 2**23 // (n_atoms * depth * (depth + 8)), n_signals // 4 * light)
        if rounds is not None and isinstance(problem.source, StoredGram):
            self._spread(
                lambda work, i, j: shortlist.shortlist_omp(*given, rounds, work, i, j),
                lambda: shortlist.allocate(problem, depth, rounds),
                n_signals,
                chunk,
            )
        else:
            self._spread(
                lambda work, i, j: omp.omp(*given, *work, i, j),
                lambda: omp.allocate(problem, depth),
                n_signals,
                chunk,
            )
        return [Codes(supports[:, :c], v[:, :c]) for c, v in zip(rule.counts, values, strict=True)]

    def lasso(self, problem: Problem, penalty: Penalty, capacity: int) -> tuple[Codes, Array]:
        problem, (n_signals, n_atoms) = _with_masks(problem), problem.correlations.shape
        shape, settled = (n_signals, capacity), np.empty(n_signals, bool)
        codes = Codes(np.zeros(shape, np.int32), np.zeros(shape, problem.correlations.dtype))
        self._spread(
            lambda work, i, j: lasso.lasso(codes, settled, problem, penalty, work, i, j),
            lambda: lasso.Workspace.allocate(problem, capacity),
            n_signals,
            max(1, 2**22 // (n_atoms * capacity)),
        )
        return codes, settled

    def subspace_pursuit(self, problem: Problem, count: int, max_iter: int, cg_iter: int) -> Codes:
        problem, dtype = _with_masks(problem), problem.correlations.dtype
        n_signals, n_atoms = problem.correlations.shape
        codes = Codes(np.zeros((n_signals, count), np.int32), np.zeros((n_signals, count), dtype))
        settings = (max_iter, cg_iter, Limits.of(dtype))
        self._spread(
            lambda work, i, j: subspace.subspace_pursuit(*codes, problem, *settings, *work, i, j),
            lambda: subspace.allocate(problem, count),
            n_signals,
            max(1, 2**17 // (n_atoms * count)),
        )
        return codes

    def _spread(
        self,
        task: Callable[[Any, int, int], None],
        allocate: Callable[[], Any],
        total: int,
        chunk: int,
    ) -> None:
        """Run `task(workspace, start, stop)` in parallel, with one workspace for each thread."""
        workspaces: dict[int, Any] = {}

        def run(start: int, stop: int) -> None:
            thread = threading.get_ident()
            if thread not in workspaces:
                workspaces[thread] = allocate()
            task(workspaces[thread], start, stop)

        parallel_for(run, total, chunk, self.threads)


def _with_masks(problem: Problem) -> Problem:
    """An empty mask stands for none, so that both cases share one compiled kernel."""
    return problem if problem.masks is not None else problem._replace(masks=np.ones((1, 0), bool))
