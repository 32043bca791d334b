"""Error against time, examples, non-zeros or a setting."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from trainlets.plots.style import COLOURS, DASHES, GREY, new_figure, plain

# What lies along the axis, and which error is drawn.
Panel = tuple[Literal["seconds", "examples"], Literal["train", "test"]]
# A run's group and label.
RunKey = tuple[str, str]

_RMSE = "RMSE (gray levels of 255)"
_MARKERS = "osD^vPX"


def draw_errors(
    curves: pd.DataFrame,
    runs: Sequence[RunKey],
    panels: Sequence[Panel],
    ringed: Mapping[RunKey, int] | None = None,
    notes: Mapping[RunKey, str] | None = None,
) -> Figure:
    """Draw the curves of `runs`, a star at each sweep's end.

    `ringed` gives, for any run, a sweep to mark, and `notes` a few words for the legend.
    """
    by_run = dict(list(curves.groupby(["group", "label"])))
    shown = [by_run[name] for name in runs]
    longest = max(curve["seconds"].max() for curve in shown)
    unit, seconds = ("h", 3600) if longest > 7200 else ("min", 60) if longest > 300 else ("s", 1)
    across = {
        "seconds": (f"Training time ({unit})", seconds),
        "examples": ("Examples seen (thousands)", 1000),
    }
    figure, grid = new_figure(1, len(panels), size=(3 + 3.6 * len(panels), 4.4))
    for axes, (x, kind) in zip(grid.flat, panels, strict=True):
        y = f"{kind}_rmse"
        for index, curve in enumerate(shown):
            points = curve.dropna(subset=y)
            along, look = points[x] / across[x][1], _look(index)
            # A point that ends no sweep gets a dot, or a run tested once would not show.
            axes.plot(along, points[y], marker="." if kind == "test" else "", **look)
            stars = points["ends_sweep"]
            axes.plot(along[stars], points[y][stars], "*", markersize=9, color=look["color"])
            ring = stars & (points["sweep"].round() == (ringed or {}).get(runs[index]))
            axes.scatter(along[ring], points[y][ring], 220, "none", edgecolors=look["color"])
            if kind == "test":
                _shade(axes, along, points[y], points["test_spread"], look["color"])
        if kind == "train":
            _leave_out_start(axes, shown)
        axes.set(title=f"{kind.capitalize()} error", xlabel=across[x][0], ylabel=_RMSE)
        axes.set_xlim(left=0)
    figure.legend(
        handles=_legend(dict(zip(runs, shown, strict=True)), ringed or {}, notes or {}),
        loc="outside right center",
        handlelength=3,
        labelspacing=0.7,
    )
    return figure


def draw_compression(compression: pd.DataFrame, coder: str, groups: Mapping[str, str]) -> Figure:
    """Draw the error of coding unseen faces with `coder` against the share of non-zeros.

    `groups` gives the title of each group of runs to draw.
    """
    figure, grid = new_figure(size=(8.5, 4.6))
    axes = grid[0, 0]
    learned = compression[(compression["coder"] == coder) & compression["group"].isin(list(groups))]
    for index, ((group, label), curve) in enumerate(
        learned.groupby(["group", "label"], sort=False)
    ):
        name = f"Trained with {_name(label)}"
        if len(groups) > 1:
            name = f"{groups[str(group)]}: {_name(label)}"
        look: dict[str, Any] = _look(index) | {
            "marker": _MARKERS[index % len(_MARKERS)],
            "markersize": 4,
        }
        axes.plot(curve["percent"], curve["rmse"], label=name, **look)
        _shade(axes, curve["percent"], curve["rmse"], curve["spread"], look["color"])
    baselines = compression[compression["group"] == "baseline"].groupby("label", sort=False)
    for (label, curve), marker in zip(baselines, "x+", strict=True):
        axes.plot(curve["percent"], curve["rmse"], f"{marker}:", color=GREY, label=label)
    axes.set(xlabel="Non-zero coefficients (% of the 16,384 pixels)", ylabel=f"Test {_RMSE}")
    figure.legend(loc="outside right center", handlelength=3)
    return figure


def draw_effects(effects: pd.DataFrame, settings: Mapping[str, str]) -> Figure:
    """Draw the final test error against each of `settings`, given with its axis label."""
    figure, grid = new_figure(1, len(settings), size=(3 + 2.4 * len(settings), 4.2), sharey=True)
    for axes, (setting, label) in zip(grid.flat, settings.items(), strict=True):
        points = effects[effects["setting"] == setting]
        order = pd.to_numeric(points["value"], errors="coerce").sort_values(kind="stable").index
        points = points.loc[order]
        names = [f"{row.value}\n({row.replaced:.0f})" for row in points.itertuples()]
        for place, row in enumerate(points.itertuples()):
            look = {"fmt": "s" if row.is_base else "o", "color": COLOURS[int(row.is_base)]}
            axes.errorbar(place, row.test_rmse, row.spread, capsize=3, **look)
        axes.set_xticks(range(len(names)), names)
        axes.set(xlabel=f"{label}\n(atoms replaced in all)", xlim=(-0.5, len(names) - 0.5))
    grid[0, 0].set_ylabel(f"Final test {_RMSE}")
    return figure


def _look(index: int) -> dict[str, Any]:
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": DASHES[index % len(DASHES)]}


def _name(label: object) -> str:
    return plain(label).replace("_", " ")


def _legend(
    curves: Mapping[RunKey, pd.DataFrame], ringed: Mapping[RunKey, int], notes: Mapping[RunKey, str]
) -> list[Line2D]:
    entries = []
    for index, (run, curve) in enumerate(curves.items()):
        first = curve.iloc[0]
        threads = f"{first['threads']} thread{'s' * int(first['threads'] > 1)}"
        label = f"{_name(first['label'])} ({'GPU' if first['device'] == 'cuda' else threads})"
        note = f"\n{plain(notes[run])}" if notes.get(run) else ""
        entries.append(Line2D([], [], label=label + note, **_look(index)))
    sign: dict[str, Any] = {"color": GREY, "linestyle": "", "markersize": 10}
    entries.append(Line2D([], [], marker="*", label="End of a sweep", **sign))
    for sweep in ringed.values():
        entries.append(Line2D([], [], marker="o", fillstyle="none", label=f"Sweep {sweep}", **sign))
    return entries


def _shade(axes: Axes, x: pd.Series, y: pd.Series, spread: pd.Series, colour: str) -> None:
    if spread.notna().any():
        axes.fill_between(x, y - spread, y + spread, color=colour, alpha=0.12, linewidth=0)


def _leave_out_start(axes: Axes, curves: Sequence[pd.DataFrame]) -> None:
    # The first batches meet a random dictionary; their errors would flatten the rest.
    settled = pd.concat(curve["train_rmse"][curve["sweep"] >= 0.8] for curve in curves)
    if settled.nunique() > 1:
        room = settled.max() - settled.min()
        axes.set_ylim(settled.min() - 0.05 * room, settled.max() + 0.25 * room)
