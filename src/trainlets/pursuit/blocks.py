"""Coding users' signals a block at a time, so that memory is bounded however many come."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse

from trainlets.dictionary.resident import Resident, reciprocal, unit_rows
from trainlets.kernels.cpu.compress import compress_codes
from trainlets.kernels.layouts import Codes, Rows
from trainlets.pursuit.methods import Goal, Pursuit, pose, pursue
from trainlets.runtime.validation import split_mask


@dataclass(frozen=True)
class Request:
    """Checked arguments of `sparse_encode`."""

    signals: Any
    dictionary: Resident
    pursuit: Pursuit
    # Ascending and distinct.
    counts: list[int]
    # Of the codes.
    dtype: np.dtype
    # A mask for all signals, to which `dictionary` is already restricted; or a row for each.
    features: np.ndarray | None
    masks: np.ndarray | None
    use_gram: bool
    ridge: float
    max_errors: np.ndarray | None
    min_scores: np.ndarray


def encode_blocks(request: Request) -> list[scipy.sparse.csr_array]:
    """The codes at each of the counts."""
    dictionary, blocks = request.dictionary, {}
    shrink = reciprocal(np, dictionary.device.download(dictionary.norms).astype(np.float64))

    def encode(start: int, stop: int) -> None:
        blocks[start] = _encode_block(request, slice(start, stop), shrink)

    n_signals, count = request.signals.shape[0], request.counts[-1]
    if request.use_gram:
        # Built here, by all threads together.
        _ = dictionary.gram
    dictionary.device.for_blocks(encode, n_signals, max(dictionary.shape), count)
    return [
        _stack([blocks[start][level] for start in sorted(blocks)], len(shrink), request.dtype)
        for level in range(len(request.counts))
    ]


def _encode_block(request: Request, block: slice, shrink: np.ndarray) -> list[Rows]:
    dictionary, masks, device = request.dictionary, request.masks, request.dictionary.device
    rows = np.asanyarray(request.signals[block]).reshape(block.stop - block.start, -1)
    if request.features is not None:
        rows = rows[:, request.features]
    rows, own_masks = split_mask(rows, None if masks is None else masks[block])
    if own_masks is not None:
        rows, own_masks = np.where(own_masks, rows, 0), device.upload(own_masks)
    unit, norms = unit_rows(rows, dictionary.dtype, "signals")
    problem = pose(dictionary, device.upload(unit), request.use_gram, own_masks, request.ridge)
    min_energies, min_scores = np.full(len(rows), -1.0), request.min_scores[block]
    if request.max_errors is not None:
        min_energies = _energy_goal(request.max_errors[block], norms, request.dtype)
    goal = Goal(request.counts, min_energies, (min_scores / np.where(norms > 0, norms, 1)) ** 2)
    return [
        _compress(Codes(*map(device.download, codes)), norms, shrink, request.dtype)
        for codes in pursue(request.pursuit, dictionary, problem, goal)
    ]


def _energy_goal(max_errors: np.ndarray, norms: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """Aim just inside the bound, so that it still holds once the coefficients are rounded."""
    share = np.minimum(max_errors * reciprocal(np, norms), 1)
    inside = np.maximum(share - 2 * np.finfo(dtype).eps, share / 2) ** 2 - 1e-14
    return np.where(norms <= max_errors, 1.0, inside)


def _compress(codes: Codes, norms: np.ndarray, shrink: np.ndarray, dtype: np.dtype) -> Rows:
    codes = Codes(np.ascontiguousarray(codes.indices, np.int32), np.ascontiguousarray(codes.values))
    size = np.count_nonzero(codes.values)
    rows = Rows(np.empty(len(norms) + 1, np.int64), np.empty(size, np.int32), np.empty(size, dtype))
    compress_codes(rows, codes, norms, shrink)
    return rows


def _stack(blocks: list[Rows], n_atoms: int, dtype: np.dtype) -> scipy.sparse.csr_array:
    starts = [0]
    for block in blocks:
        starts.append(starts[-1] + len(block.values))
    ends = [block.indptr[1:] + start for block, start in zip(blocks, starts, strict=False)]
    indptr = np.concatenate([[0], *ends], dtype=np.int32 if starts[-1] < 2**31 else np.int64)
    indices = np.concatenate([indptr[:0], *(block.indices for block in blocks)])
    values = np.concatenate([np.empty(0, dtype), *(block.values for block in blocks)])
    return scipy.sparse.csr_array((values, indices, indptr), (len(indptr) - 1, n_atoms))
