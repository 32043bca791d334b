"""The one look that all figures share."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np

from trainlets.runtime.types import PathLike

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
GREY = "#666666"
# In inches: the text of a page, so that a PDF goes into a paper at its own size.
WIDTH = 6.5

_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 8.5,
    "figure.constrained_layout.h_pad": 0.05,
    "figure.constrained_layout.w_pad": 0.05,
    "font.size": 7.5,
    "grid.color": "#E6E6E6",
    "image.cmap": "gray",
    "legend.fontsize": 7,
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    # TrueType, where the default draws each letter as a shape that publishers refuse.
    "pdf.fonttype": 42,
    "savefig.dpi": 170,
}


class Line(NamedTuple):
    """A run, and how it is drawn and named."""

    group: str
    label: str
    colour: str
    dashes: str
    name: str
    words: str = ""

    @property
    def look(self) -> dict[str, Any]:
        return {"color": self.colour, "linestyle": self.dashes}


def new_figure(
    rows: int = 1,
    columns: int = 1,
    height: float = 3.0,
    *,
    sharex: bool = False,
    sharey: bool | Literal["row"] = False,
    heights: Sequence[float] | None = None,
) -> tuple[Figure, np.ndarray]:
    """Start a figure `height` inches high. Its axes come as an array of shape (rows, columns)."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    mpl.rcParams.update(_STYLE)
    figure = Figure(figsize=(WIDTH, height), layout="constrained")
    options: dict[str, Any] = {"sharex": sharex, "sharey": sharey, "height_ratios": heights}
    return figure, figure.subplots(rows, columns, squeeze=False, **options)


def add_legend(figure: Figure, handles: Sequence[Artist], columns: int = 2) -> None:
    """Put a legend under the panels. `save_figure` makes room for it."""
    labels = [textwrap.fill(str(each.get_label()), 108 // columns) for each in handles]
    figure.legend(handles, labels, loc="lower center", ncols=columns, handlelength=2.8)


def plain(text: object) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")


def save_figure(figure: Figure, paths: Iterable[PathLike], title: str, stamp: str) -> None:
    """Add the title, and the stamp that states scale and data, and write each file."""
    figure.suptitle(plain(title), fontsize=9, fontweight="bold")
    lines = "\n".join(textwrap.fill(line, 135) for line in stamp.splitlines())
    foot = figure.text(0.5, 0.01, plain(lines), size=6, color=GREY, ha="center", va="bottom")
    sizes = [
        each.get_window_extent().height / figure.dpi + 0.07 for each in (foot, *figure.legends)
    ]
    figure.set_figheight(height := figure.get_figheight() + sum(sizes))
    for legend in figure.legends:
        legend.set_bbox_to_anchor((0.5, sizes[0] / height))
    taken = sum(sizes) / height
    figure.set_layout_engine("constrained", rect=(0, taken, 1, 1 - taken))
    for path in paths:
        figure.savefig(path)
        # Laying out is half the cost of drawing, and the first layout serves every format.
        figure.set_layout_engine("none")
