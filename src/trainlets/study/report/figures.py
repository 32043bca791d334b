"""Every figure of the report, and those that go beyond it."""

from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any

from trainlets.plots import cells, curves, faces, histograms
from trainlets.study.figure import Figure, Section, Stamp
from trainlets.study.report.names import (
    ALL_FACES,
    BOTH_EXPERIMENTS,
    PUBLISHED_RUN,
    VARIANTS,
    Coder,
    Label,
    Table,
    next_atoms,
)
from trainlets.study.report.plan import Experiment, Group, Run, RunName, experiment_of

Runs = Mapping[RunName, Run]

_SECTIONS = {Experiment.TWO: Section.EXPERIMENT2, Experiment.THREE: Section.EXPERIMENT3}
_BY_TIME: list[curves.Panel] = [("seconds", "train"), ("seconds", "test")]
_BY_BOTH: list[curves.Panel] = [("seconds", "test"), ("examples", "test")]
_CODERS: list[Coder] = ["sp", "omp"]
_BAND = " A band is the standard deviation over seeds."
_BOTH_DICTIONARIES: dict[str, str] = {Label.OMP: "Trained with OMP", Label.SP: "Trained with SP"}
_PARAMETERS = {
    "train": "Training faces",
    "test": "Test faces",
    "n_components": "Atoms (m)",
    "atom_nonzeros": "Non-zeros per atom (k)",
    "n_nonzero_coefs": "Non-zeros per face (p)",
    "n_sweeps": "Sweeps",
    "batch_size": "Batch size",
    "pursuit": "Pursuit",
    "test_pursuit": "Pursuit for testing",
    "clearings_per_sweep": "Clearings per sweep",
    "clearing_subset": "Atoms that clearing inspects",
    "seeds": "Seeds",
}
_VARIED = {
    "atom_nonzeros": "Non-zeros per atom, k",
    "n_components": "Atoms, m",
    "n_nonzero_coefs": "Non-zeros per face, p",
    "max_similarity": "Similarity above which an atom goes",
    "min_uses": "Uses below which an atom goes",
}


def report_figures(config: Mapping[str, Any], runs: Runs) -> list[Figure]:
    samples = Figure(
        name="fig04_faces",
        title="Figure 4. Random photos and their crops",
        caption="Photos drawn at random from the collection, and the faces cropped from them.",
        section=Section.DATA,
        plot=partial(faces.draw_samples),
        tables={"samples": "fig04_samples.npz"},
        data=Stamp(ALL_FACES),
    )
    shown = config["evaluation"]["atoms_shown"]
    return [
        samples,
        *_experiment1(runs),
        *_experiment2(runs, shown),
        *_experiment3(shown),
        *_beyond(runs, config["beyond"]["vary"]),
    ]


def _experiment1(runs: Runs) -> Iterator[Figure]:
    both_k: dict[str, str] = {
        group: f"k = {runs[RunName(group, Label.B)].settings['atom_nonzeros']}"
        for group in (Group.LOW_K, Group.HIGH_K)
    }

    def errors(name: str, group: Group, title: str, caption: str) -> Figure:
        notes: dict[curves.RunKey, str] = {
            name: _in_words(runs[name]) for name in _names_in(runs, group)
        }
        return Figure(
            name=name,
            title=title,
            caption=caption + _BAND,
            section=Section.EXPERIMENT1,
            plot=partial(curves.draw_errors, runs=list(notes), panels=_BY_TIME, notes=notes),
            tables={"curves": Table.CURVES.file(Experiment.ONE)},
            data=Stamp(group),
        )

    rows = _PARAMETERS | {
        "update": "Step",
        "clearing": "Clearing",
        "thresholding": "Thresholding",
        "min_atom_nonzeros": "Fewest non-zeros in an atom",
    }
    yield Figure(
        name="fig05_experiment1_parameters",
        title="Figure 5. Experiment 1: parameters",
        caption="A is the algorithm before the report's changes. B to G vary thresholding and "
        "clearing.",
        section=Section.EXPERIMENT1,
        plot=partial(cells.draw_table, panels=both_k, rows=rows),
        tables={"table": "fig05_parameters.csv"},
        data=Stamp(ALL_FACES),
    )
    for group, part, number in ((Group.LOW_K, "low_k", 6), (Group.HIGH_K, "high_k", 7)):
        yield errors(
            f"fig0{number}_error_{part}",
            group,
            f"Figure {number}. Experiment 1: error with {both_k[group]}",
            "A is the original algorithm. B and C threshold each atom; D and E threshold globally "
            "with a low minimum per atom, F and G with a high one. C, E and G clear a random "
            "subset of the atoms.",
        )
        yield Figure(
            name=f"fig0{number + 2}_nonzeros_{part}",
            title=f"Figure {number + 2}. Experiment 1: non-zeros per atom with {both_k[group]}",
            caption="How global thresholding shares the non-zeros among the atoms, on a log scale.",
            section=Section.EXPERIMENT1,
            plot=partial(histograms.draw_nonzeros, group=group),
            tables={"nonzeros": Table.NONZEROS.file(Experiment.ONE)},
            data=Stamp(group),
        )
    atoms = runs[PUBLISHED_RUN].settings["n_components"]
    rows = {
        "highest": "Highest",
        "published_highest": "    in the report",
        "highest_50": "Mean of the 50 highest",
        "published_highest_50": "    in the report",
        "mean_of_pairs": "Mean over all pairs",
        "mean_of_largest": "Mean of each atom's largest",
        "published_mean": "    the report's “mean”",
    }
    yield Figure(
        name="fig10_inner_products",
        title=f"Figure 10. Experiment 1: inner products between the {atoms:,} atoms",
        caption="Absolute inner products of distinct unit atoms, beside the report's. The report "
        "does not define its mean, so both readings of it are given.",
        section=Section.EXPERIMENT1,
        plot=partial(cells.draw_table, panels=both_k, rows=rows, digits=".4f"),
        tables={"table": "fig10_inner_products.csv"},
        data=Stamp(ALL_FACES),
    )
    yield errors(
        "fig11_error_larger",
        Group.LARGER,
        "Figure 11. Experiment 1: error with more faces and atoms",
        "Atom-wise thresholding (C) against global thresholding with a high minimum (G).",
    )


def _experiment2(runs: Runs, shown: int) -> Iterator[Figure]:
    rows = _PARAMETERS | {
        "tests_per_sweep": "Tests per sweep",
        "threads": "Threads",
        "use_gram": "Gram matrix",
        "max_time": "Time budget (s)",
        "sp_cg_iter": "CGLS iterations of SP",
        "sp_max_iter": "Most iterations of SP",
    }
    yield Figure(
        name="fig12_experiment2_parameters",
        title="Figure 12. Experiment 2: parameters",
        caption="SP and OMP are the report's pairing. OMP_parallel gets SP's threads, and the runs "
        "without a Gram matrix get a time budget.",
        section=Section.EXPERIMENT2,
        plot=partial(cells.draw_table, panels={Group.TWO: "Run"}, rows=rows),
        tables={"table": "fig12_parameters.csv"},
        data=Stamp(Group.TWO),
    )
    budgeted = (Label.SP_NO_GRAM, Label.OMP_NO_GRAM)
    yield Figure(
        name="fig13_omp_vs_sp_error",
        title="Figure 13. Experiment 2: error with OMP and with SP",
        caption="Training error is by each run's own pursuit, test error by SP for all. The "
        "report's table stops SP at its fifth sweep, which is ringed; its text goes on to eight."
        + _BAND,
        section=Section.EXPERIMENT2,
        plot=partial(
            curves.draw_errors,
            runs=[name for name in _names_in(runs, Group.TWO) if name.label not in budgeted],
            panels=[*_BY_TIME, ("examples", "test")],
            ringed={RunName(Group.TWO, Label.SP): 5},
        ),
        tables={"curves": Table.CURVES.file(Experiment.TWO)},
        data=Stamp(Group.TWO),
    )
    for number, coder in zip((14, 15), _CODERS, strict=True):
        title = f"Figure {number}. Experiment 2: compression, coded by {coder.upper()}"
        yield _compression(f"fig{number}_compression_{coder}", title, coder, [Group.TWO])
    title = f"Figure 16. Experiment 2: the {shown} atoms of highest entropy"
    yield _atoms("fig16_atoms", title, Group.TWO, _BOTH_DICTIONARIES)
    yield Figure(
        name="fig17_atom_use",
        title="Figure 17. Experiment 2: use of the atoms",
        caption="How many test faces use each atom when SP codes them with the training non-zeros.",
        section=Section.EXPERIMENT2,
        plot=partial(histograms.draw_uses),
        tables={"uses": Table.USES.file(Experiment.TWO)},
        data=Stamp(Group.TWO),
    )
    title = f"Figure 18. Experiment 2: the next {shown} atoms by entropy"
    yield _atoms("fig18_next_atoms", title, Group.TWO, {next_atoms(Label.SP): "Trained with SP"})


def _experiment3(shown: int) -> Iterator[Figure]:
    for number, coder in zip((19, 21), _CODERS, strict=True):
        title = f"Figure {number}. Experiment 3: compression, coded by {coder.upper()}"
        yield _compression(f"fig{number}_compression_{coder}", title, coder, [Group.THREE])
    title = "Figure 20. Experiments 2 and 3 on the same unseen faces, coded by SP"
    yield _compression("fig20_overall_compression", title, "sp", [Group.TWO, Group.THREE])
    title = f"Figure 22. Experiment 3: the {shown} atoms of highest entropy"
    yield _atoms("fig22_atoms", title, Group.THREE, _BOTH_DICTIONARIES)
    for index, number in enumerate((23, 24, 25)):
        yield Figure(
            name=f"fig{number}_reconstructions",
            title=f"Figure {number}. Experiment 3: faces rebuilt with each dictionary",
            caption="Unseen faces coded by SP, with the dictionaries that SP and OMP trained.",
            section=Section.EXPERIMENT3,
            plot=partial(faces.draw_reconstructions, runs=[Label.SP, Label.OMP], first=3 * index),
            tables={"reconstructions": Table.RECONSTRUCTIONS.file(Experiment.THREE)},
            data=Stamp(Group.THREE),
        )


def _beyond(runs: Runs, varied: Mapping[str, Sequence[str | float]]) -> Iterator[Figure]:
    yield Figure(
        name="beyond_adaptive_vs_published",
        title="The adaptive update against the published one",
        caption="Experiment 1's run B beside the adaptive update, with OMP and with "
        "order-recursive pursuit (the library's defaults). OMP measures the test error of all."
        + _BAND,
        section=Section.BEYOND,
        plot=partial(
            curves.draw_errors,
            runs=[PUBLISHED_RUN, *_names_in(runs, Group.LEARNERS)],
            panels=_BY_BOTH,
            notes={PUBLISHED_RUN: "the published update"},
        ),
        tables={"curves": Table.CURVES.file(Experiment.BEYOND)},
        data=Stamp(PUBLISHED_RUN.group),
    )
    rivals = [RunName(Group.TWO, label) for label in (Label.SP, Label.OMP_PARALLEL)]
    yield Figure(
        name="beyond_parallel_omp_vs_sp",
        title="OMP against SP on equal threads",
        caption="The comparison that the report left for later. SP measures the test error of both."
        + _BAND,
        section=Section.BEYOND,
        plot=partial(curves.draw_errors, runs=rivals, panels=_BY_BOTH),
        tables={"curves": Table.CURVES.file(Experiment.TWO)},
        data=Stamp(Group.TWO),
    )
    for name, title, axes in (
        ("replacement", "Replacement strategies inside OSDL", {"clearing": "Replacement strategy"}),
        ("settings", "The effect of sizes and clearing thresholds", _VARIED),
    ):
        if settings := {key: text for key, text in axes.items() if varied.get(key)}:
            yield Figure(
                name=f"beyond_{name}",
                title=title,
                caption="The published update with one setting changed at a time. The square is "
                "the unchanged run; a bar is the standard deviation over seeds.",
                section=Section.BEYOND,
                plot=partial(curves.draw_effects, settings=settings),
                tables={"effects": Table.EFFECTS.file(Experiment.BEYOND)},
                data=Stamp(Group.EFFECTS),
            )


def _compression(name: str, title: str, coder: Coder, groups: Sequence[Group]) -> Figure:
    """The last of `groups` supplies the test faces."""
    experiment = experiment_of(groups[-1])
    return Figure(
        name=name,
        title=title,
        caption=f"The error of coding unseen faces by {coder.upper()} with each final dictionary. "
        "Plain wavelets (the largest sym4 terms) and PCA (the first components) get as many "
        "coefficients.",
        section=_SECTIONS[experiment],
        plot=partial(
            curves.draw_compression,
            coder=coder,
            groups={group: _SECTIONS[experiment_of(group)] for group in groups},
        ),
        tables={"compression": Table.COMPRESSION.file(experiment)},
        data=Stamp(BOTH_EXPERIMENTS if len(groups) > 1 else groups[0]),
    )


def _atoms(name: str, title: str, group: Group, panels: Mapping[str, str]) -> Figure:
    return Figure(
        name=name,
        title=title,
        caption="Atoms in order of the entropy of their gray levels, each stretched to its own "
        "range.",
        section=_SECTIONS[experiment_of(group)],
        plot=partial(faces.draw_atoms, panels=panels),
        tables={"pictures": Table.ATOM_PICTURES.file(experiment_of(group))},
        data=Stamp(group),
    )


def _names_in(runs: Runs, group: Group) -> list[RunName]:
    return [name for name in runs if name.group == group]


def _in_words(run: Run) -> str:
    """Say how one of the report's variants differs from the others."""
    if run.label not in VARIANTS:
        return ""
    least, subset = map(run.settings.get, ("min_atom_nonzeros", "clearing_subset"))
    words = [f"global, ≥ {least} each" if least else "atom-wise", "subset" if subset else "all"]
    return "the original" if run.label == Label.A else "; clears ".join(words)
