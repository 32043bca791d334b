"""How non-zeros and uses are shared among the atoms."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pandas as pd

from trainlets.plots.style import COLOURS, new_figure, plain

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def draw_nonzeros(nonzeros: pd.DataFrame, group: str) -> Figure:
    """Draw, for each run with global thresholding, the histogram of its atoms' non-zeros."""
    own = nonzeros[nonzeros["group"] == group]
    first_seeds = own[own["seed"] == own.groupby("label")["seed"].transform("min")]
    runs = first_seeds.groupby("label", sort=False)
    figure, grid = new_figure(
        1, runs.ngroups, size=(2.8 * runs.ngroups, 3.6), sharex=True, sharey=True
    )
    span = (0, first_seeds["value"].max())
    for axes, (label, run) in zip(grid.flat, runs, strict=True):
        axes.hist(run["value"], 40, span, weights=run["atoms"], log=True)
        axes.yaxis.set_major_formatter("{x:,g}")
        least = run["least"].iloc[0]
        axes.set(title=f"{plain(label)}: at least {least} each", xlabel="Non-zeros in the atom")
    grid[0, 0].set(ylabel="Atoms", ylim=(0.7, None))
    return figure


def draw_uses(uses: pd.DataFrame) -> Figure:
    """Draw, for each run, how many test faces use each atom."""
    runs = uses.groupby("label", sort=False)
    figure, grid = new_figure(1, runs.ngroups, size=(10, 3.8), sharey=True)
    for index, (label, run) in enumerate(runs):
        axes = grid[0, index]
        axes.stairs(run["uses"], fill=True, color=COLOURS[index % len(COLOURS)])
        axes.set(title=f"Trained with {plain(label)}", xlabel="Atom (index)", xlim=(0, len(run)))
    grid[0, 0].set_ylabel("Test faces that use the atom")
    return figure
