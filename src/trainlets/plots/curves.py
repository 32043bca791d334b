"""Error against time or examples, as training goes on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any, Literal

import pandas as pd

from trainlets.plots.style import GREY, Line, add_legend, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D

# What lies along the axis, and which error is drawn.
Panel = tuple[Literal["seconds", "examples"], Literal["train", "test"]]

RMSE = "RMSE (gray levels of 255)"
_BASES = {"time": "At equal time", "end": "After equal sweeps"}


def draw_errors(
    curves: pd.DataFrame,
    lines: Sequence[Line],
    panels: Sequence[Panel],
    ringed: Mapping[str, int] | None = None,
    differences: pd.DataFrame | None = None,
) -> Figure:
    """Draw the curves of `lines`, a star at each sweep's end, and any `differences` below them.

    `ringed` gives a sweep to mark, by a run's label.
    """
    shown, ringed = {line: rows_of(curves, line) for line in lines}, ringed or {}
    heights = [2.6] * -(-len(panels) // 2) + [0.7 + 0.14 * len(lines)] * (differences is not None)
    figure, grid = new_figure(len(heights), 2, sum(heights) + 0.3, heights=heights)
    for axes, panel in zip(grid.flat, panels, strict=False):
        _draw_panel(axes, shown, panel, ringed)
    if differences is not None:
        _draw_differences(grid[-1], differences, lines)
    add_legend(figure, _legend(shown, ringed))
    return figure


def rows_of(table: pd.DataFrame, line: Line) -> pd.DataFrame:
    return table[(table["group"] == line.group) & (table["label"] == line.label)]


def shade(axes: Axes, x: pd.Series, y: pd.Series, spread: pd.Series, colour: str) -> None:
    if spread.notna().any():
        axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.12, linewidth=0)


def _draw_panel(
    axes: Axes, curves: Mapping[Line, pd.DataFrame], panel: Panel, ringed: Mapping[str, int]
) -> None:
    longest = max(curve["seconds"].max() for curve in curves.values())
    unit, seconds = ("h", 3600) if longest > 7200 else ("min", 60) if longest > 300 else ("s", 1)
    x, kind, y = *panel, f"{panel[1]}_rmse"
    projected = [line.name for line, curve in curves.items() if curve.iloc[0].get("projected")]
    name, size = f"Training time ({unit})", seconds
    name += plain(f", projected for {', '.join(projected)}") * bool(projected)
    if x == "examples":
        name, size = "Examples seen (thousands)", 1000
    for line, curve in curves.items():
        points = curve.dropna(subset=y)
        along, stars = points[x] / size, points["ends_sweep"]
        # A point that ends no sweep gets a dot, or a run tested once would not show.
        axes.plot(along, points[y], marker="." if kind == "test" else "", ms=3, **line.look)
        axes.plot(along[stars], points[y][stars], "*", markersize=6, color=line.colour)
        ring = stars & (points["sweep"].round() == ringed.get(line.label))
        axes.scatter(along[ring], points[y][ring], 110, "none", edgecolors=line.colour)
        if kind == "test":
            shade(axes, along, points[y], points["test_spread"], line.colour)
    if kind == "train":
        _leave_out_start(axes, list(curves.values()))
    axes.set(title=f"{kind.capitalize()} error", xlabel=name, ylabel=RMSE)
    axes.set_xlim(left=0)


def _draw_differences(row: Sequence[Axes], table: pd.DataFrame, lines: Sequence[Line]) -> None:
    base = plain(rows_of(table, lines[0])["base"].iloc[0])
    row[1].sharex(row[0])
    for axes, (basis, title) in zip(row, _BASES.items(), strict=True):
        for place, line in enumerate(lines):
            point = rows_of(table[table["basis"] == basis], line).iloc[0]
            axes.hlines(place, point["low"], point["high"], line.colour)
            axes.plot(point["mean"], place, "o", markersize=4, color=line.colour)
        axes.axvline(0, color=GREY, linewidth=0.7)
        axes.set_yticks(range(len(lines)), [plain(line.name) for line in lines])
        interval = ", with its 95% interval" * bool(table["low"].notna().any())
        axes.set(title=title, xlabel=f"Test RMSE above {base}'s (%){interval}")
        axes.set_ylim(len(lines) - 0.5, -0.5)


def _legend(curves: Mapping[Line, pd.DataFrame], ringed: Mapping[str, int]) -> list[Line2D]:
    from matplotlib.lines import Line2D

    entries = []
    processors = {curve.iloc[0].get("processor") for curve in curves.values()}
    for line, curve in curves.items():
        first = curve.iloc[0]
        threads = f"{first['threads']} thread{'s' * int(first['threads'] > 1)}"
        words = [line.words] * bool(line.words) + ["GPU" if first["device"] == "cuda" else threads]
        words += ["projected clock"] * bool(first.get("projected"))
        if len(processors) > 1:
            words.append(f"timed on {first['processor']}")
        entries.append(Line2D([], [], label=plain(f"{line.name}: {'; '.join(words)}"), **line.look))
    sign: dict[str, Any] = {"color": GREY, "linestyle": "", "markersize": 7}
    entries.append(Line2D([], [], marker="*", label="End of a sweep", **sign))
    for sweep in ringed.values():
        entries.append(Line2D([], [], marker="o", fillstyle="none", label=f"Sweep {sweep}", **sign))
    return entries


def _leave_out_start(axes: Axes, curves: Sequence[pd.DataFrame]) -> None:
    # The first batches meet a random dictionary; their errors would flatten the rest.
    settled = pd.concat(curve["train_rmse"][curve["sweep"] >= 0.8] for curve in curves)
    if settled.nunique() > 1:
        room = settled.max() - settled.min()
        axes.set_ylim(settled.min() - 0.05 * room, settled.max() + 0.25 * room)
