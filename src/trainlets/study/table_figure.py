"""A figure that is a table, and so also comes as LaTeX."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from trainlets.plots.cells import as_latex, draw_tables
from trainlets.plots.style import save_figure
from trainlets.study.figure import Figure
from trainlets.study.tables import Tables


@dataclass(frozen=True, kw_only=True)
class TableFigure(Figure):
    """Its `plot` returns data frames of text."""

    formats: ClassVar[tuple[str, ...]] = ("png", "pdf", "tex")

    def draw(self, inputs: Tables, scale: str, paths: Mapping[str, str]) -> None:
        frames = self.plot(**{name: inputs[name] for name in self.tables})
        pictures = [path for kind, path in paths.items() if kind != "tex"]
        save_figure(draw_tables(frames), pictures, self.title, self.stamp(inputs, scale))
        if "tex" in paths:
            Path(paths["tex"]).write_text(as_latex(frames), encoding="utf-8")
