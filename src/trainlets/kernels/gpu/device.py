"""A device in plain PyTorch, which runs on CPU tensors as well as on a GPU."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from trainlets.kernels.gpu import lasso, rows, subspace
from trainlets.kernels.gpu.omp import Selection, select_stepwise, solve
from trainlets.kernels.gpu.rows import Factors
from trainlets.kernels.gpu.shortlist import select_from_lists
from trainlets.kernels.gpu.sources import (
    DenseAtoms,
    SparseAtoms,
    StoredGram,
    select_goals,
    select_signals,
)
from trainlets.kernels.layouts import (
    Array,
    Codes,
    GreedyRule,
    Move,
    Penalty,
    Problem,
    Rounds,
    Rows,
    Separable,
)
from trainlets.runtime.memory import free_memory

# Atoms in a block of the Gram matrix. Smaller blocks skip more of its symmetric half.
_GRAM_BLOCK = 1024


class TorchDevice:
    """Implements `trainlets.kernels.device.Device`. No sum's order depends on timing."""

    xp: Any = torch
    block_elements = 2**26
    gains_by_shortlist = takes_coarse_memory = False

    def __init__(self, name: str) -> None:
        self.place = torch.device(name)

    def upload(self, array: np.ndarray) -> Tensor:
        # PyTorch takes no read-only array, nor the negative stride of a reversed single row.
        array = np.require(array, requirements=["C", "W", "E"])
        return torch.from_numpy(array.ravel().reshape(array.shape)).to(self.place)

    def download(self, array: Tensor) -> np.ndarray:
        return array.cpu().numpy()

    def zeros(self, shape: tuple[int, ...], dtype: Any) -> Tensor:
        return torch.zeros(shape, dtype=getattr(torch, np.dtype(dtype).name), device=self.place)

    def free_bytes(self) -> int:
        if self.place.type == "cpu":
            return free_memory()
        cached = torch.cuda.memory_reserved(self.place) - torch.cuda.memory_allocated(self.place)
        return torch.cuda.mem_get_info(self.place)[0] + cached

    def for_blocks(
        self, task: Callable[[int, int], None], total: int, width: int, count: int
    ) -> None:
        size = max(32, self.block_elements // width)
        for start in range(0, total, size):
            task(start, min(start + size, total))

    def columns(self, array: Tensor, chosen: np.ndarray) -> Tensor:
        return array.index_select(1, self.upload(chosen))

    def matmul(self, a: Tensor, b: Tensor) -> Tensor:
        return a @ b

    def dense_gram(self, atoms: Tensor) -> Tensor:
        return atoms @ atoms.T

    def operator(self, separable: Separable) -> Factors:
        left, right, height, width = separable
        factors = left.to_scipy(height), right.to_scipy(width)
        return Factors(*(self.upload(factor.toarray()) for factor in factors))

    def transform(self, operator: Factors, flat: Tensor) -> Tensor:
        images = flat.reshape(len(flat), operator.left.shape[1], operator.right.shape[1])
        left = operator.left.expand(len(flat), -1, -1)
        return torch.bmm(left, images @ operator.right.T).flatten(1)

    def scale(self, atoms: Rows, factors: Tensor) -> Rows:
        return atoms._replace(values=atoms.values * factors[rows.owners(atoms)])

    def norms(self, atoms: Rows, basis_gram: Factors) -> Tensor:
        squares = [
            torch.linalg.vecdot(columns, basis_gram(columns), dim=0)[: block.stop - block.start]
            for block, columns in self._as_columns(atoms, basis_gram.n_inputs)
        ]
        return torch.cat(squares).clamp(min=0).sqrt()

    def gram(self, atoms: Rows, basis_gram: Factors, chosen: np.ndarray | None = None) -> Tensor:
        some = atoms if chosen is None else rows.take(atoms, self.upload(chosen))
        out = atoms.values.new_empty(len(some.indptr) - 1, len(atoms.indptr) - 1)
        for block, columns in self._as_columns(some, basis_gram.n_inputs):
            first = block.start if chosen is None else 0
            later = atoms._replace(indptr=atoms.indptr[first:])
            products = self._multiply(later, basis_gram(columns))[:, : block.stop - block.start]
            out[block, first:] = products.T
            if chosen is None:
                out[first:, block] = products
        return out

    def correlate(self, atoms: Rows, flat: Tensor) -> Tensor:
        return self._multiply(atoms, flat.T).T.contiguous()

    def combine(self, atoms: Rows, weights: Tensor, n_columns: int) -> Tensor:
        return self.correlate(rows.transpose(atoms, n_columns), weights)

    def densify(self, codes: Codes, n_atoms: int) -> Tensor:
        return subspace.spread(codes.indices.long(), codes.values, n_atoms)

    def update(self, atoms: Rows, memory: Array, move: Move, counts: np.ndarray) -> Rows:
        if move.absorbs:
            rows.zero_entries(memory, atoms)
        memory.mul_(move.decay[:, None]).addmm_(move.weights.T, move.rows)
        indptr = np.concatenate([[0], np.cumsum(counts, dtype=np.int64)])
        empty = (self.zeros((indptr[-1],), np.int32), memory.new_zeros(indptr[-1]))
        out = Rows(self.upload(indptr), *empty)
        wanted = out.indptr.diff()
        for block, *entries in rows.blocks(atoms, max(1, self.block_elements // memory.shape[1])):
            moved = rows.add_entries(memory[block] * move.moved[block, None], *entries)
            if move.absorbs:
                rows.add_entries(memory[block], *entries)
            slots = int(counts[block].max())
            places = self._largest(moved, slots, wanted[block])
            kept = (places.clamp(min=0), subspace.pick(moved, places))
            ragged = counts[block].min() < slots
            filled = torch.arange(slots, device=self.place) < wanted[block, None]
            for target, part in zip(out[1:], kept, strict=True):
                span = slice(indptr[block.start], indptr[block.stop])
                target[span] = part[filled] if ragged else part.flatten()
        return out

    def gram_source(self, matrix: Tensor) -> StoredGram:
        return StoredGram(matrix.contiguous())

    def dense_source(self, atoms: Tensor) -> DenseAtoms:
        return DenseAtoms(atoms)

    def sparse_source(self, atoms: Rows, basis_gram: Factors) -> SparseAtoms:
        transposed = rows.transpose(atoms, basis_gram.n_inputs)
        return SparseAtoms(atoms, transposed, basis_gram, self._multiply)

    def omp(self, problem: Problem, rule: GreedyRule, rounds: Rounds | None = None) -> list[Codes]:
        select, depth, parts = self._select, int(rule.counts[-1]), []
        elements = self._omp_elements(problem, depth)
        if rounds is not None and isinstance(problem.source, StoredGram):
            select = partial(select_from_lists, rounds=rounds)
            listed = int(rounds.lengths.max())
            elements = 8 * problem.correlations.shape[1] + 3 * (depth + listed) ** 2
        for chunk in self._chunks(problem, elements):
            some, own = select_signals(problem, chunk), select_goals(rule, chunk)
            parts.append(solve(select(some, own), some, own))
        return [_stack(level) for level in zip(*parts, strict=True)]

    def lasso(self, problem: Problem, penalty: Penalty, capacity: int) -> tuple[Codes, Tensor]:
        return lasso.lasso(problem, penalty)

    def subspace_pursuit(self, problem: Problem, count: int, max_iter: int, cg_iter: int) -> Codes:
        solver = partial(self._least_squares, cg_iter=cg_iter)
        elements = 8 * problem.correlations.shape[1] + (2 * count + 128) ** 2
        parts = (select_signals(problem, chunk) for chunk in self._chunks(problem, elements))
        return _stack(
            [subspace.subspace_pursuit(p, count, max_iter, self._largest, solver) for p in parts]
        )

    def _chunks(self, problem: Problem, elements: int) -> list[slice]:
        """Equal runs of signals, whose `elements` each take at most half of the free memory."""
        total, each = len(problem.correlations), elements * problem.correlations.element_size()
        small = total * each <= self.block_elements
        # A kernel's grid has room for 65,535 signals.
        most = min(2**15, total if small else max(1, min(self.free_bytes() // 2, 2**34) // each))
        n_chunks = -(-total // most)
        return [slice(total * i // n_chunks, total * (i + 1) // n_chunks) for i in range(n_chunks)]

    def _as_columns(self, atoms: Rows, length: int) -> Iterator[tuple[slice, Tensor]]:
        """Blocks of atoms as dense columns, with a few more of zeros to align the rows."""
        size = min(_GRAM_BLOCK, max(1, self.block_elements // length))
        for block, owners, places, values in rows.blocks(atoms, size):
            columns = values.new_zeros(length, -(-(block.stop - block.start) // 16) * 16)
            yield block, rows.add_entries(columns, places, owners, values)

    # Triton's device replaces what follows.

    def _multiply(self, sparse: Rows, dense: Tensor) -> Tensor:
        """sparse·dense. `sparse.indptr` need not start at zero."""
        first = int(sparse.indptr[0])
        return torch.nn.functional.embedding_bag(
            sparse.indices[first:].long(),
            dense.contiguous(),
            sparse.indptr[:-1] - first,
            mode="sum",
            per_sample_weights=sparse.values[first:],
        )

    def _largest(self, values: Tensor, slots: int, counts: Tensor | None = None) -> Tensor:
        """Where each row has its `counts` largest non-zero magnitudes, and then -1 to `slots`."""
        sizes, places = values.abs().topk(min(slots, values.shape[1]))
        kept = sizes > 0
        if counts is not None:
            kept &= torch.arange(sizes.shape[1], device=self.place) < counts[:, None]
        padding = (0, slots - sizes.shape[1])
        return torch.nn.functional.pad(torch.where(kept, places, -1), padding, value=-1)

    def _omp_elements(self, problem: Problem, depth: int) -> int:
        return (depth + 8) * (problem.correlations.shape[1] + 2 * depth)

    def _select(self, problem: Problem, rule: GreedyRule) -> Selection:
        return select_stepwise(problem, rule)

    def _least_squares(
        self, problem: Problem, supports: Tensor, scales: Tensor, targets: Tensor, cg_iter: int
    ) -> tuple[Tensor, Tensor]:
        return subspace.conjugate_gradients(problem, supports, scales, targets, cg_iter)


def _stack(parts: Any) -> Codes:
    return Codes(*map(torch.cat, zip(*parts, strict=True)))
