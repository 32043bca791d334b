"""Denoising each window as a mix of those that resemble it, steered by a first estimate.

A window of the estimate is a ridge regression on its group. The same mix of the noisy windows keeps
what they share, which includes detail that the estimate lost, and averages their noise away.
"""

from typing import NamedTuple

import numpy as np

from trainlets.images.windows import window_taper
from trainlets.kernels.cpu.groups import SEARCH, add_group_noise, find_groups
from trainlets.runtime.threads import parallel_for

# Rows of groups that a thread takes at a time.
BAND = 8


class Pass(NamedTuple):
    side: int
    # Between the windows that start a group.
    step: int
    size: int
    # Below 1, since an estimate has less contrast than the image.
    ridge: float


def find_noise(noisy: np.ndarray, pilot: np.ndarray, settings: Pass, threads: int) -> np.ndarray:
    """The noise in planes (channels, height, width), of unit variance, given a `pilot` of them.

    Windows are matched on the pilot's first plane.
    """
    noisy, pilot = (np.ascontiguousarray(planes, np.float32) for planes in (noisy, pilot))
    height, width = noisy.shape[1:]
    window = min(settings.side, height), min(settings.side, width)
    tops, lefts = (
        np.unique([*range(0, room, settings.step), room])
        for room in (height - window[0], width - window[1])
    )
    size = min(settings.size, min(SEARCH, tops[-1] + 1) * min(SEARCH, lefts[-1] + 1))
    guide = np.pad(pilot[0], ((0, 0), (0, SEARCH)))
    taper = np.sqrt(window_taper(window), dtype=np.float32)
    bands = {}

    def filter_band(start: int, stop: int) -> None:
        firsts = np.stack(np.meshgrid(tops[start:stop], lefts, indexing="ij"), -1).reshape(-1, 2)
        groups = np.empty((len(firsts), size, 2), np.int32)
        find_groups(groups, guide, firsts, *window)
        rows = slice(groups[..., 0].min(), groups[..., 0].max() + window[0])
        groups[..., 0] -= rows.start
        sums = np.zeros((len(noisy), 2, rows.stop - rows.start, width), np.float32)
        for (totals, weights), *planes in zip(sums, noisy[:, rows], pilot[:, rows], strict=True):
            add_group_noise(totals, weights, *planes, groups, taper, settings.ridge)
        bands[start] = rows, sums

    parallel_for(filter_band, len(tops), BAND, threads)
    # In a fixed order, so that the threads cannot change the rounding.
    whole = np.zeros((len(noisy), 2, height, width), np.float32)
    for _, (rows, sums) in sorted(bands.items()):
        whole[:, :, rows] += sums
    return whole[:, 0] / whole[:, 1]
