"""Inner products of atoms D = AΦᵀ, straight from the sparse A and the separable ΦᵀΦ.

A vector holds one entry of several atoms or signals, so that each non-zero of A, wherever it
lies, is one whole vector operation.
"""

import numpy as np

from trainlets.kernels.cpu.atoms.rows import add_sparse_row, dot_sparse_row, multiply_columns
from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.simd import lanes_of, load, peek, poke, prefetch, splat, store
from trainlets.kernels.layouts import Array, Rows, Separable

# A large A streams from memory, and the scattered reads beside it throw the CPU's prefetcher off.
_AHEAD = 512


@helper
def gram_block(
    out: Array,
    slots: Array,
    chosen: Array,
    targets: Array,
    atoms: Rows,
    basis_gram: Separable,
    scratch: Array,
) -> None:
    """Start out[slots[i]] with gram[chosen[i], targets], for at most a vector's worth of rows."""
    spread, field = scratch[0], scratch[1]
    fill_fields(field, spread, lanes_of(out), chosen, atoms, basis_gram)
    _correlate_lanes(out, slots, targets, atoms, field, spread)


@helper
def fill_fields(
    field: Array, spread: Array, lanes: int, chosen: Array, atoms: Rows, basis_gram: Separable
) -> None:
    """field ← ΦᵀΦa for the chosen atoms, interleaved `lanes` at a time."""
    stride, band = basis_gram.width * lanes, 4 * lanes_of(field)
    spread[: basis_gram.height * stride] = 0
    for lane in range(len(chosen)):
        _spread_along_rows(spread, lane, lanes, atoms, chosen[lane], basis_gram)
    for start in range(0, stride, band):
        stop = min(start + band, stride)
        multiply_columns(field, basis_gram.left, spread, np.int64(0), stride, start, stop)


@kernel
def gram_rows(
    out: Array,
    slots: Array,
    chosen: Array,
    targets: Array,
    atoms: Rows,
    basis_gram: Separable,
    scratch: Array,
) -> None:
    gram_block(out, slots, chosen, targets, atoms, basis_gram, scratch)


@kernel
def mirror_lower(gram: Array, start: int, stop: int) -> None:
    """Copy rows start…stop of the lower triangle to the upper."""
    size = len(gram)
    for row in range(stop):
        for column in range(max(start, row + 1), stop):
            poke(gram, row * size + column, peek(gram, column * size + row))


@kernel
def correlate_rows(
    out: Array, slots: Array, targets: Array, atoms: Rows, rows: Array, scratch: Array
) -> None:
    """out[slots] ← rows[slots]·A[targets]ᵀ, for at most a vector's worth of rows."""
    lanes, length = lanes_of(out), rows.shape[1]
    field = scratch[1]
    for band in range(0, length, 256):
        for lane in range(len(slots)):
            row_at = slots[lane] * length
            for column in range(band, min(band + 256, length)):
                poke(field, column * lanes + lane, peek(rows, row_at + column))
    _correlate_lanes(out, slots, targets, atoms, field, scratch[0])


@kernel
def atom_norms(out: Array, atoms: Rows, basis_gram: Separable, start: int, stop: int) -> None:
    width = basis_gram.width
    spread = np.empty(basis_gram.height * width, out.dtype)
    for atom in range(start, stop):
        spread[:] = 0
        _spread_along_rows(spread, np.int64(0), np.int64(1), atoms, atom, basis_gram)
        energy = 0.0
        for t in range(atoms.indptr[atom], atoms.indptr[atom + 1]):
            row, column = _grid_position(atoms, t, width)
            energy += atoms.values[t] * dot_sparse_row(spread, column, width, basis_gram.left, row)
        out[atom] = np.sqrt(max(energy, 0.0))


@helper
def _grid_position(atoms: Rows, entry: int, width: int) -> tuple[int, int]:
    index = peek(atoms.indices, entry)
    row = np.int64(np.uint32(index) // np.uint32(width))
    return row, index - row * width  # type: ignore[return-value]


@helper
def _spread_along_rows(
    out: Array, lane: int, lanes: int, atoms: Rows, atom: int, basis_gram: Separable
) -> None:
    """Add the atom's grid of coefficients times the right factor of ΦᵀΦ to one lane of `out`."""
    for t in range(atoms.indptr[atom], atoms.indptr[atom + 1]):
        row, column = _grid_position(atoms, t, basis_gram.width)
        row_at = row * basis_gram.width * lanes + lane
        add_sparse_row(out, row_at, lanes, basis_gram.right, column, peek(atoms.values, t))


@helper
def _correlate_lanes(
    out: Array, slots: Array, targets: Array, atoms: Rows, field: Array, products: Array
) -> None:
    lanes, indices, values = lanes_of(out), atoms.indices, atoms.values
    for place, atom in enumerate(targets):
        a = b = c = d = splat(out, 0)
        t, last = peek(atoms.indptr, atom), peek(atoms.indptr, atom + 1)
        while t + 4 <= last:
            prefetch(values, t + _AHEAD)
            prefetch(indices, t + _AHEAD)
            a += splat(out, peek(values, t)) * load(field, peek(indices, t) * lanes)
            b += splat(out, peek(values, t + 1)) * load(field, peek(indices, t + 1) * lanes)
            c += splat(out, peek(values, t + 2)) * load(field, peek(indices, t + 2) * lanes)
            d += splat(out, peek(values, t + 3)) * load(field, peek(indices, t + 3) * lanes)
            t += 4
        for rest in range(t, last):
            a += splat(out, peek(values, rest)) * load(field, peek(indices, rest) * lanes)
        store(products, place * lanes, a + b + c + d)
    for band in range(0, len(targets), 256):
        for lane in range(len(slots)):
            row_at = slots[lane] * out.shape[1]
            for place in range(band, min(band + 256, len(targets))):
                poke(out, row_at + place, peek(products, place * lanes + lane))
