"""Tables drawn as figures."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from trainlets.plots.style import new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure


def draw_cells(axes: Axes, frame: pd.DataFrame) -> None:
    """Fill `axes` with a table of text. The first column holds the rows' names."""
    from matplotlib.transforms import Bbox

    lines = [[plain(cell) for cell in line] for line in [frame.columns, *frame.to_numpy()]]
    widths = [
        2 + max(len(part) for cell in column for part in cell.split("\n"))
        for column in zip(*lines, strict=True)
    ]
    axes.set_axis_off()
    table = axes.table(lines, colWidths=widths, cellLoc="center", bbox=Bbox.unit())
    table.auto_set_font_size(False)
    table.set_fontsize(8)
    for (row, column), cell in table.get_celld().items():
        cell.set(linewidth=0, facecolor="#DCE6EE" if row == 0 else ["#F4F4F4", "white"][row % 2])
        cell.set_text_props(fontweight="bold" if row == 0 else "normal")
        if column == 0:
            cell.PAD = 0.03
            cell.set_text_props(ha="left")


def draw_table(
    table: pd.DataFrame, panels: dict[str, str], rows: dict[str, str], digits: str = ",.6g"
) -> Figure:
    """Draw a column per run. `panels` names the groups to show, and `rows` the table's columns."""
    rows = {column: name for column, name in rows.items() if column in table}
    height = 0.8 + len(panels) * (0.4 + 0.22 * len(rows))
    figure, grid = new_figure(len(panels), size=(10.5, height))
    for axes, (group, name) in zip(grid.flat, panels.items(), strict=True):
        runs = table[table["group"] == group].set_index("label")[list(rows)]
        cells = runs.map(_as_text, digits=digits).T.rename(index=rows)
        draw_cells(axes, cells.reset_index(names=name))
    return figure


def _as_text(value: str | float, digits: str) -> str:
    if isinstance(value, str):
        return value
    return "–" if pd.isna(value) else format(value, digits)
