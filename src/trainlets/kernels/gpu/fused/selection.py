"""The largest entries of each row, by bisection on their bits while the row is in registers."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from trainlets.kernels.gpu.fused.compiler import Kernel

# What one multiprocessor's registers hold.
MAX_ROW_BYTES = 2**17


def largest(values: Tensor, slots: int, counts: Tensor) -> Tensor:
    """As `TorchDevice._largest`. Places ascend, and the earlier of equals is chosen."""
    n_rows, length = values.shape
    places = torch.empty(n_rows, slots, dtype=torch.int64, device=values.device)
    whole = max(128, triton.next_power_of_2(length))
    bits = tl.int32 if values.element_size() == 4 else tl.int64
    _largest[(n_rows,)](
        places, values.contiguous(), counts, length, slots, whole, min(whole, 2048), bits,
        num_warps=min(16, max(1, whole // 512)),
    )  # fmt: skip
    return places


@Kernel
def _largest(
    places: tl.tensor,
    values: tl.tensor,
    counts: tl.tensor,
    length: tl.tensor,
    slots: tl.tensor,
    WHOLE: tl.constexpr,
    PART: tl.constexpr,
    BITS: tl.constexpr,
) -> None:
    row = tl.program_id(0).to(tl.int64)
    values, places = values + row * length, places + row * slots
    count = tl.load(counts + row).to(tl.int32)
    n_found = 0
    if count > 0:
        # A magnitude's bits sort as it does. At least `count` reach `low`, and fewer reach `high`.
        keys = _keys(values, tl.arange(0, WHOLE), length, BITS)
        low, high = tl.full((), 1, BITS), tl.max(keys) + 1
        n_low, n_high = tl.sum((keys >= low).to(tl.int32)), 0
        while (n_low > count) & (high - low > 1):
            middle = low + (high - low) // 2
            reached = tl.sum((keys >= middle).to(tl.int32))
            if reached >= count:
                low, n_low = middle, reached
            else:
                high, n_high = middle, reached
        ties, first = count - n_high, 0
        while first < length:
            at = first + tl.arange(0, PART)
            part = _keys(values, at, length, BITS)
            chosen = part >= low
            if n_low > count:
                tied = (part == low).to(tl.int32)
                chosen = chosen & ((tied == 0) | (tl.cumsum(tied, 0) <= ties))
                ties -= tl.sum(tied)
            slot = n_found + tl.cumsum(chosen.to(tl.int32), 0) - 1
            tl.store(places + slot, at, chosen & (slot < count))
            n_found = tl.minimum(n_found + tl.sum(chosen.to(tl.int32)), count)
            first += PART
    while n_found < slots:
        empty = n_found + tl.arange(0, PART)
        tl.store(places + empty, -1, empty < slots)
        n_found += PART


@triton.jit
def _keys(values: tl.tensor, at: tl.tensor, length: tl.tensor, BITS: tl.constexpr) -> tl.tensor:
    return tl.abs(tl.load(values + at, at < length, 0)).to(BITS, bitcast=True)
