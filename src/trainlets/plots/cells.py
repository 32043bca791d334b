"""Tables of text, drawn as figures and written as LaTeX."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import pandas as pd

from trainlets.plots.style import WIDTH, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

# A letter's mean width, over the font's size.
_LETTER = 0.56


def draw_tables(frames: Sequence[pd.DataFrame]) -> Figure:
    """Draw the tables one under another. The first column of each holds its rows' names."""
    tables = [
        [[plain(cell) for cell in line] for line in [frame.columns, *frame.to_numpy()]]
        for frame in frames
    ]
    heights = [0.15 * sum(map(_height, lines)) for lines in tables]
    figure, grid = new_figure(len(tables), height=0.4 + sum(heights), heights=heights)
    for axes, lines in zip(grid.flat, tables, strict=True):
        _draw_cells(axes, lines)
    return figure


def as_latex(frames: Sequence[pd.DataFrame]) -> str:
    """A `tabular` for each table, for the packages booktabs and graphicx."""

    def one(frame: pd.DataFrame) -> str:
        style = frame.style.hide(axis="index").format(escape="latex")
        tabular = style.format_index(escape="latex", axis="columns").to_latex(
            column_format="l" + "c" * (frame.shape[1] - 1), hrules=True
        )
        return f"\\noindent\\resizebox{{\\linewidth}}{{!}}{{%\n{tabular.strip()}}}\n"

    return "\n\\medskip\n".join(map(one, frames))


def _height(line: list[str]) -> float:
    return 0.3 + 0.8 * max(cell.count("\n") + 1 for cell in line)


def _draw_cells(axes: Axes, lines: list[list[str]]) -> None:
    from matplotlib.transforms import Bbox

    widths = [
        2 + max(len(part) for cell in column for part in cell.split("\n"))
        for column in zip(*lines, strict=True)
    ]
    axes.set_axis_off()
    table = axes.table(lines, colWidths=widths, cellLoc="center", bbox=Bbox.unit())
    table.auto_set_font_size(False)
    table.set_fontsize(min(7, 72 * (WIDTH - 0.1) / (_LETTER * sum(widths))))
    for (row, column), cell in table.get_celld().items():
        cell.set(linewidth=0, facecolor="#DCE6EE" if row == 0 else ["#F4F4F4", "white"][row % 2])
        cell.set_height(_height(lines[row]))
        cell.set_text_props(fontweight="bold" if row == 0 else "normal")
        if column == 0:
            cell.PAD = 0.03
            cell.set_text_props(ha="left")
