"""The coder's work on each block of signals: normalise, pursue, and scale the codes back."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import scipy.sparse

from trainlets.dictionary.norms import reciprocal, unit_rows
from trainlets.dictionary.resident import Resident
from trainlets.kernels.cpu.compress import compress_codes
from trainlets.kernels.layouts import Array, Codes, Rows
from trainlets.pursuit.methods import Goal, Pursuit, pursue
from trainlets.pursuit.problem import make_problem
from trainlets.runtime.types import LazyArray
from trainlets.runtime.validation import split_mask


@dataclass
class Request:
    """A coder's options, checked against the signals of one call."""

    dictionary: Resident
    pursuit: Pursuit
    # Ascending and distinct.
    counts: list[int]
    # Of the codes.
    dtype: np.dtype
    ridge: float
    # One for each signal.
    max_errors: np.ndarray | None
    min_scores: np.ndarray
    use_gram: bool = False


class Approximation(NamedTuple):
    """On the device: dense codes for the unit atoms, the rows they give, and the signals' norms."""

    codes: Array
    rows: Array
    norms: Array


def encode_blocks(
    request: Request, signals: LazyArray, features: np.ndarray | None, masks: np.ndarray | None
) -> list[scipy.sparse.csr_array]:
    """The codes at each of the counts, in bounded memory however many signals come.

    `features` is a mask for all signals, to which the dictionary is already restricted.
    """
    dictionary, device, blocks = request.dictionary, request.dictionary.device, {}
    shrink = reciprocal(np, device.download(dictionary.norms).astype(np.float64))

    def encode(start: int, stop: int) -> None:
        block = slice(start, stop)
        rows = np.asanyarray(signals[block]).reshape(stop - start, -1)
        if features is not None:
            rows = rows.compress(features, axis=1)
        rows, own_masks = split_mask(rows, None if masks is None else masks[block])
        if own_masks is not None:
            rows, own_masks = np.where(own_masks, rows, 0), device.upload(own_masks)
        rows = device.upload(rows.astype(dictionary.dtype, copy=False))
        found, norms = _pursue_block(request, block, rows, own_masks)
        blocks[start] = [
            _compress(Codes(*map(device.download, codes)), norms, shrink, request.dtype)
            for codes in found
        ]

    if request.use_gram:
        # Built here, by all threads together.
        _ = dictionary.gram
    device.for_blocks(encode, signals.shape[0], max(dictionary.shape), request.counts[-1])
    return [
        _stack([blocks[start][level] for start in sorted(blocks)], len(shrink), request.dtype)
        for level in range(len(request.counts))
    ]


def approximate_block(request: Request, rows: Array, masks: Array | None) -> Approximation:
    dictionary, device = request.dictionary, request.dictionary.device
    (found,), norms = _pursue_block(request, slice(None), rows, masks)
    scales = device.upload(norms.astype(dictionary.dtype))
    codes = device.densify(found, dictionary.shape[0])
    codes *= scales[:, None]
    return Approximation(codes, dictionary.synthesize(codes), scales)


def _pursue_block(
    request: Request, block: slice, rows: Array, masks: Array | None
) -> tuple[list[Codes], np.ndarray]:
    """The codes of the rows at unit norm, and the norms that they had."""
    dictionary = request.dictionary
    unit, norms = unit_rows(dictionary.device, rows, "signals")
    problem = make_problem(dictionary, unit, request.use_gram, masks, request.ridge)
    min_energies = np.full(len(rows), -1.0)
    if request.max_errors is not None:
        min_energies = _energy_goal(request.max_errors[block], norms, request.dtype)
    min_scores = (request.min_scores[block] / np.where(norms > 0, norms, 1)) ** 2
    goal = Goal(request.counts, min_energies, min_scores)
    return pursue(request.pursuit, dictionary, problem, goal), norms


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
