"""Conjugate gradients on each signal's own block of the Gram matrix, in a single launch."""

import torch
import triton
import triton.language as tl
from torch import Tensor

from trainlets.kernels.gpu.fused.compiler import Kernel
from trainlets.kernels.gpu.subspace import limits_of

_TILE_BYTES = 512
# The vectors of a longer support would not stay in registers.
MAX_SLOTS = 4096


def conjugate_gradients(
    gram: Tensor, supports: Tensor, scales: Tensor, targets: Tensor, cg_iter: int
) -> tuple[Tensor, Tensor]:
    """As `subspace.conjugate_gradients`. A block is symmetric, so only its lower tiles are held."""
    n_signals, slots = supports.shape
    whole = max(16, triton.next_power_of_2(slots))
    tile = min(whole, _TILE_BYTES // gram.element_size())
    n_tiles, limits = triton.cdiv(slots, tile), limits_of(gram)
    blocks = gram.new_empty(n_signals, n_tiles * (n_tiles + 1) // 2, tile, tile)
    _gather[(n_tiles, n_tiles, n_signals)](
        blocks,
        gram,
        supports.contiguous(),
        scales.contiguous(),
        len(gram),
        slots,
        tile,
        num_warps=8,
    )
    x, residual = torch.empty_like(targets), torch.empty_like(targets)
    _solve[(n_signals,)](
        x, residual, gram.new_empty(n_signals, 2, whole), blocks, targets.contiguous(),
        slots, cg_iter, limits.noise, limits.cancellation, tile, whole, num_warps=8,
    )  # fmt: skip
    return x, residual


@Kernel
def _gather(
    blocks: tl.tensor,
    gram: tl.tensor,
    supports: tl.tensor,
    scales: tl.tensor,
    n_atoms: tl.tensor,
    slots: tl.tensor,
    TILE: tl.constexpr,
) -> None:
    i, j, signal = tl.program_id(0), tl.program_id(1), tl.program_id(2).to(tl.int64)
    if i >= j:
        n_tiles, within = tl.num_programs(0), tl.arange(0, TILE)
        supports, scales = supports + signal * slots, scales + signal * slots
        rows, columns = i * TILE + within[:, None], j * TILE + within[None, :]
        left = tl.maximum(tl.load(supports + rows, rows < slots, 0), 0)
        right = tl.maximum(tl.load(supports + columns, columns < slots, 0), 0)
        block = tl.load(gram + left * n_atoms + right) * tl.load(scales + rows, rows < slots, 0)
        block *= tl.load(scales + columns, columns < slots, 0)
        number = signal * (n_tiles * (n_tiles + 1) // 2) + i * (i + 1) // 2 + j
        # A tile on the diagonal is applied twice, as itself and as its transpose.
        block = tl.where(i == j, block / 2, block)
        tl.store(blocks + (number * TILE + within[:, None]) * TILE + within[None, :], block)


@Kernel
def _solve(
    xs: tl.tensor,
    residuals: tl.tensor,
    scratch: tl.tensor,
    blocks: tl.tensor,
    targets: tl.tensor,
    slots: tl.tensor,
    cg_iter: tl.tensor,
    NOISE: tl.constexpr,
    CANCELLATION: tl.constexpr,
    TILE: tl.constexpr,
    WHOLE: tl.constexpr,
) -> None:
    signal, n_tiles = tl.program_id(0).to(tl.int64), (slots + TILE - 1) // TILE
    blocks += signal * (n_tiles * (n_tiles + 1) // 2) * TILE * TILE
    vector, image = scratch + signal * 2 * WHOLE, scratch + (signal * 2 + 1) * WHOLE
    places = tl.arange(0, WHOLE)
    residual = tl.load(targets + signal * slots + places, places < slots, 0)
    x, direction, squared = tl.zeros_like(residual), residual, tl.sum(residual * residual)
    step = 0
    while (step < cg_iter) & (squared > NOISE):
        tl.store(vector + places, direction)
        tl.store(image + places, 0)
        _multiply(image, blocks, vector, n_tiles, TILE)
        product = tl.load(image + places)
        # Every warp loads all of a short vector, and none may zero it before the others have.
        tl.debug_barrier()
        curvature = tl.sum(direction * product)
        if curvature * CANCELLATION > tl.sum(direction * direction):
            stride, previous = squared / curvature, squared
            x += stride * direction
            residual -= stride * product
            squared = tl.sum(residual * residual)
            direction = residual + squared / previous * direction
            step += 1
        else:
            step += cg_iter
    tl.store(xs + signal * slots + places, x, places < slots)
    tl.store(residuals + signal * slots + places, residual, places < slots)


@triton.jit
def _multiply(
    image: tl.tensor, blocks: tl.tensor, vector: tl.tensor, n_tiles: tl.tensor, TILE: tl.constexpr
) -> None:
    """image += block·vector. The threads share both through memory, hence the barriers."""
    within = tl.arange(0, TILE)
    tl.debug_barrier()
    for i in range(n_tiles):
        rows = i * TILE + within
        down = tl.load(vector + rows[:, None])
        across = tl.zeros((TILE, TILE), blocks.dtype.element_ty)
        for j in range(i + 1):
            columns = j * TILE + within
            number = i * (i + 1) // 2 + j
            block = tl.load(blocks + (number * TILE + within[:, None]) * TILE + within[None, :])
            across += block * tl.load(vector + columns[None, :])
            tl.store(image + columns, tl.load(image + columns) + tl.sum(block * down, 0))
        tl.debug_barrier()
        tl.store(image + rows, tl.load(image + rows) + tl.sum(across, 1))
        tl.debug_barrier()
