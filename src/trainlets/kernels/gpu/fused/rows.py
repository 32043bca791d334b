"""The product of sparse rows and a dense matrix."""

import triton
import triton.language as tl
from torch import Tensor

from trainlets.kernels.gpu.fused.compiler import Kernel
from trainlets.kernels.layouts import Rows

_ENTRIES, _COLUMNS = 16, 128


def multiply(sparse: Rows, dense: Tensor) -> Tensor:
    out = dense.new_empty(len(sparse.indptr) - 1, dense.shape[1])
    # Rows vary fastest, so that one strip of `dense` stays in the cache while all of them read it.
    grid = (len(out), triton.cdiv(out.shape[1], _COLUMNS))
    _multiply[grid](out, *sparse, dense.contiguous(), out.shape[1], _ENTRIES, _COLUMNS, num_warps=2)
    return out


@Kernel
def _multiply(
    out: tl.tensor,
    indptr: tl.tensor,
    indices: tl.tensor,
    values: tl.tensor,
    dense: tl.tensor,
    width: tl.tensor,
    ENTRIES: tl.constexpr,
    COLUMNS: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    columns = tl.program_id(1) * COLUMNS + tl.arange(0, COLUMNS)
    first, last = tl.load(indptr + row), tl.load(indptr + row + 1)
    total = tl.zeros((ENTRIES, COLUMNS), out.dtype.element_ty)
    while first < last:
        entries = first + tl.arange(0, ENTRIES)[:, None]
        places = tl.load(indices + entries, entries < last, 0).to(tl.int64)
        weights = tl.load(values + entries, entries < last, 0)
        total += weights * tl.load(dense + places * width + columns, columns[None, :] < width, 0)
        first += ENTRIES
    tl.store(out + row * width + columns, tl.sum(total, 0), columns < width)
