"""From a pursuit's slots to compressed rows."""

import numpy as np

from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.simd import peek, poke
from trainlets.kernels.layouts import Array, Codes, Rows


@kernel
def compress_codes(out: Rows, codes: Codes, signal_scales: Array, atom_scales: Array) -> None:
    slots = codes.indices.shape[1]
    spare = np.empty(slots, np.int32), np.empty(slots, np.float64)
    out.indptr[0] = end = np.int64(0)
    for signal, scale in enumerate(signal_scales):
        end = out.indptr[signal + 1] = compress_code(
            out, end, codes.indices[signal], codes.values[signal], scale, atom_scales, spare
        )


@helper(inline=True)
def compress_code(
    out: Rows,
    start: int,
    indices: Array,
    values: Array,
    scale: float,
    atom_scales: Array,
    spare: tuple[Array, Array],
) -> int:
    """Scale the filled slots, and write them in the order of their atoms. Returns their end."""
    (atoms, filled), size, used = spare, 0, len(values)
    while used and peek(values, used - 1) == 0:
        used -= 1
    for slot in range(used):
        poke(atoms, size, peek(indices, slot))
        poke(filled, size, peek(values, slot))
        size += peek(values, slot) != 0
    for t in range(size):
        # Counting the smaller ones vectorises, where a sort would mispredict its branches.
        atom, rank = peek(atoms, t), np.int32(0)
        for other in range(size):
            rank = np.int32(rank + (peek(atoms, other) < atom))
        poke(out.indices, start + rank, atom)
        poke(out.values, start + rank, peek(filled, t) * (scale * peek(atom_scales, atom)))
    return start + size
