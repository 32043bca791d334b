"""A figure of either study, as a value: what it is drawn from, by what, and what it says."""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import StrEnum
from functools import partial
from typing import Any, ClassVar, NamedTuple

from trainlets.plots.style import save_figure
from trainlets.study.tables import Tables


class Section(StrEnum):
    """Where the HTML report lists a figure."""

    DATA = "Data"
    EXPERIMENT1 = "Experiment 1"
    EXPERIMENT2 = "Experiment 2"
    EXPERIMENT3 = "Experiment 3"
    BEYOND = "Beyond"
    OWN = "Your own"
    SLIDES = "Slides"


class Stamp(NamedTuple):
    """A sentence of data.json, on faces whose number is known only once they are cropped."""

    key: str


@dataclass(frozen=True, kw_only=True)
class Figure:
    formats: ClassVar[tuple[str, ...]] = ("png", "pdf")

    # Of its files, and of the rule that draws it.
    name: str
    title: str
    caption: str
    section: Section
    # A function of `trainlets.plots`, and the file of each table that it has yet to be given.
    plot: partial[Any]
    tables: dict[str, str]
    # What the data were, printed under the figure.
    data: Stamp | str

    @property
    def inputs(self) -> dict[str, str]:
        return self.tables | ({"summary": "data.json"} if isinstance(self.data, Stamp) else {})

    @property
    def recipe(self) -> dict[str, object]:
        """Its fields with a stable `repr`, by which Snakemake tells that it must be drawn again."""
        return vars(self) | {"plot": (self.plot.func.__name__, self.plot.keywords)}

    def stamp(self, inputs: Tables, scale: str) -> str:
        data = self.data
        if isinstance(data, Stamp):
            data = inputs["summary"]["stamps"][data.key]
        return f"Scale: {scale} · {data}"

    def draw(self, inputs: Tables, scale: str, paths: Mapping[str, str]) -> None:
        """`paths` holds a file for each of the `formats` that is wanted."""
        picture = self.plot(**{name: inputs[name] for name in self.tables})
        save_figure(picture, paths.values(), self.title, self.stamp(inputs, scale))
