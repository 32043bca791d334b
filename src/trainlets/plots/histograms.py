"""How non-zeros and uses are shared among the atoms."""

import pandas as pd
from matplotlib.figure import Figure

from trainlets.plots.style import COLOURS, new_figure, plain


def draw_nonzeros(nonzeros: pd.DataFrame, group: str) -> Figure:
    """Draw, for each run with global thresholding, the histogram of its atoms' non-zeros."""
    runs = nonzeros[nonzeros["group"] == group].groupby("label", sort=False)
    figure, grid = new_figure(1, runs.ngroups, size=(2.8 * runs.ngroups, 3.6), sharey=True)
    for axes, (label, run) in zip(grid.flat, runs, strict=True):
        first = run[run["seed"] == run["seed"].min()]
        axes.hist(first["value"], 30, weights=first["atoms"], log=True)
        least = first["least"].iloc[0]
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
        axes.set(title=f"{plain(label)} dictionary", xlabel="Atom (index)", xlim=(0, len(run)))
    grid[0, 0].set_ylabel("Test faces that use the atom")
    return figure
