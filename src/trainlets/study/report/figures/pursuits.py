"""Figures 12 to 25, which set SP against OMP, and the one on memory that the report lacks."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import get_args

from trainlets.plots import compression, curves, effects, faces, histograms
from trainlets.plots.style import Line
from trainlets.study.figure import Figure, Section, Stamp
from trainlets.study.report.figures.common import BAND, BY_TIME, PARAMETERS, Lines, Runs, in_group
from trainlets.study.report.names import BOTH_EXPERIMENTS, Coder, Label, Table, next_atoms
from trainlets.study.report.plan import Experiment, Group, Run, RunName, experiment_of
from trainlets.study.report.table_cells import run_columns
from trainlets.study.table_figure import TableFigure

_SECTIONS = {Experiment.TWO: Section.EXPERIMENT2, Experiment.THREE: Section.EXPERIMENT3}
# OMP's is on the left, as in the report.
_RACED, _CONTROL = (Label.OMP, Label.SP), (Label.OMP_PARALLEL, Label.SP_GRAM)
_PARAMETERS = PARAMETERS | {
    "clearings": "Clearings made (none in the last sweep)",
    "sweeps": "Sweeps made",
    "tests_per_sweep": "Tests per sweep",
    "threads": "Threads",
    "use_gram": "Gram matrix",
    "clock": "Clock",
    "max_time": "Time budget (s)",
    "sp_cg_iter": "CGLS iterations of SP",
    "sp_max_iter": "Most iterations of SP",
    "peak_mb": "Peak memory (MB)",
}


def experiment2(runs: Runs, lines: Lines, shown: int) -> Iterator[Figure]:
    if not in_group(lines, Group.TWO):
        return
    yield TableFigure(
        name="fig12_experiment2_parameters",
        title="Figure 12. Experiment 2: parameters",
        caption="SP and OMP are the report's pair. SP Gram and OMP parallel are their control, and "
        "differ only in the pursuit. OMP without a Gram matrix gets a time budget. The shortlist "
        "goes beyond the report.",
        section=Section.EXPERIMENT2,
        plot=partial(run_columns, panels={Group.TWO: "Run"}, rows=_PARAMETERS),
        tables={"table": "fig12_parameters.csv", "results": Table.RESULTS.file(Experiment.TWO)},
        data=Stamp(Group.TWO),
    )
    whole = [run.label for run in runs.values() if run.group == Group.TWO and not run.bound_by_time]
    # It is no part of the report, and has its place among the figures beyond it.
    whole = [label for label in whole if label != Label.SHORTLIST]
    if not whole:
        return
    ordered = in_group(lines, Group.TWO, dict.fromkeys([*_RACED, *_CONTROL, *whole]))
    ordered = [line for line in ordered if line.label in whole]
    yield Figure(
        name="fig13_omp_vs_sp_error",
        title="Figure 13. Experiment 2: error with OMP and with SP",
        caption="Training error is by each run's own pursuit, test error by SP for all. The "
        "report's table stops SP at its fifth sweep, which is ringed; its text goes on to eight."
        + BAND,
        section=Section.EXPERIMENT2,
        plot=partial(
            curves.draw_errors,
            lines=ordered,
            panels=[*BY_TIME, ("examples", "train"), ("examples", "test")],
            ringed={Label.SP.value: 5},
        ),
        tables={"curves": Table.CURVES.file(Experiment.TWO)},
        data=Stamp(Group.TWO),
    )
    yield from _by_each_coder((14, 15), Group.TWO, ordered)
    raced = [line for line in ordered if line.label in _RACED]
    title = f"Figure 16. Experiment 2: the {shown} atoms of highest entropy"
    yield from _atoms("fig16_atoms", title, Group.TWO, {line.label: line for line in raced})
    yield Figure(
        name="fig17_atom_use",
        title="Figure 17. Experiment 2: use of the atoms",
        caption="How many test faces use each atom when SP codes them with the training non-zeros. "
        "The report's pair is above its control.",
        section=Section.EXPERIMENT2,
        plot=partial(histograms.draw_uses, lines=ordered),
        tables={"uses": Table.USES.file(Experiment.TWO)},
        data=Stamp(Group.TWO),
    )
    title = f"Figure 18. Experiment 2: the next {shown} atoms by entropy"
    following = {next_atoms(line.label): line for line in raced if line.label == Label.SP}
    yield from _atoms("fig18_next_atoms", title, Group.TWO, following)


def lighter(runs: Sequence[Run], lines: Lines) -> Iterator[Figure]:
    if runs:
        sizes = "k = {atom_nonzeros}, p = {n_nonzero_coefs}, batches of {batch_size} faces"
        yield Figure(
            name="lighter_memory_and_time",
            title="Memory and time of training, with and without the Gram matrix",
            caption="The report calls low memory SP's fundamental advantage, and gives no figure. "
            "Each point is a short run in a process of its own, on equal threads." + BAND,
            section=Section.EXPERIMENT2,
            plot=partial(effects.draw_costs, lines=in_group(lines, Group.LIGHTER)),
            tables={"points": Table.LIGHTER.file(Experiment.TWO)},
            data=f"{sizes.format_map(runs[0].settings)}, on the CPU with equal threads",
        )


def experiment3(runs: Runs, lines: Lines, shown: int) -> Iterator[Figure]:
    own, raced = in_group(lines, Group.THREE), in_group(lines, Group.THREE, _RACED)
    if not own:
        return
    yield from _by_each_coder((19, 21), Group.THREE, own)
    earlier = [
        line
        for line in in_group(lines, Group.TWO, _RACED)
        if not runs[RunName(*line[:2])].bound_by_time
    ]
    if earlier and raced:
        panels = {
            "With the report's sweeps": _from("Experiment 2", earlier)
            + _from("Experiment 3", raced),
            "After equal steps, with no clearing": [
                *_from("Experiment 2's faces", in_group(lines, Group.FEW_FACES)),
                *_from("All faces", in_group(lines, Group.ALL_FACES)),
            ],
        }
        title = "Figure 20. Experiments 2 and 3 on the same unseen faces, coded by SP"
        stamp = Stamp(BOTH_EXPERIMENTS)
        yield _compression("fig20_overall_compression", title, "sp", Group.THREE, panels, stamp)
    title = f"Figure 22. Experiment 3: the {shown} atoms of highest entropy"
    yield from _atoms("fig22_atoms", title, Group.THREE, {line.label: line for line in raced})
    for index, number in enumerate((23, 24, 25) if raced else ()):
        labels = [line.label for line in reversed(raced)]
        yield Figure(
            name=f"fig{number}_reconstructions",
            title=f"Figure {number}. Experiment 3: faces rebuilt with each dictionary",
            caption="Unseen faces coded by SP, with the dictionaries that SP and OMP trained.",
            section=Section.EXPERIMENT3,
            plot=partial(faces.draw_reconstructions, runs=labels, first=3 * index),
            tables={"reconstructions": Table.RECONSTRUCTIONS.file(Experiment.THREE)},
            data=Stamp(Group.THREE),
        )


def _from(faces: str, lines: Sequence[Line]) -> list[Line]:
    return [line._replace(name=f"{faces}, {line.name}", words="") for line in lines]


def _by_each_coder(numbers: tuple[int, int], group: Group, lines: list[Line]) -> Iterator[Figure]:
    panels = {
        "Trained as in the report": [line for line in lines if line.label not in _CONTROL],
        "Control: only the pursuit differs": [line for line in lines if line.label in _CONTROL],
    }
    section = _SECTIONS[experiment_of(group)]
    for number, coder in zip(numbers, get_args(Coder), strict=True):
        name = f"fig{number}_compression_{coder}"
        title = f"Figure {number}. {section}: compression, coded by {coder.upper()}"
        yield _compression(name, title, coder, group, panels, Stamp(group))


def _compression(
    name: str, title: str, coder: Coder, group: Group, panels: Mapping[str, list[Line]], data: Stamp
) -> Figure:
    return Figure(
        name=name,
        title=title,
        caption=f"The error of coding unseen faces by {coder.upper()} with each final dictionary. "
        "Plain wavelets (the largest sym4 terms) and PCA (the first components) get as many "
        "coefficients." + BAND,
        section=_SECTIONS[experiment_of(group)],
        plot=partial(
            compression.draw_compression,
            coder=coder,
            panels={heading: lines for heading, lines in panels.items() if lines},
        ),
        tables={"compression": Table.COMPRESSION.file(experiment_of(group))},
        data=data,
    )


def _atoms(name: str, title: str, group: Group, sets: Mapping[str, Line]) -> Iterator[Figure]:
    if sets:
        panels = {key: f"Trained with {line.name}" for key, line in sets.items()}
        yield Figure(
            name=name,
            title=title,
            caption="Atoms in order of the entropy of their gray levels, each stretched to its own "
            "range.",
            section=_SECTIONS[experiment_of(group)],
            plot=partial(faces.draw_atoms, panels=panels),
            tables={"pictures": Table.ATOM_PICTURES.file(experiment_of(group))},
            data=Stamp(group),
        )
