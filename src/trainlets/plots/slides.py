"""Figures of the atom-replacement slides."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from trainlets.plots.style import COLOURS, GREY, add_legend, new_figure

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

UPDATES = {"ksvd": "K-SVD", "aksvd": "AK-SVD", "sgk": "SGK", "nsgk": "NSGK"}
COLUMNS = ["None", "Random", "Worst", "Post", "Keep"]
REPLACEMENTS = {
    "drop": ("None (drop)", COLOURS[6], "-"),
    "keep": ("Keep", COLOURS[4], "--"),
    "random": ("Random", COLOURS[2], "-"),
    "worst": ("Worst", COLOURS[1], "-."),
    "post": ("Post", COLOURS[0], "-"),
}


def table_cells(table: pd.DataFrame) -> list[pd.DataFrame]:
    """Final errors with their spread, and the published ones in brackets."""
    rows = []
    for (atoms, update), group in table.groupby(["atoms", "update"], sort=False):
        cells = {row["strategy"]: _cell(row) for _, row in group.iterrows()}
        rows.append([f"{UPDATES[update]}, n = {atoms}", *(cells[name] for name in COLUMNS)])
    return [pd.DataFrame(rows, columns=["RMSE × 1,000", *COLUMNS])]


def draw_descent(history: pd.DataFrame, panels: list[tuple[str, int]]) -> Figure:
    """The error of each replacement, in a panel for each update and size."""
    figure, grid = new_figure(1, len(panels))
    for axes, (update, atoms) in zip(grid.flat, panels, strict=True):
        _by_replacement(axes, history, update, atoms, "rmse")
        axes.set_ylabel("RMSE (pixels of 0–1)")
        axes.set_ylim(bottom=0)
    _legend(figure, grid[0, 0])
    return figure


def draw_unused(history: pd.DataFrame, update: str, atoms: int) -> Figure:
    """How many atoms are idle, and how many idle atoms return when nothing replaces them."""
    figure, grid = new_figure(1, 2)
    idle, returned = grid.flat
    _by_replacement(idle, history, update, atoms, "unused")
    idle.set_ylabel("Unused atoms")
    unchanged = history[history["replacement"].isin(["drop", "keep"])]
    _by_replacement(returned, unchanged, update, atoms, "revived")
    returned.set_ylabel("Atoms back in use after falling out of it")
    _legend(figure, idle)
    return figure


def draw_shrinking(table: pd.DataFrame) -> Figure:
    """Size and error while the dictionary shrinks, and then under plain AK-SVD."""
    figure, grid = new_figure(1, 2)
    size, error = grid.flat
    for colour, (penalties, rows) in zip(COLOURS, table.groupby("penalties"), strict=False):
        _curve(size, rows, "atoms", color=colour)
        _curve(error, rows, "rmse", color=colour, label=f"Shrunk with {penalties} penalties")
        _curve(error, rows, "plain_rmse", color=colour, ls="--", label="AK-SVD alone, same size")
    size.axhline(table["true_atoms"].iloc[0], color=GREY, ls=":", label="Planted atoms")
    size.set(ylabel="Atoms")
    error.set(ylabel="RMSE per entry")
    switch = table.loc[table["reducing"], "iteration"].max() + 0.5
    for axes in grid.flat:
        axes.axvline(switch, color=GREY, lw=0.8, label="Switch to plain AK-SVD")
    add_legend(
        figure, [*error.get_legend_handles_labels()[0], size.get_legend_handles_labels()[0][0]], 3
    )
    return figure


def draw_subspace(table: pd.DataFrame, missing: bool) -> Figure:
    """Size and error against the SVD, in a column for each choice of penalties."""
    from matplotlib.ticker import NullFormatter, ScalarFormatter

    table = table[(table["missing"] > 0) == missing]
    figure, grid = new_figure(2, 2, 4.6, sharex=True, sharey="row")
    for (size, error), (penalties, rows) in zip(grid.T, table.groupby("penalties"), strict=True):
        for colour, (nonzeros, arm) in zip(COLOURS, rows.groupby("nonzeros"), strict=False):
            width = 2.2 if colour == COLOURS[0] else 1.1
            _curve(size, arm, "atoms", color=colour, lw=width)
            _curve(error, arm, "rmse", color=colour, lw=width, label=f"s = {nonzeros}")
            if missing:
                label = f"s = {nonzeros}, observed entries"
                _curve(error, arm, "observed_rmse", color=colour, lw=width, ls="--", label=label)
        truth = rows["true_atoms"].iloc[0]
        size.axhline(truth, color=GREY, ls=":")
        size.set(title=f"{str(penalties).capitalize()} penalties", xlabel="", yscale="log")
        size.set_yticks([truth, 10, 30, 100])
        size.yaxis.set(major_formatter=ScalarFormatter(), minor_formatter=NullFormatter())
        label = f"Rank-{truth} SVD of the full data"
        error.axhline(rows["svd_rmse"].mean(), color=GREY, ls=":", label=label)
    grid[0, 0].set_ylabel("Atoms")
    grid[1, 0].set_ylabel("RMSE per entry")
    _legend(figure, grid[1, 0])
    return figure


def _cell(row: pd.Series) -> str:
    spread = "" if pd.isna(row["spread"]) else f" ± {1000 * row['spread']:.1f}"
    published = "" if pd.isna(row["published"]) else f" [{1000 * row['published']:.1f}]"
    return f"{1000 * row['mean']:.1f}{spread}{published}"


def _by_replacement(
    axes: Axes, history: pd.DataFrame, update: str, atoms: int, column: str
) -> None:
    rows = history[(history["update"] == update) & (history["atoms"] == atoms)]
    for name, (label, colour, dashes) in REPLACEMENTS.items():
        if len(arm := rows[rows["replacement"] == name]):
            _curve(axes, arm, column, label=label, color=colour, ls=dashes)
    axes.set_title(f"{UPDATES[update]}, n = {atoms}")


def _curve(axes: Axes, rows: pd.DataFrame, column: str, **style: Any) -> None:
    """The mean over runs, in a band from the lowest run to the highest."""
    from matplotlib.ticker import MaxNLocator

    runs = rows.groupby("iteration")[column].agg(["min", "mean", "max"])
    axes.plot(runs.index, runs["mean"], **style)
    axes.fill_between(runs.index, runs["min"], runs["max"], color=style["color"], alpha=0.15, lw=0)
    axes.set_xlabel("Iteration")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _legend(figure: Figure, axes: Axes) -> None:
    handles, labels = axes.get_legend_handles_labels()
    add_legend(figure, handles, 5 if max(map(len, labels)) < 15 else 3)
