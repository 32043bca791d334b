"""Figures 5 to 11."""

from collections.abc import Iterator
from functools import partial

from trainlets.plots import curves, histograms
from trainlets.study.figure import Figure, Section, Stamp
from trainlets.study.report.figures.common import BAND, BY_TIME, PARAMETERS, Lines, Runs, in_group
from trainlets.study.report.names import ALL_FACES, Table
from trainlets.study.report.plan import Experiment, Group
from trainlets.study.report.table_cells import run_columns
from trainlets.study.table_figure import TableFigure

_PARAMETERS = PARAMETERS | {
    "update": "Step",
    "clearing": "Clearing",
    "thresholding": "Thresholding",
    "min_atom_nonzeros": "Fewest non-zeros in an atom",
}
_PRODUCTS = {
    "highest": "Highest",
    "published_highest": "    in the report",
    "highest_50": "Mean of the 50 highest",
    "published_highest_50": "    in the report",
    "mean_of_pairs": "Mean over all pairs",
    "mean_of_largest": "Mean of each atom's largest",
    "published_mean": "    the report's “mean”",
}


def figures(runs: Runs, lines: Lines) -> Iterator[Figure]:
    firsts = {run.group: run for run in reversed(list(runs.values()))}
    if Group.LOW_K not in firsts or Group.HIGH_K not in firsts:
        return
    both_k: dict[str, str] = {
        group: f"k = {firsts[group].settings['atom_nonzeros']}"
        for group in (Group.LOW_K, Group.HIGH_K)
    }
    yield TableFigure(
        name="fig05_experiment1_parameters",
        title="Figure 5. Experiment 1: parameters",
        caption="A is the algorithm before the report's changes, rebuilt from its prose. B to G "
        "vary thresholding and clearing.",
        section=Section.EXPERIMENT1,
        plot=partial(run_columns, panels=both_k, rows=_PARAMETERS),
        tables={"table": "fig05_parameters.csv"},
        data=Stamp(ALL_FACES),
    )
    for group, part, number in ((Group.LOW_K, "low_k", 6), (Group.HIGH_K, "high_k", 7)):
        yield _errors(
            f"fig0{number}_error_{part}",
            f"Figure {number}. Experiment 1: error with {both_k[group]}",
            "A is the original algorithm. B and C threshold each atom; D and E threshold globally "
            "with a low minimum per atom, F and G with a high one. C, E and G clear a random "
            "subset of the atoms.",
            group,
            lines,
        )
        free = [name.label for name, run in runs.items() if "min_atom_nonzeros" in run.settings]
        if shown := [line for line in in_group(lines, group) if line.label in free]:
            yield Figure(
                name=f"fig0{number + 2}_nonzeros_{part}",
                title=f"Figure {number + 2}. Experiment 1: non-zeros per atom with {both_k[group]}",
                caption="How global thresholding shares the non-zeros among the atoms, on log "
                "scales. Each title gives the share of atoms that have exactly the minimum.",
                section=Section.EXPERIMENT1,
                plot=partial(histograms.draw_nonzeros, lines=shown),
                tables={"nonzeros": Table.NONZEROS.file(Experiment.ONE)},
                data=Stamp(group),
            )
    atoms = firsts[Group.LOW_K].settings["n_components"]
    yield TableFigure(
        name="fig10_inner_products",
        title=f"Figure 10. Experiment 1: inner products between the {atoms:,} atoms",
        caption="Absolute inner products of distinct unit atoms, beside the report's. The report "
        "does not define its mean, so both readings of it are given.",
        section=Section.EXPERIMENT1,
        plot=partial(run_columns, panels=both_k, rows=_PRODUCTS, digits=".4f"),
        tables={"table": "fig10_inner_products.csv"},
        data=Stamp(ALL_FACES),
    )
    if Group.LARGER in firsts:
        yield _errors(
            "fig11_error_larger",
            "Figure 11. Experiment 1: error with more faces and atoms",
            "Atom-wise thresholding (C) against global thresholding with a high minimum (G).",
            Group.LARGER,
            lines,
        )


def _errors(name: str, title: str, caption: str, group: Group, lines: Lines) -> Figure:
    kinds = (Table.CURVES, Table.DIFFERENCES)
    return Figure(
        name=name,
        title=title,
        caption=f"{caption}{BAND} Below are the differences between paired seeds, at the time when "
        "the quicker of two runs ends and at their ends.",
        section=Section.EXPERIMENT1,
        plot=partial(curves.draw_errors, lines=in_group(lines, group), panels=BY_TIME),
        tables={str(kind): kind.file(Experiment.ONE) for kind in kinds},
        data=Stamp(group),
    )
