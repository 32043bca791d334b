"""Sums of dense rows with sparse weights, and the separable transforms built from them."""

import numpy as np

from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.simd import lanes_of, load, peek, poke, splat, store
from trainlets.kernels.layouts import Array, Rows, Separable


@helper
def add_rows(
    out: Array,
    out_at: int,
    keep: float,
    table: Array,
    table_at: int,
    stride: int,
    width: int,
    indices: Array,
    weights: Array,
    first: int,
    last: int,
) -> None:
    """out ← keep·out + Σ weights[t]·table[indices[t]] for first ≤ t < last, on `width` columns."""
    lanes = lanes_of(out)
    kept = splat(out, keep)
    column = 0
    while column + 4 * lanes <= width:
        at = out_at + column
        a = b = c = d = splat(out, 0)
        if keep != 0:
            a, b = kept * load(out, at), kept * load(out, at + lanes)
            c, d = kept * load(out, at + 2 * lanes), kept * load(out, at + 3 * lanes)
        for t in range(first, last):
            weight = splat(out, peek(weights, t))
            row = table_at + column + peek(indices, t) * stride
            a += weight * load(table, row)
            b += weight * load(table, row + lanes)
            c += weight * load(table, row + 2 * lanes)
            d += weight * load(table, row + 3 * lanes)
        store(out, at, a)
        store(out, at + lanes, b)
        store(out, at + 2 * lanes, c)
        store(out, at + 3 * lanes, d)
        column += 4 * lanes
    while column < width:
        # With nothing to keep, the last vector may overlap the one before.
        if keep == 0 and width >= lanes:
            column = min(column, width - lanes)
        at = out_at + column
        if column + lanes <= width:
            a = kept * load(out, at) if keep != 0 else splat(out, 0)
            for t in range(first, last):
                row = table_at + column + peek(indices, t) * stride
                a += splat(out, peek(weights, t)) * load(table, row)
            store(out, at, a)
            column += lanes
        else:
            total = keep * peek(out, at) if keep != 0 else 0.0
            for t in range(first, last):
                total += peek(weights, t) * peek(
                    table, table_at + column + peek(indices, t) * stride
                )
            poke(out, at, total)
            column += 1


@helper
def add_sparse_row(out: Array, out_at: int, step: int, rows: Rows, row: int, weight: float) -> None:
    """Add a multiple of one sparse row to the elements out_at, out_at + step… of `out`."""
    for t in range(peek(rows.indptr, row), peek(rows.indptr, row + 1)):
        at = out_at + peek(rows.indices, t) * step
        poke(out, at, peek(out, at) + weight * peek(rows.values, t))


@helper
def dot_sparse_row(dense: Array, dense_at: int, step: int, rows: Rows, row: int) -> float:
    """The inner product of one sparse row with the elements dense_at, dense_at + step…"""
    a = b = c = d = dense.dtype.type(0)
    t, last = peek(rows.indptr, row), peek(rows.indptr, row + 1)
    # Four scalar sums beat the gather instructions that the compiler would choose.
    while t + 4 <= last:
        a += peek(rows.values, t) * peek(dense, dense_at + step * peek(rows.indices, t))
        b += peek(rows.values, t + 1) * peek(dense, dense_at + step * peek(rows.indices, t + 1))
        c += peek(rows.values, t + 2) * peek(dense, dense_at + step * peek(rows.indices, t + 2))
        d += peek(rows.values, t + 3) * peek(dense, dense_at + step * peek(rows.indices, t + 3))
        t += 4
    for rest in range(t, last):
        a += peek(rows.values, rest) * peek(dense, dense_at + step * peek(rows.indices, rest))
    return a + b + c + d


@helper
def multiply_columns(
    out: Array, matrix: Rows, table: Array, table_at: int, stride: int, start: int, stop: int
) -> None:
    """Columns start…stop of out ← matrix·table, where both have rows of `stride` elements."""
    for row in range(len(matrix.indptr) - 1):
        first, last = peek(matrix.indptr, row), peek(matrix.indptr, row + 1)
        add_rows(
            out, row * stride + start, 0.0, table, table_at + start, stride, stop - start,
            matrix.indices, matrix.values, first, last,
        )  # fmt: skip


@helper
def transpose(out: Array, out_at: int, table: Array, height: int, width: int) -> None:
    for band in range(0, height, 32):
        for column in range(width):
            for row in range(band, min(band + 32, height)):
                poke(out, out_at + column * height + row, peek(table, row * width + column))


@helper
def transform(
    out: Array, out_at: int, operator: Separable, table: Array, table_at: int, scratch: Array
) -> None:
    """Apply `operator` to one matrix, in place if need be, by way of the two rows of `scratch`."""
    height, width = len(operator.left.indptr) - 1, len(operator.right.indptr) - 1
    zero = np.int64(0)
    multiply_columns(
        scratch[0], operator.left, table, table_at, operator.width, zero, operator.width
    )
    transpose(scratch[1], zero, scratch[0], height, operator.width)
    multiply_columns(scratch[0], operator.right, scratch[1], zero, height, zero, height)
    transpose(out, out_at, scratch[0], width, height)


@kernel
def transform_rows(out: Array, operator: Separable, rows: Array, scratch: Array) -> None:
    for row in range(len(rows)):
        transform(out, row * out.shape[1], operator, rows, row * rows.shape[1], scratch)


@kernel
def combine_rows(out: Array, atoms: Rows, weights: Array) -> None:
    """out ← weights·atoms, for dense weights that are mostly zero."""
    for row in range(len(out)):
        out[row] = 0
        for atom in range(weights.shape[1]):
            if weights[row, atom] != 0:
                add_sparse_row(out, row * out.shape[1], 1, atoms, atom, weights[row, atom])
