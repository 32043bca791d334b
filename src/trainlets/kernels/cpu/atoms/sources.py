"""Where a pursuit gets the atoms' inner products: a stored Gram matrix, or the atoms themselves.

Each source answers the same two questions, so there is one OMP and one Subspace Pursuit. The
choice is made by type when a kernel is compiled.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from trainlets.kernels.cpu.atoms.gram import fill_fields, gram_block
from trainlets.kernels.cpu.atoms.rows import add_rows, add_sparse_row, dot_sparse_row, transform
from trainlets.kernels.cpu.compiler import UNCOUNTED_OPTIONS
from trainlets.kernels.cpu.vectors.simd import aligned_zeros, count_lanes, lanes_of, peek, poke
from trainlets.kernels.cpu.vectors.tiles import (
    GROUP,
    column_offset,
    subtract_product,
    subtract_rows,
)
from trainlets.kernels.layouts import Array, Rows, Separable


class StoredGram(NamedTuple):
    gram: Array

    def scratch(self, n_rows: int) -> Array:
        return np.empty((1, 0), self.gram.dtype)


class DenseAtoms(NamedTuple):
    atoms: Array
    # The transpose, in tiles.
    features: Array

    def scratch(self, n_rows: int) -> Array:
        return aligned_zeros((n_rows + GROUP, self.atoms.shape[1]), self.atoms.dtype)


class VisibleAtoms(NamedTuple):
    """The `size[0]` features that one signal's mask shows, in tiles. It gives a row at a time."""

    features: Array
    size: Array

    @classmethod
    def like(cls, features: Array) -> "VisibleAtoms":
        return cls(aligned_zeros(features.shape, features.dtype), np.zeros(1, np.int64))

    def scratch(self, n_rows: int) -> Array:
        return np.empty((1, self.features.shape[1]), self.features.dtype)


class SparseAtoms(NamedTuple):
    atoms: Rows
    basis_gram: Separable
    every_atom: Array

    @classmethod
    def of(cls, atoms: Rows, basis_gram: Separable) -> "SparseAtoms":
        return cls(atoms, basis_gram, np.arange(len(atoms.indptr) - 1, dtype=np.int32))

    def scratch(self, n_rows: int) -> Array:
        dtype = self.atoms.values.dtype
        length = max(self.basis_gram.height * self.basis_gram.width, len(self.atoms.indptr))
        return aligned_zeros((3, length * count_lanes(dtype)), dtype)


def fetch_rows(
    source: Any, mask: Array, scratch: Array, chosen: Array, out: Array, slots: Array
) -> None:
    """out[slots] ← the Gram matrix's rows `chosen`. An empty `mask` observes everything."""


def gram_product(
    source: Any, mask: Array, scratch: Array, support: Array, x: Array, targets: Array, out: Array
) -> None:
    """out ← gram[targets][:, support]·x."""


def _for(question: Callable[..., None], kind: type) -> Callable[[Any], Any]:
    def register(answer: Any) -> Any:
        def choose(*args: Any) -> Any:
            return answer if args[0].instance_class is kind else None

        overload(
            question,
            jit_options=UNCOUNTED_OPTIONS | {"forceinline": kind is StoredGram},
            strict=False,
        )(choose)
        return answer

    return register


@_for(fetch_rows, StoredGram)
def _stored_rows(
    source: StoredGram, mask: Array, scratch: Array, chosen: Array, out: Array, slots: Array
) -> None:
    n_atoms = len(source.gram)
    for i in range(len(chosen)):
        row_at, out_at = chosen[i] * n_atoms, slots[i] * out.shape[1]
        for atom in range(n_atoms):
            poke(out, out_at + atom, peek(source.gram, row_at + atom))


@_for(fetch_rows, DenseAtoms)
def _dense_rows(
    source: DenseAtoms, mask: Array, scratch: Array, chosen: Array, out: Array, slots: Array
) -> None:
    n_features = source.atoms.shape[1]
    step = GROUP if len(chosen) > 1 else 1
    for i in range(len(chosen)):
        out[slots[i]] = 0
        at, atom_at = i // GROUP * n_features * GROUP + i % GROUP, chosen[i] * n_features
        for feature in range(n_features):
            hidden = len(mask) > 0 and not mask[feature]
            poke(
                scratch,
                at + feature * step,
                0 if hidden else -peek(source.atoms, atom_at + feature),
            )
    if len(chosen) > 1:
        subtract_product(out, slots, source.features, scratch, n_features)
    elif len(chosen) == 1:
        subtract_rows(out[slots[0]], source.features, scratch[0], np.int64(0), n_features)


@_for(fetch_rows, VisibleAtoms)
def _visible_row(
    source: VisibleAtoms, mask: Array, scratch: Array, chosen: Array, out: Array, slots: Array
) -> None:
    features, size = source.features, source.size[0]
    at = column_offset(features, np.int64(chosen[0]))
    for t in range(size):
        poke(scratch, t, -peek(features, at + t * features.shape[2]))
    out[slots[0]] = 0
    subtract_rows(out[slots[0]], features, scratch[0], np.int64(0), size)


@_for(fetch_rows, SparseAtoms)
def _sparse_rows(
    source: SparseAtoms, mask: Array, scratch: Array, chosen: Array, out: Array, slots: Array
) -> None:
    lanes, (atoms, basis_gram, every_atom) = lanes_of(out), source
    for start in range(0, len(chosen), lanes):
        block = slice(start, start + lanes)
        gram_block(out, slots[block], chosen[block], every_atom, atoms, basis_gram, scratch)


@_for(gram_product, StoredGram)
def _stored_product(
    source: StoredGram,
    mask: Array,
    scratch: Array,
    support: Array,
    x: Array,
    targets: Array,
    out: Array,
) -> None:
    n_atoms, zero = len(source.gram), np.int64(0)
    if len(targets) == n_atoms:
        for first in range(0, len(support), 8):
            last, keep = min(first + 8, len(support)), np.float64(first > 0)
            add_rows(out, zero, keep, source.gram, zero, n_atoms, n_atoms, support, x, first, last)
        return
    out[: len(targets)] = 0
    for s in range(len(support)):
        row_at = support[s] * n_atoms
        for i in range(len(targets)):
            poke(out, i, peek(out, i) + x[s] * peek(source.gram, row_at + peek(targets, i)))


@_for(gram_product, DenseAtoms)
def _dense_product(
    source: DenseAtoms,
    mask: Array,
    scratch: Array,
    support: Array,
    x: Array,
    targets: Array,
    out: Array,
) -> None:
    length, zero, signal = source.atoms.shape[1], np.int64(0), scratch[0]
    for first in range(0, len(support), 8):
        last, keep = min(first + 8, len(support)), np.float64(first > 0)
        add_rows(signal, zero, keep, source.atoms, zero, length, length, support, x, first, last)
    for feature in range(len(mask)):
        signal[feature] *= mask[feature]
    for i in range(len(targets)):
        total, atom_at = out.dtype.type(0), targets[i] * length
        for feature in range(length):
            total += peek(source.atoms, atom_at + feature) * peek(signal, feature)
        out[i] = total


@_for(gram_product, SparseAtoms)
def _sparse_product(
    source: SparseAtoms,
    mask: Array,
    scratch: Array,
    support: Array,
    x: Array,
    targets: Array,
    out: Array,
) -> None:
    field, zero = scratch[2], np.int64(0)
    scale = x[0] if len(support) == 1 else x.dtype.type(1)
    if len(support) == 1:
        # One atom is still sparse, which saves half of the transform.
        fill_fields(field, scratch[0], np.int64(1), support, source.atoms, source.basis_gram)
    else:
        field[: source.basis_gram.height * source.basis_gram.width] = 0
        for s in range(len(support)):
            add_sparse_row(field, 0, 1, source.atoms, support[s], x[s])
        transform(field, zero, source.basis_gram, field, zero, scratch)
    for i in range(len(targets)):
        out[i] = scale * dot_sparse_row(field, 0, 1, source.atoms, targets[i])
