"""Coding examples apart from their means, a block at a time."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse

from trainlets.dictionary.base import Dictionary, Matrix
from trainlets.learning.training_data import Examples, Signals
from trainlets.pursuit.coder import Coder
from trainlets.runtime.validation import as_csr, check_rows

# Large, because a mask that a block shares restricts the dictionary anew for each.
_BLOCK_ELEMENTS = 2**24


def encode_centred(examples: Examples, coder: Coder) -> scipy.sparse.csr_array:
    """Codes with one more column for each channel: its mean."""
    blocks = [
        [codes, scipy.sparse.csr_array(signals.means.reshape(len(signals.rows), -1))]
        for signals, codes in _coded_blocks(examples, coder)
    ]
    return scipy.sparse.block_array(blocks, format="csr")


def decode_centred(codes: Matrix, dictionary: Dictionary, n_jobs: int | None) -> np.ndarray:
    """Flat rows again, from what `encode_centred` gave."""
    n_atoms, channels = dictionary.shape[0], dictionary.channels
    check_rows(np.shape(codes), "codes", n_atoms + channels.count)
    matrix = as_csr(codes, "codes")
    signals = dictionary.synthesize(matrix[:, :n_atoms], n_jobs)
    by_channel = channels.view(signals)
    by_channel += matrix[:, n_atoms:].toarray()[:, None, :, None]
    return by_channel.reshape(signals.shape)


def pursuit_rmse(examples: Examples, coder: Coder) -> float:
    """The error per observed value that pursuit leaves. NaN if none is observed."""
    energy, seen = 0.0, 0
    for signals, codes in _coded_blocks(examples, coder):
        residuals = coder.inverse_transform(codes).reshape(signals.rows.shape)
        residuals -= signals.rows
        if signals.masks is not None:
            residuals *= signals.masks
        seen += residuals.size if signals.masks is None else int(signals.masks.sum())
        energy += float(np.einsum("ij,ij->", residuals, residuals, dtype=np.float64))
    return (energy / seen) ** 0.5 if seen else np.nan


def _coded_blocks(
    examples: Examples, coder: Coder
) -> Iterator[tuple[Signals, scipy.sparse.csr_array]]:
    for indices in examples.blocks(_BLOCK_ELEMENTS):
        signals = examples.read(indices)
        mask = signals.masks
        if mask is not None and (mask == mask[0]).all():
            mask = mask[:1]
        yield signals, coder.transform(signals.rows, mask=mask)
