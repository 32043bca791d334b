"""The error of coding unseen faces, against their share of non-zeros."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

import pandas as pd

from trainlets.plots.curves import RMSE, rows_of, shade
from trainlets.plots.style import GREY, Line, add_legend, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_MARKERS = "osD^vPX"


def draw_compression(
    compression: pd.DataFrame, coder: str, panels: Mapping[str, Sequence[Line]]
) -> Figure:
    """Draw the errors under `coder`. `panels` gives the runs under each title."""
    figure, grid = new_figure(1, len(panels), 3.4, sharey=True)
    learned, entries = compression[compression["coder"] == coder], []
    for axes, (title, lines) in zip(grid.flat, panels.items(), strict=True):
        for line, marker in zip(lines, _MARKERS * len(lines), strict=False):
            curve = rows_of(learned, line)
            sweeps = float(f"{curve['sweeps'].iloc[0]:.2g}")
            words = [f"{sweeps:g} sweep{'s' * (sweeps != 1)}", *[line.words] * bool(line.words)]
            label = plain(f"{line.name}: {'; '.join(words)}")
            entries += axes.plot(
                curve["percent"], curve["rmse"], marker=marker, ms=2.5, label=label, **line.look
            )
            shade(axes, curve["percent"], curve["rmse"], curve["spread"], line.colour)
        plain_ones = compression[compression["group"] == "baseline"].groupby("label", sort=False)
        baselines = [
            axes.plot(curve["percent"], curve["rmse"], f"{marker}:", ms=4, c=GREY, label=label)[0]
            for (label, curve), marker in zip(plain_ones, "x+", strict=True)
        ]
        axes.set(title=title, xlabel="Non-zeros (% of the 16,384 pixels)")
    grid[0, 0].set_ylabel(f"Test {RMSE}")
    add_legend(figure, entries + baselines)
    return figure
