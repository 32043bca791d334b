"""Predicting the missing pixels of windows from their known ones, by damped matching pursuit."""

from typing import NamedTuple

import numpy as np

from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.kernels.cpu.vectors.simd import aligned_zeros, lanes_of, load, peek, store, times
from trainlets.kernels.cpu.vectors.tiles import (
    column_offset,
    subtract_rows,
    subtract_tile,
    tiled_zeros,
)
from trainlets.kernels.layouts import Array

# The most known pixels that a window consults. Its cost grows as their square.
MOST_PIXELS = 48
MOST_STEPS = 30
# The share of its best coefficient that a step takes, so that rival atoms get a part too.
DAMPING = 0.35
# An atom must explain this many times the residual's mean square.
LEAST_SCORE = 3.0
# Keeps an atom that the known pixels barely see from getting a huge coefficient.
RIDGE = 1e-3
# A score's lowest bits make way for its atom's index, so that one integer maximum finds both.
MOST_ATOMS = 1024


class WindowModel(NamedTuple):
    """What all windows share, in float32. Atoms are padded with zeros to fill their last tile."""

    atoms: Array  # (atoms, pixels)
    atoms_by_pixel: Array  # (pixels, atoms), tiled
    priors: Array  # (atoms,): factors of their scores
    covariance: Array  # (pixels, pixels), tiled: of what the atoms leave
    relevance: Array  # (pixels, pixels): of each known pixel, to a wanted one
    taper: Array  # (height, width)


class Workspace(NamedTuple):
    """One thread's arrays. L is the Cholesky factor of the consulted pixels' covariance."""

    consulted: Array
    wanted: Array
    relevance: Array
    spare: Array
    covariance: Array  # L⁻¹ times the consulted rows of the model's
    atoms: Array  # likewise
    residuals: Array  # L⁻¹ times each channel's consulted values, less the atoms so far
    explained: Array  # the variance of each pixel that the consulted ones account for
    energies: Array  # of the columns of `atoms`
    gains: Array
    correlations: Array
    column: Array  # of `atoms`, for the chosen one
    chosen: Array  # the distinct atoms so far
    overlaps: Array  # of each one's column with all
    scores: Array
    score_bits: Array
    fills: Array


def make_workspace(model: WindowModel, channels: int) -> Workspace:
    n_atoms, n_pixels = model.atoms.shape
    padded = model.covariance.size // n_pixels

    def zeros(*shape: int) -> np.ndarray:
        return aligned_zeros(shape, np.float32)

    scores = zeros(n_atoms)
    return Workspace(
        consulted=np.zeros(n_pixels + 1, np.int32),
        wanted=np.zeros(n_pixels + 1, np.int32),
        relevance=zeros(n_pixels),
        spare=zeros(n_pixels),
        covariance=tiled_zeros(MOST_PIXELS, n_pixels, np.float32),
        atoms=tiled_zeros(MOST_PIXELS, n_atoms, np.float32),
        residuals=zeros(channels, MOST_PIXELS),
        explained=zeros(padded),
        energies=zeros(n_atoms),
        gains=zeros(n_atoms),
        correlations=zeros(channels, n_atoms),
        column=zeros(MOST_PIXELS),
        chosen=np.zeros(MOST_STEPS, np.intp),
        overlaps=zeros(MOST_STEPS, n_atoms),
        scores=scores,
        score_bits=scores.view(np.int32),
        fills=zeros(channels, padded),
    )


@kernel
def predict_windows(
    totals: Array,
    weights: Array,
    planes: Array,
    known: Array,
    wanted: Array,
    top: int,
    stride: int,
    model: WindowModel,
    work: Workspace,
) -> None:
    """Add weighted predictions of the `wanted` pixels, from a row of windows `stride` apart."""
    height, width = model.taper.shape
    for left in range(0, known.shape[1] - width + 1, stride):
        # Pixels on a window's rim are better left to other windows.
        needed = False
        for i in range(height // 6, height - height // 6):
            for j in range(width // 6, width - width // 6):
                needed |= wanted[top + i, left + j]
        if not needed:
            continue
        count = n_wanted = 0
        for i in range(height):
            for j in range(width):
                work.consulted[count] = work.wanted[n_wanted] = i * width + j
                count += known[top + i, left + j]
                n_wanted += wanted[top + i, left + j]
        if count == 0:
            continue
        if count > MOST_PIXELS:
            count = _keep_relevant(work, model, count, n_wanted)

        for c in range(len(planes)):
            values, total = work.residuals[c], 0.0
            for t in range(count):
                i, j = divmod(work.consulted[t], width)
                values[t] = planes[c, top + i, left + j]
                total += values[t]
            mean = np.float32(total / count)
            for t in range(count):
                values[t] -= mean
            _set(work.fills[c], mean)
        _whiten(work, model, count)
        _pursue(work, model, count)
        for c in range(len(planes)):
            _add_rows(work.fills[c], work.covariance, work.residuals[c], work.spare, count)

        # Windows that see little of a hole's rim have little to say.
        trust = (count / MOST_PIXELS) ** 4
        for t in range(n_wanted):
            pixel = work.wanted[t]
            i, j = divmod(pixel, width)
            share = trust * model.taper[i, j]
            weights[top + i, left + j] += share
            for c in range(len(planes)):
                totals[c, top + i, left + j] += share * work.fills[c, pixel]


@helper
def _keep_relevant(work: Workspace, model: WindowModel, count: int, n_wanted: int) -> int:
    """Consult only the known pixels that matter most to the wanted ones."""
    sums, relevance = work.spare, work.relevance
    _set(sums, np.float32(0))
    for t in range(n_wanted):
        row = model.relevance[work.wanted[t]]
        for pixel in range(len(sums)):
            sums[pixel] += row[pixel]
    _set(relevance, np.float32(0))
    for t in range(count):
        relevance[work.consulted[t]] = sums[work.consulted[t]]
    return select_largest(work.consulted, work.spare, relevance, np.intp(MOST_PIXELS), 0.1)


@helper
def _whiten(work: Workspace, model: WindowModel, count: int) -> None:
    """Apply L⁻¹ a row at a time. L's own entries turn up among the covariance's columns."""
    row = work.spare
    _set(work.explained, np.float32(0))
    _set(work.energies, np.float32(0))
    for i in range(count):
        pixel = np.intp(work.consulted[i])
        for t in range(i):
            row[t] = _entry(work.covariance, t, pixel)
        pivot = _entry(model.covariance, pixel, pixel) - work.explained[pixel]
        scale = np.float32(1) / np.sqrt(pivot)
        _solve_row(work.covariance, work.explained, model.covariance, pixel, row, i, scale)
        _solve_row(work.atoms, work.energies, model.atoms_by_pixel, pixel, row, i, scale)
        for c in range(len(work.residuals)):
            values = work.residuals[c]
            value = values[i]
            for t in range(i):
                value -= row[t] * values[t]
            values[i] = value * scale


@helper
def _solve_row(
    table: Array, squares: Array, source: Array, pixel: int, row: Array, i: int, scale: float
) -> None:
    """table[i] ← scale·(source[pixel] − Σ row[t]·table[t]), whose squares are added up."""
    lanes = lanes_of(table)
    for tile in range(len(table)):
        start = (tile * source.shape[1] + pixel) * 4 * lanes
        vectors = subtract_tile(source, start, table, tile, row, np.intp(0), i)
        for part in range(4):
            vector, column = times(vectors[part], scale), (4 * tile + part) * lanes
            store(table, ((tile * table.shape[1] + i) * 4 + part) * lanes, vector)
            store(squares, column, load(squares, column) + vector * vector)


@helper
def _pursue(work: Workspace, model: WindowModel, count: int) -> None:
    """Move atoms from the residuals into the fills. The channels choose each one together."""
    scores, gains, bits = work.scores, work.gains, work.score_bits
    for atom in range(len(gains)):
        gains[atom] = model.priors[atom] / (work.energies[atom] + np.float32(RIDGE))
    for c in range(len(work.residuals)):
        _set(work.correlations[c], np.float32(0))
        _add_rows(work.correlations[c], work.atoms, work.residuals[c], work.spare, count)
    n_chosen = 0
    for _ in range(MOST_STEPS):
        _set(scores, np.float32(0))
        energy = np.float32(0)
        for c in range(len(work.residuals)):
            residual, correlations = work.residuals[c], work.correlations[c]
            for atom in range(len(scores)):
                scores[atom] += gains[atom] * correlations[atom] * correlations[atom]
            for t in range(count):
                energy += residual[t] * residual[t]
        largest = np.int32(0)
        for atom in range(len(bits)):
            largest = max(largest, np.int32(bits[atom] & -MOST_ATOMS | atom))
        best = np.intp(largest % MOST_ATOMS)
        if scores[best] * count <= LEAST_SCORE * energy:
            return

        shape, column = model.atoms[best], work.column
        for t in range(count):
            column[t] = _entry(work.atoms, t, best)
        # Damped steps often come back to an atom, and its overlaps are most of a step's cost.
        work.chosen[n_chosen], slot = best, 0
        while work.chosen[slot] != best:
            slot += 1
        overlaps = work.overlaps[slot]
        if slot == n_chosen:
            n_chosen += 1
            _set(overlaps, np.float32(0))
            _add_rows(overlaps, work.atoms, column, work.spare, count)
        for c in range(len(work.residuals)):
            step = np.float32(DAMPING * work.correlations[c, best] / (work.energies[best] + RIDGE))
            _add(work.residuals[c], column, -step)
            _add(work.correlations[c], overlaps, -step)
            _add(work.fills[c][: len(shape)], shape, step)


@helper
def _add(values: Array, other: Array, amount: float) -> None:
    for t in range(len(values)):
        values[t] += amount * other[t]


@helper
def _add_rows(out: Array, table: Array, amounts: Array, spare: Array, count: int) -> None:
    """out ← out + Σ amounts[t]·table[t], for t < count."""
    for t in range(count):
        spare[t] = -amounts[t]
    subtract_rows(out, table, spare, np.intp(0), count)


@helper(inline=True)
def _entry(table: Array, row: int, column: int) -> float:
    return peek(table, column_offset(table, column) + row * table.shape[2])


@helper
def _set(values: Array, value: float) -> None:
    """Quicker to compile than an assignment to a slice."""
    for t in range(len(values)):
        values[t] = value
