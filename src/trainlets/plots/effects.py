"""What one setting does: to the final error, or to the memory and time of a step."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from trainlets.plots.curves import RMSE, rows_of, shade
from trainlets.plots.style import COLOURS, Line, add_legend, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_COSTS = {"peak_mb": "Peak memory of the process (MB)", "step_seconds": "Time of a step (s)"}


def draw_effects(effects: pd.DataFrame, settings: Mapping[str, str]) -> Figure:
    """Draw the final test error against each of `settings`, given with its axis label."""
    figure, grid = new_figure(1, len(settings), sharey=True)
    for axes, (setting, label) in zip(grid.flat, settings.items(), strict=True):
        points = effects[effects["setting"] == setting]
        order = pd.to_numeric(points["value"], errors="coerce").sort_values(kind="stable").index
        points = points.loc[order]
        names = [f"{row.value}\n({row.replaced:.0f})" for row in points.itertuples()]
        for place, row in enumerate(points.itertuples()):
            look = {"fmt": "s" if row.is_base else "o", "color": COLOURS[int(row.is_base)]}
            axes.errorbar(place, row.test_rmse, row.spread, capsize=3, markersize=4, **look)
        axes.set_xticks(range(len(names)), names)
        axes.set(xlabel=f"{label}\n(atoms replaced in all)", xlim=(-0.5, len(names) - 0.5))
    grid[0, 0].set_ylabel(f"Final test {RMSE}")
    return figure


def draw_costs(points: pd.DataFrame, lines: Sequence[Line]) -> Figure:
    """Draw memory and time against the number of atoms."""
    figure, grid = new_figure(1, 2)
    for axes, (column, name) in zip(grid.flat, _COSTS.items(), strict=True):
        # Lines can coincide, so each has a smaller mark than the last.
        for place, line in enumerate(lines):
            curve = rows_of(points, line).groupby("atoms")[column].agg(["mean", "std"])
            mark = {"marker": "o", "fillstyle": "none", "ms": 2 + 1.7 * (len(lines) - 1 - place)}
            label = plain(f"{line.name}: {line.words}")
            axes.plot(curve.index, curve["mean"], label=label, **mark, **line.look)
            shade(axes, curve.index, curve["mean"], curve["std"], line.colour)
        axes.set(xlabel="Atoms, m", ylabel=name, xlim=(0, None), ylim=(0, None))
        axes.xaxis.set_major_formatter("{x:,g}")
        axes.locator_params("x", nbins=5)
    add_legend(figure, grid[0, 0].get_legend_handles_labels()[0])
    return figure
