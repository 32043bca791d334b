"""Pictures of faces and atoms."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import numpy as np

from trainlets.images.mosaics import tile
from trainlets.plots.style import COLOURS, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Arrays = Mapping[str, np.ndarray]
_GAP = 4


def draw_samples(samples: Arrays) -> Figure:
    """Draw photos with the box that was cropped, beside the crops."""
    from matplotlib.patches import Rectangle

    columns, side = 5, samples["originals"].shape[1] + _GAP
    figure, grid = new_figure(1, 2, 2.9)
    _show(grid[0, 0], samples["originals"], "Photos, with the cropped region", columns)
    _show(grid[0, 1], samples["crops"], "Crops, 128 × 128 gray", columns)
    for index, (left, top, width, height) in enumerate(samples["boxes"]):
        corner = (left + index % columns * side, top + index // columns * side)
        box = Rectangle(
            corner, width, height, angle=samples["angles"][index], rotation_point="center"
        )
        box.set(fill=False, color=COLOURS[4], clip_on=False)
        grid[0, 0].add_artist(box)
    return figure


def draw_atoms(pictures: Arrays, panels: Mapping[str, str]) -> Figure:
    """Draw a grid of atoms for each of `panels`, which maps a set's name to its title."""
    figure, grid = new_figure(1, len(panels), 3.6 if len(panels) > 1 else 5.5)
    for axes, (name, title) in zip(grid.flat, panels.items(), strict=True):
        _show(axes, pictures[name], title)
    return figure


def draw_reconstructions(reconstructions: Arrays, runs: Sequence[str], first: int) -> Figure:
    """Draw three faces from number `first` on: a row per run, a column per count."""
    counts = zip(reconstructions["percent"], reconstructions["nonzeros"], strict=True)
    names = ["Original", *(f"{percent:.2g}% ({count})" for percent, count in counts)]
    figure, grid = new_figure(3, height=1.2 + 3.2 * len(runs))
    for face, axes in enumerate(grid.flat, first):
        # With fewer than nine test faces, some are shown twice.
        face %= len(reconstructions["originals"])
        original = reconstructions["originals"][face]
        images = [image for run in runs for image in (original, *reconstructions[run][face])]
        _show(axes, np.array(images), "", len(names))
        centres = (len(original) + _GAP) * np.arange(len(names)) + len(original) / 2
        axes.set_xticks(centres, names)
        axes.set_yticks(centres[: len(runs)], [plain(run) for run in runs])
        axes.tick_params(length=0, labeltop=True, labelbottom=False)
    grid[0, 0].set_title("Non-zero coefficients: % of the pixels (number)")
    return figure


def _show(axes: Axes, images: np.ndarray, title: str, columns: int | None = None) -> None:
    if len(images):
        axes.imshow(tile(images, columns, gap=_GAP), vmin=0, vmax=255)
    else:
        title += " (none)"
    axes.set(title=title, xticks=[], yticks=[], frame_on=False)
    axes.grid(visible=False)
