"""What the workflow must know about a store before it is built."""

from dataclasses import dataclass, fields
from functools import cached_property
from pathlib import Path
from typing import Any

from trainlets.faces.settings import CropSettings
from trainlets.faces.sources import Part, list_parts

_MEGABYTES = {"orl": 5, "wiki": 1_000, "imdb": 7_500}


@dataclass(frozen=True)
class StorePlan:
    """A store of public collections, by name, and of the user's own paths."""

    collections: list[str]
    paths: list[str]

    @property
    def names(self) -> list[str]:
        return self.collections + [Path(path).absolute().name for path in self.paths]

    @cached_property
    def parts(self) -> list[Part]:
        return list_parts(self.paths)

    @property
    def signatures(self) -> list[str]:
        """A rerun trigger: unlike a folder's date, these notice a change at any depth."""
        return [part.signature for part in self.parts]

    @property
    def megabytes(self) -> float:
        public = sum(_MEGABYTES[name] for name in self.collections)
        return public + sum(part.size for part in self.parts) / 1e6

    def memory_mb(self, workers: int) -> int:
        """Each worker may hold a photo at the pixel limit; the index grows with the photos."""
        return round(700 + 700 * workers + min(self.megabytes / 20, 4_000))

    def minutes(self, workers: int) -> int:
        """About twice what small JPEGs need, and at most a day: a job that is cut off resumes."""
        seconds = self.megabytes / (0.4 * workers) + self.megabytes / 50
        return round(min(10 + seconds / 60, 24 * 60))


def plan_stores(config: dict[str, Any]) -> dict[str, StorePlan]:
    """The study's "faces", and "cfd" if the user has it."""
    if config["photos"]:
        plans = {"faces": StorePlan([], _paths(config["photos"]))}
    else:
        plans = {"faces": StorePlan(list(config["sources"]), _paths(config["megaface"]))}
    if config["cfd"]:
        plans["cfd"] = StorePlan([], _paths(config["cfd"]))
    return plans


def crop_options(section: dict[str, Any]) -> dict[str, Any]:
    """The keys of the config's `faces` that are `CropSettings`."""
    return {field.name: section[field.name] for field in fields(CropSettings)}


def _paths(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])
