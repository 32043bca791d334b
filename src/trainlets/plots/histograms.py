"""How non-zeros and uses are shared among the atoms."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from trainlets.plots.curves import rows_of
from trainlets.plots.style import Line, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_nonzeros(nonzeros: pd.DataFrame, lines: Sequence[Line]) -> Figure:
    """Draw a histogram of the atoms' non-zeros for each run, and mark its minimum."""
    runs = [rows_of(nonzeros, line) for line in lines]
    runs = [run[run["seed"] == run["seed"].min()] for run in runs]
    figure, panels = _two_columns(len(lines), sharex=True)
    every = pd.concat(runs)
    # Whole numbers, or a narrow bin between two of them would look like a gap.
    bins = np.unique(np.geomspace(every["least"].min(), every["value"].max() + 1, 41).round()) - 0.5
    for axes, line, run in zip(panels, lines, runs, strict=True):
        least = run["least"].iloc[0]
        share = run["atoms"][run["value"] == least].sum() / run["atoms"].sum()
        axes.hist(run["value"], list(bins), weights=run["atoms"], log=True, color=line.colour)
        axes.axvline(least, color="black", linestyle="--", linewidth=0.8)
        title = f"{plain(line.name)}: {share:.0%} at the minimum, {least} (dashed)"
        axes.set(title=title, xscale="log", xlabel="Non-zeros in the atom", ylabel="Atoms")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set(major_formatter="{x:,g}", minor_formatter="")
        axes.label_outer()
    panels[0].set_ylim(bottom=0.7)
    return figure


def draw_uses(uses: pd.DataFrame, lines: Sequence[Line]) -> Figure:
    """Draw, for each run, how many test faces use each atom."""
    figure, panels = _two_columns(len(lines), sharex=False)
    for axes, line in zip(panels, lines, strict=True):
        run = rows_of(uses, line)
        axes.stairs(run["uses"], fill=True, color=line.colour)
        axes.set(title=f"Trained with {plain(line.name)}", xlim=(0, len(run)))
        axes.set_xlabel("Atom (index)")
    for axes in panels[::2]:
        axes.set_ylabel("Test faces that use it")
    return figure


def _two_columns(count: int, sharex: bool) -> tuple[Figure, list[Axes]]:
    rows = -(-count // 2)
    figure, grid = new_figure(rows, min(count, 2), 0.5 + 1.9 * rows, sharex=sharex, sharey=True)
    for spare in grid.flat[count:]:
        spare.set_axis_off()
    return figure, list(grid.flat[:count])
