"""From a pursuit's slots to compressed rows."""

import numpy as np

from trainlets.kernels.cpu.compiler import kernel
from trainlets.kernels.cpu.vectors.simd import peek, poke
from trainlets.kernels.layouts import Array, Codes, Rows


@kernel
def compress_codes(out: Rows, codes: Codes, signal_scales: Array, atom_scales: Array) -> None:
    """Scale the filled slots of each code, and write them in the order of their atoms."""
    slots = codes.indices.shape[1]
    atoms, values = np.empty(slots, np.int32), np.empty(slots, np.float64)
    out.indptr[0] = start = 0
    for signal in range(len(signal_scales)):
        size = 0
        for slot in range(signal * slots, (signal + 1) * slots):
            poke(atoms, size, peek(codes.indices, slot))
            poke(values, size, peek(codes.values, slot))
            size += peek(codes.values, slot) != 0
        for t in range(size):
            # Counting the smaller ones vectorises, where a sort would mispredict its branches.
            atom, rank = peek(atoms, t), np.int32(0)
            for other in range(size):
                rank = np.int32(rank + (peek(atoms, other) < atom))
            scale = peek(signal_scales, signal) * peek(atom_scales, atom)
            poke(out.indices, start + rank, atom)
            poke(out.values, start + rank, peek(values, t) * scale)
        out.indptr[signal + 1] = start = start + size
