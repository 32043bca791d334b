"""Every figure of the report, and those that go beyond it. One whose runs are dropped goes too."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from trainlets.plots import faces
from trainlets.study.figure import Figure, Section, Stamp
from trainlets.study.report.figures import beyond, experiment1, pursuits
from trainlets.study.report.looks import lines_of
from trainlets.study.report.names import ALL_FACES
from trainlets.study.report.plan import Run, RunName

SAMPLES_FIGURE = Figure(
    name="fig04_faces",
    title="Figure 4. Random photos and their crops",
    caption="Photos drawn at random from the collection, and the faces cropped from them.",
    section=Section.DATA,
    plot=partial(faces.draw_samples),
    tables={"samples": "fig04_samples.npz"},
    data=Stamp(ALL_FACES),
)


def report_figures(
    config: Mapping[str, Any], runs: Mapping[RunName, Run], lighter: Sequence[Run]
) -> list[Figure]:
    lines = lines_of(config, {**runs, **{run.name: run for run in lighter}})
    shown = config["evaluation"]["atoms_shown"]
    return [
        SAMPLES_FIGURE,
        *experiment1.figures(runs, lines),
        *pursuits.experiment2(runs, lines, shown),
        *pursuits.lighter(lighter, lines),
        *pursuits.experiment3(runs, lines, shown),
        *beyond.figures(lines, config["beyond"]["vary"]),
        *beyond.own_figures(lines, config["own"]),
    ]
