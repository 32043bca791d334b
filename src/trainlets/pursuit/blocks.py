"""The coder's work on each block of signals: normalise, pursue, and scale the codes back."""

from typing import NamedTuple

import numpy as np
import scipy.sparse

from trainlets.dictionary.norms import reciprocal, unit_rows
from trainlets.kernels.cpu.compress import compress_codes
from trainlets.kernels.cpu.omp.small import energy_goal
from trainlets.kernels.layouts import Array, Codes, Rows
from trainlets.pursuit.goal import Goal, Scales
from trainlets.pursuit.methods import pursue
from trainlets.pursuit.problem import make_problem
from trainlets.pursuit.request import Request
from trainlets.pursuit.small import SmallCoder
from trainlets.runtime.threads import parallel_for
from trainlets.runtime.types import LazyArray
from trainlets.runtime.validation import split_mask

# The most values of the signals that a thread takes at a time for the small kernel.
_SMALL_BLOCK = 2**20


class Approximation(NamedTuple):
    """On the device: dense codes for the unit atoms, the rows they give, and the signals' norms."""

    codes: Array
    rows: Array
    norms: Array


def encode_blocks(
    request: Request,
    signals: LazyArray,
    features: np.ndarray | None,
    masks: np.ndarray | None,
    small: SmallCoder | None,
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
        own_masks = None if own_masks is None else device.upload(own_masks)
        # A lazy source may bring masks of its own to some blocks.
        suited = small if request.use_gram == (own_masks is None) else None
        if suited and (coded := suited.code(rows, own_masks, block)) is not None:
            blocks[start] = [coded]
            return
        if own_masks is not None:
            rows = np.where(device.download(own_masks), rows, 0)
        rows = device.upload(rows.astype(dictionary.dtype, copy=False))
        found, norms = _pursue_block(request, block, rows, own_masks, dictionary.norms)
        blocks[start] = [
            _compress(Codes(*map(device.download, codes)), norms, shrink, request.dtype)
            for codes in found
        ]

    if request.use_gram:
        # Built here, by all threads together.
        _ = dictionary.gram
    total = signals.shape[0]
    if small:
        most = max(32, _SMALL_BLOCK // dictionary.shape[1])
        parallel_for(encode, total, min(max(total // 8, 128), 4096, most), small.threads)
    else:
        device.for_blocks(encode, total, max(dictionary.shape), request.counts[-1])
    return [
        _stack([blocks[start][level] for start in sorted(blocks)], len(shrink), request.dtype)
        for level in range(len(request.counts))
    ]


def approximate_block(request: Request, rows: Array, masks: Array | None) -> Approximation:
    dictionary, device = request.dictionary, request.dictionary.device
    (found,), norms = _pursue_block(
        request, slice(None), rows, masks, device.xp.sign(dictionary.norms)
    )
    scales = device.upload(norms.astype(dictionary.dtype))
    codes = device.densify(found, dictionary.shape[0])
    codes *= scales[:, None]
    return Approximation(codes, dictionary.synthesize(codes), scales)


def _pursue_block(
    request: Request, block: slice, rows: Array, masks: Array | None, atom_norms: Array
) -> tuple[list[Codes], np.ndarray]:
    """The codes of the rows at unit norm, and the norms that they had.

    A penalty is on the coefficients of atoms with `atom_norms`.
    """
    dictionary = request.dictionary
    unit, norms = unit_rows(dictionary.device, rows, "signals")
    problem = make_problem(dictionary, unit, request.use_gram, masks, request.ridge)
    min_energies = np.full(len(rows), -1.0)
    if request.max_errors is not None:
        min_energies = energy_goal(request.max_errors[block], norms, np.finfo(request.dtype).eps)
    min_scores = (request.min_scores[block] / np.where(norms > 0, norms, 1)) ** 2
    goal = Goal(request.counts, min_energies, min_scores, Scales(norms, atom_norms, request.ridge))
    return pursue(request.pursuit, dictionary, problem, goal), norms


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
    ends = [
        block.indptr[1:] + np.int64(start) for block, start in zip(blocks, starts, strict=False)
    ]
    indptr = np.concatenate([[0], *ends], dtype=np.int32 if starts[-1] < 2**31 else np.int64)
    indices = np.concatenate([indptr[:0], *(block.indices for block in blocks)])
    values = np.concatenate([np.empty(0, dtype), *(block.values for block in blocks)])
    return scipy.sparse.csr_array((values, indices, indptr), (len(indptr) - 1, n_atoms))
