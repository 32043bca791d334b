"""Sparse rows and separable maps as tensors.

Dense operands hold a vector in each column, so that a sparse entry selects a contiguous row.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import torch
from torch import Tensor

from trainlets.kernels.layouts import Rows


class Factors(NamedTuple):
    """A `Separable`, with dense factors."""

    left: Tensor
    right: Tensor

    @property
    def n_inputs(self) -> int:
        return self.left.shape[1] * self.right.shape[1]

    def __call__(self, columns: Tensor) -> Tensor:
        half = self.left @ columns.reshape(self.left.shape[1], -1)
        half = half.view(len(self.left), self.right.shape[1], -1)
        return torch.bmm(self.right.expand(len(half), -1, -1), half).flatten(0, 1)


def owners(rows: Rows) -> Tensor:
    """The row of each entry."""
    return torch.repeat_interleave(rows.indptr.diff(), output_size=len(rows.values))


def take(rows: Rows, chosen: Tensor) -> Rows:
    counts = rows.indptr.diff()[chosen]
    indptr = torch.cat([counts.new_zeros(1), counts.cumsum(0)])
    shifts = torch.repeat_interleave(rows.indptr[chosen] - indptr[:-1], counts)
    entries = shifts + torch.arange(len(shifts), device=shifts.device)
    return Rows(indptr, rows.indices[entries], rows.values[entries])


def transpose(rows: Rows, n_columns: int) -> Rows:
    columns, order = rows.indices.sort(stable=True)
    edges = torch.arange(n_columns + 1, dtype=columns.dtype, device=columns.device)
    return Rows(torch.searchsorted(columns, edges), owners(rows)[order].int(), rows.values[order])


def blocks(rows: Rows, size: int) -> Iterator[tuple[slice, Tensor, Tensor, Tensor]]:
    """For each `size` rows: their range, and their entries' rows within it, columns and values."""
    starts = [*range(0, len(rows.indptr) - 1, size), len(rows.indptr) - 1]
    edges, owner = rows.indptr[starts].tolist(), owners(rows)
    for (start, stop), (first, last) in zip(pairwise(starts), pairwise(edges), strict=True):
        columns, values = rows.indices[first:last].long(), rows.values[first:last]
        yield slice(start, stop), owner[first:last] - start, columns, values


def add_entries(dense: Tensor, rows: Tensor, columns: Tensor, values: Tensor) -> Tensor:
    """Adds, and never assigns, because a padding zero may repeat a real entry's place."""
    dense.view(-1).scatter_add_(0, rows * dense.shape[1] + columns, values)
    return dense


def zero_entries(dense: Tensor, rows: Rows) -> None:
    """Zero `dense` wherever `rows` is not, by subtraction for the same reason."""
    owner, columns = owners(rows), rows.indices.long()
    add_entries(dense, owner, columns, -dense[owner, columns] * (rows.values != 0))
