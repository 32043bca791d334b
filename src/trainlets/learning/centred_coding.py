"""Coding examples apart from their means, a block at a time."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

from trainlets.learning.training_data import Examples, Signals
from trainlets.pursuit.coder import Coder

# Large, because a mask that a block shares restricts the dictionary anew for each.
_BLOCK_ELEMENTS = 2**24


def encode_centred(examples: Examples, coder: Coder) -> scipy.sparse.csr_array:
    """Codes with one more column, for the mean."""
    blocks = [
        [codes, scipy.sparse.csr_array(signals.means[:, None])]
        for signals, codes in _coded_blocks(examples, coder)
    ]
    return scipy.sparse.block_array(blocks, format="csr")


def pursuit_rmse(examples: Examples, coder: Coder) -> float:
    """The error per observed value that pursuit leaves."""
    energy, seen = 0.0, 0
    for signals, codes in _coded_blocks(examples, coder):
        residuals = coder.inverse_transform(codes).reshape(signals.rows.shape)
        residuals -= signals.rows
        if signals.masks is not None:
            residuals *= signals.masks
        seen += residuals.size if signals.masks is None else int(signals.masks.sum())
        energy += float(np.einsum("ij,ij->", residuals, residuals, dtype=np.float64))
    return (energy / max(seen, 1)) ** 0.5


def _coded_blocks(
    examples: Examples, coder: Coder
) -> Iterator[tuple[Signals, scipy.sparse.csr_array]]:
    for indices in examples.blocks(_BLOCK_ELEMENTS):
        signals = examples.read(indices)
        mask = signals.masks
        if mask is not None and (mask == mask[0]).all():
            mask = mask[:1]
        yield signals, coder.transform(signals.rows, mask=mask)
