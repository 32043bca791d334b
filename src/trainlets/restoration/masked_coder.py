"""Coding overlapping windows under their masks, to predict the pixels that they lack."""

from functools import cache

import numpy as np

from trainlets.images.windows import window_taper
from trainlets.kernels.cpu.masked_windows import WindowModel, make_workspace, predict_windows
from trainlets.kernels.cpu.vectors.tiles import tiled_zeros
from trainlets.runtime.threads import parallel_for, serial_blas

# In pixels: how far what the atoms leave stays correlated.
CORRELATION_LENGTH = 2.0
# Variances of white noise, at a window's centre and at its sides, where atoms need fit less well.
CENTRE_NOISE, RIM_NOISE = 0.003, 0.2
# An atom's score is divided by this power of its roughness, since photos are mostly smooth.
SMOOTHNESS = 0.15


class MaskedCoder:
    """Models a window as a few `atoms` (n, height, width) plus a smooth Gaussian field.

    Its known pixels are whitened by the field's covariance. Damped matching pursuit then explains
    them by atoms, and the field's posterior mean interpolates the rest. Overlapping windows are
    averaged, and those with more known pixels count for more.
    """

    def __init__(self, atoms: np.ndarray, overlap: int, threads: int) -> None:
        self.shape = atoms.shape[1:]
        # Every pixel must lie well inside some window.
        self._strides = [max(1, side // max(2, overlap)) for side in self.shape]
        self._threads = threads
        with serial_blas():
            self.model = _window_model(atoms)

    def predict(
        self, planes: np.ndarray, known: np.ndarray, wanted: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Predict the `wanted` pixels of float32 planes (channels, height, width) from the `known`.

        Returns a mask of those that share a window with a known pixel, and their values.
        """
        # Windows overhang, so that the borders get as many as the middle. Nothing is known there.
        height, width = self.shape
        margins = (height - 1, height - 1), (width - 1, width - 1)
        planes = np.pad(planes, ((0, 0), *margins))
        known, wanted = np.pad(known, margins), np.pad(wanted, margins)
        totals, weights = np.zeros_like(planes), np.zeros_like(planes[0])
        down, across = self._strides
        tops = np.arange(0, len(known) - height + 1, down)
        rows_before = np.append(0, wanted.any(axis=1).cumsum())
        busy = rows_before[tops + height] > rows_before[tops]
        # Rows of windows that run together do not overlap, so threads cannot reorder any sum.
        apart = -(-height // down)
        for first in range(apart):
            together = tops[first::apart][busy[first::apart]]

            def run(start: int, stop: int, together: np.ndarray = together) -> None:
                work = make_workspace(self.model, len(planes))
                for top in together[start:stop]:
                    predict_windows(
                        totals, weights, planes, known, wanted, top, across, self.model, work
                    )

            parallel_for(
                run, len(together), -(-len(together) // (2 * self._threads)) or 1, self._threads
            )
        reached = weights > 0
        inside = reached[
            height - 1 : len(known) - height + 1, width - 1 : known.shape[1] - width + 1
        ]
        return inside, totals[:, reached] / weights[reached]


@cache
def field_covariance(shape: tuple[int, int]) -> np.ndarray:
    """Between a flat window's pixels: a constant, an exponential decay, and noise."""
    rows, columns = (np.linspace(-1, 1, 2 * size + 1)[1::2] for size in shape)
    outwards = np.add.outer(rows**2, columns**2).ravel()
    noise = np.diag(CENTRE_NOISE + RIM_NOISE * outwards**2)
    return 1 + np.exp(-_distances(shape) / CORRELATION_LENGTH) + noise


def _window_model(atoms: np.ndarray) -> WindowModel:
    shape = atoms.shape[1], atoms.shape[2]
    covariance = field_covariance(shape)
    rows = atoms.reshape(len(atoms), -1).astype(np.float64)
    rows -= rows.mean(axis=1, keepdims=True)
    norms = np.linalg.norm(rows, axis=1)
    rows = rows[norms > 0] / norms[norms > 0, None]
    roughness = np.sum(rows @ np.linalg.inv(covariance) * rows, axis=1)
    priors = (roughness / roughness.min(initial=np.inf)) ** -SMOOTHNESS
    by_pixel = _tiled(rows.T)
    padding = 0, by_pixel.size // len(covariance) - len(rows)
    taper = window_taper(shape)
    return WindowModel(
        atoms=np.pad(rows, (padding, (0, 0))).astype(np.float32),
        atoms_by_pixel=by_pixel,
        priors=np.pad(priors, padding).astype(np.float32),
        covariance=_tiled(covariance),
        relevance=(taper.reshape(-1, 1) ** 2 * np.exp(-_distances(shape))).astype(np.float32),
        taper=taper.astype(np.float32),
    )


def _distances(shape: tuple[int, int]) -> np.ndarray:
    rows, columns = np.indices(shape).reshape(2, -1)
    return np.hypot(rows[:, None] - rows, columns[:, None] - columns)


def _tiled(matrix: np.ndarray) -> np.ndarray:
    table = tiled_zeros(len(matrix), max(1, matrix.shape[1]), np.float32)
    for index, tile in enumerate(table):
        columns = matrix[:, index * tile.shape[1] :][:, : tile.shape[1]]
        tile[:, : columns.shape[1]] = columns
    return table
