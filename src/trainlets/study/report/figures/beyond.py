"""Figures that take up the report's future work, and those of users' own groups."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial

from trainlets.plots import curves, effects
from trainlets.study.figure import Figure, Section, Stamp
from trainlets.study.report.figures.common import BAND, BY_BOTH, Lines, in_group
from trainlets.study.report.names import PUBLISHED_RUN, Label, Table
from trainlets.study.report.plan import Experiment, Group

_VARIED = {
    "atom_nonzeros": "Non-zeros per atom, k",
    "n_components": "Atoms, m",
    "n_nonzero_coefs": "Non-zeros per face, p",
    "max_similarity": "Similarity that clears",
    "min_uses": "Fewest uses that stay",
}


def figures(lines: Lines, varied: Mapping[str, Sequence[str | float]]) -> Iterator[Figure]:
    if learners := in_group(lines, Group.LEARNERS):
        published = in_group(lines, PUBLISHED_RUN.group, [PUBLISHED_RUN.label])
        published = [line._replace(words="the published start and step") for line in published]
        yield Figure(
            name="beyond_adaptive_vs_published",
            title="The adaptive update against the published one",
            caption="Experiment 1's run B beside the adaptive update's start (single wavelets), "
            "its step, both, and both with order-recursive pursuit, exact or from a shortlist (the "
            "library's defaults for short and long codes). The "
            "adaptive step does not clear. OMP measures the test error of all." + BAND,
            section=Section.BEYOND,
            plot=partial(curves.draw_errors, lines=published + learners, panels=BY_BOTH),
            tables={"curves": Table.CURVES.file(Experiment.BEYOND)},
            data=Stamp(Group.LEARNERS),
        )
    if rivals := in_group(lines, Group.TWO, (Label.SP_GRAM, Label.OMP_PARALLEL, Label.SHORTLIST)):
        yield Figure(
            name="beyond_parallel_omp_vs_sp",
            title="The pursuits on equal threads, all with the Gram matrix",
            caption="The comparison that the report left for later. SP measures the test error of "
            "all." + BAND,
            section=Section.BEYOND,
            plot=partial(curves.draw_errors, lines=rivals, panels=BY_BOTH),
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
                plot=partial(effects.draw_effects, settings=settings),
                tables={"effects": Table.EFFECTS.file(Experiment.BEYOND)},
                data=Stamp(Group.EFFECTS),
            )


def own_figures(lines: Lines, names: Iterable[str]) -> Iterator[Figure]:
    for name in names:
        if own := in_group(lines, group := f"{Experiment.OWN}_{name}"):
            yield Figure(
                name=group,
                title=name.replace("_", " "),
                caption="Each row changes Experiment 1's run B at the lower k." + BAND,
                section=Section.OWN,
                plot=partial(curves.draw_errors, lines=own, panels=BY_BOTH),
                tables={"curves": Table.CURVES.file(Experiment.OWN)},
                data=Stamp(group),
            )
