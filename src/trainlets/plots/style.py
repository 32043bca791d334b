"""The one look that all figures share."""

from collections.abc import Iterable
from typing import Any, Literal

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure
from matplotlib.rcsetup import cycler

from trainlets.runtime.types import PathLike

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"]
DASHES = ["-", "--", "-.", ":"]
GREY = "#666666"

_STYLE: dict[Any, Any] = {
    "axes.grid": True,
    "axes.axisbelow": True,
    "axes.prop_cycle": cycler(color=COLOURS),
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": 10,
    "figure.constrained_layout.h_pad": 0.07,
    "figure.constrained_layout.w_pad": 0.1,
    "font.size": 9,
    "grid.color": "#E6E6E6",
    "image.cmap": "gray",
    "legend.frameon": False,
    "lines.linewidth": 1.4,
    "savefig.dpi": 130,
}


def new_figure(
    rows: int = 1,
    columns: int = 1,
    size: tuple[float, float] = (9.0, 4.2),
    *,
    sharex: bool = False,
    sharey: bool | Literal["row"] = False,
) -> tuple[Figure, np.ndarray]:
    """Start a figure of `size` inches. Its axes come as an array of shape (rows, columns)."""
    mpl.rcParams.update(_STYLE)
    figure = Figure(figsize=size, layout="constrained")
    return figure, figure.subplots(rows, columns, squeeze=False, sharex=sharex, sharey=sharey)


def plain(text: object) -> str:
    """Keep Matplotlib from reading a user's text as mathematics."""
    return str(text).replace("$", r"\$")


def save_figure(figure: Figure, paths: Iterable[PathLike], title: str, stamp: str) -> None:
    """Add the title, and the stamp that states scale and data, and write each file."""
    figure.suptitle(plain(title), fontsize=11, fontweight="bold")
    figure.supxlabel(plain(stamp), fontsize=7.5, color=GREY, wrap=True)
    for path in paths:
        figure.savefig(path)
        # Laying out is half the cost of drawing, and the first layout serves every format.
        figure.set_layout_engine("none")
