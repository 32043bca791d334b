"""Coding examples apart from their means, a block at a time."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import scipy.sparse

from trainlets.dictionary.sparse import SparseDictionary
from trainlets.learning.examples import Examples, Signals
from trainlets.pursuit.encode import sparse_encode

# Large, because every block builds the Gram matrix anew.
_BLOCK_ELEMENTS = 2**24


def encode_centred(
    examples: Examples, dictionary: SparseDictionary, **options: Any
) -> scipy.sparse.csr_array:
    """Codes with one more column, for the mean."""
    blocks = [
        [codes, scipy.sparse.csr_array(signals.means[:, None])]
        for signals, codes in _coded_blocks(examples, dictionary, options)
    ]
    return scipy.sparse.block_array(blocks, format="csr")


def pursuit_rmse(examples: Examples, dictionary: SparseDictionary, **options: Any) -> float:
    """The error per observed value that pursuit leaves."""
    energy, seen = 0.0, 0
    for signals, codes in _coded_blocks(examples, dictionary, options):
        residuals = dictionary.synthesize(codes, options.get("n_jobs"))
        residuals -= signals.rows
        if signals.masks is not None:
            residuals *= signals.masks
        seen += residuals.size if signals.masks is None else int(signals.masks.sum())
        energy += float(np.einsum("ij,ij->", residuals, residuals, dtype=np.float64))
    return (energy / max(seen, 1)) ** 0.5


def _coded_blocks(
    examples: Examples, dictionary: SparseDictionary, options: dict[str, Any]
) -> Iterator[tuple[Signals, scipy.sparse.csr_array]]:
    for indices in examples.blocks(_BLOCK_ELEMENTS):
        signals = examples.read(indices)
        mask = signals.masks
        if mask is not None and (mask == mask[0]).all():
            mask = mask[:1]
        yield signals, sparse_encode(signals.rows, dictionary, mask=mask, **options)
