"""What the figures promise of their colours, sides, marks and tables."""

import pandas as pd
import pytest
from study.test_plan import settings

from trainlets.plots.cells import as_latex
from trainlets.plots.histograms import draw_nonzeros
from trainlets.plots.style import Line
from trainlets.study.report.figures import report_figures
from trainlets.study.report.plan import plan_lighter, plan_runs


def figures(changes="{}"):
    config = settings("medium", changes)
    return {f.name: f for f in report_figures(config, plan_runs(config), plan_lighter(config))}


def lines_in(figure):
    keywords = figure.plot.keywords
    panels = keywords["panels"].values() if "coder" in keywords else []
    return keywords.get("lines") or [line for lines in panels for line in lines]


def with_rows(labels):
    rows = {label: {"batch_size": 8} for label in labels}
    return figures(str({f"experiment{number}": {"runs": rows} for number in (1, 2, 3)}))


def colours(drawn):
    return {(name, *line[:2], line.colour) for name, f in drawn.items() for line in lines_in(f)}


@pytest.mark.parametrize("count", [0, 3, 20])
def test_no_two_runs_of_a_figure_share_a_colour(count):
    for name, figure in with_rows([f"H{number}" for number in range(count)]).items():
        assert len({line.colour for line in lines_in(figure)}) == len(lines_in(figure)), name


def test_a_run_has_one_colour_and_keeps_it_when_rows_come_or_go():
    stock, one, two = colours(figures()), colours(with_rows(["I"])), colours(with_rows(["H", "I"]))
    assert colours(figures("experiment1: {runs: {A: null, C: null}}")) < stock < one < two
    assert len({each[1:] for each in two}) == len({each[1:3] for each in two})


def test_a_users_row_is_described_by_its_keys():
    row = "experiment1: {runs: {H: {batch_size: 8, update: {name: published, momentum: 0.5}}}}"
    line = lines_in(figures(row)["fig06_error_low_k"])[-1]
    assert (line.name, line.words) == ("H", "batch_size=8, update=published(momentum=0.5)")


def test_omp_is_on_the_left_in_figures_16_and_17():
    drawn = figures()
    assert list(drawn["fig16_atoms"].plot.keywords["panels"]) == ["OMP", "SP"]
    uses = [line.label for line in lines_in(drawn["fig17_atom_use"])]
    assert uses == ["OMP", "SP", "OMP_parallel", "SP_Gram"]


def test_the_histogram_of_nonzeros_holds_every_atom_and_marks_the_minimum():
    about = {"group": "g", "label": "D", "seed": 0, "least": 10}
    table = pd.DataFrame(about | {"value": [10, 11, 900], "atoms": [6, 3, 1]})
    (axes,) = draw_nonzeros(table, [Line("g", "D", "red", "-", "D")]).axes
    assert axes.get_title() == "D: 60% at the minimum, 10 (dashed)"
    assert list(axes.lines[0].get_xdata()) == [10, 10]
    assert sum(bar.get_height() for bar in axes.patches) == 10


def test_a_name_stays_text_in_latex():
    latex = as_latex([pd.DataFrame({"Run": ["50% & $x"], "my_row": [r"\input{a}"]})])
    assert r"Run & my\_row \\" in latex
    assert r"50\% \& \$x & \textbackslash input\{a\} \\" in latex
