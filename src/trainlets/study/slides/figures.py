"""Every figure of the slides."""

from collections.abc import Iterator, Mapping
from functools import partial
from typing import Any

from trainlets.plots import slides as plots
from trainlets.study.figure import Figure, Section
from trainlets.study.table_figure import TableFigure

_BANDS = "Lines are means over the runs, and bands span the lowest run to the highest."


def slides_figures(settings: Mapping[str, Any]) -> Iterator[Figure]:
    """`settings` are those under `slides` in config."""
    runs = f"{settings['runs']} run{'s' * (settings['runs'] > 1)} (the slides: 10)"
    photos = "your own photos" if settings["photos"] else "PyWavelets' three photos"
    patches = (
        f"{settings['patches']:,} patches of {photos}, s = {settings['nonzeros']}, "
        f"{settings['iterations']} iterations, {runs}"
    )
    sizes = sorted(settings["atoms"])
    largest, middle = sizes[-1], sizes[len(sizes) // 2]
    yield TableFigure(
        name="slides_table",
        title="Final RMSE with each replacement strategy",
        caption="The slides used other photos: compare the orderings, not the digits.",
        section=Section.SLIDES,
        plot=partial(plots.table_cells),
        tables={"table": "slides_table.csv"},
        data=f"{patches}\nOn pixels of 0–1: mean ± standard deviation over runs "
        "[the slides' value]. None zeroes unused atoms, but under NSGK keeps them.",
    )
    yield Figure(
        name="slides_descent",
        title="Error descent with each replacement strategy",
        caption=f"The training error after each update. {_BANDS}",
        section=Section.SLIDES,
        plot=partial(plots.draw_descent, panels=[("ksvd", largest), ("aksvd", middle)]),
        tables={"history": "slides_replacement.csv"},
        data=patches,
    )
    yield Figure(
        name="slides_unused",
        title="Is an unused atom never picked up again?",
        caption=f"A dropped atom is zero and cannot return; a kept one can. {_BANDS}",
        section=Section.SLIDES,
        plot=partial(plots.draw_unused, update="aksvd", atoms=middle),
        tables={"history": "slides_replacement.csv"},
        data=patches,
    )
    yield Figure(
        name="slides_shrinking",
        title="Size reduction as a start for plain AK-SVD",
        caption="The data and the calibrated penalties were chosen to give the slides' 54. "
        + _BANDS,
        section=Section.SLIDES,
        plot=partial(plots.draw_shrinking),
        tables={"table": "slides_shrinking.csv"},
        data=f"1,500 signals of length 20, each 3 of 50 planted atoms, at 20 dB, {runs}",
    )
    for entries, seen in {"full": "full data", "missing": "half of the entries missing"}.items():
        yield Figure(
            name=f"slides_subspace_{entries}",
            title=f"Finding a subspace, with {seen}",
            caption="Solid errors count every entry. The noise level was chosen to give the "
            f"slides' SVD error, and the calibrated penalties suit only these data. {_BANDS}",
            section=Section.SLIDES,
            plot=partial(plots.draw_subspace, missing=entries == "missing"),
            tables={"table": "slides_subspace.csv"},
            data=f"2,000 signals of length 50 in 4 dimensions, noise 0.28, {runs}",
        )
