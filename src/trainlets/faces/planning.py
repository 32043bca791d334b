"""What the workflow must know about a store before it is built."""

from dataclasses import dataclass, fields, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.orl_and_models import MODELS
from trainlets.faces.photos.public_collections import COLLECTIONS
from trainlets.faces.photos.sources import Part, list_parts, locate
from trainlets.faces.store.links import is_current
from trainlets.faces.store.recipe import check_none_is_a_store

DOWNLOADS, MODEL_FOLDER = Path("data/downloads"), Path("data/models")


@dataclass(frozen=True)
class StorePlan:
    """A store of public collections, by name, and of the user's own paths."""

    collections: list[str]
    paths: list[str]
    settings: CropSettings

    @property
    def names(self) -> list[str]:
        return self.collections + [locate(path).name for path in self.paths]

    @cached_property
    def parts(self) -> list[Part]:
        return list_parts(self.paths)

    @property
    def downloads(self) -> list[Path]:
        return [DOWNLOADS / COLLECTIONS[name].file for name in self.collections]

    @property
    def fetched_models(self) -> list[Path]:
        """The detector's own models, unless the user names others."""
        needed = self.settings.detector == "mediapipe" and not self.settings.models
        return [MODEL_FOLDER / name for name in MODELS] * needed

    @property
    def settings_with_models(self) -> CropSettings:
        """With the fetched models, once they are there."""
        if self.fetched_models and all(map(Path.exists, self.fetched_models)):
            return replace(self.settings, models=tuple(map(str, self.fetched_models)))
        return self.settings

    def is_met_by(self, link: Path) -> bool:
        """Tell whether the store that `link` names is the one planned."""
        for path in (*self.paths, *self.settings.models):
            if not locate(path).exists():
                raise FileNotFoundError(f"there is no file or folder {locate(path)}")
        check_none_is_a_store(self.paths)
        return is_current(link, self.downloads, self.paths, self.settings_with_models)

    @property
    def megabytes(self) -> float:
        public = sum(COLLECTIONS[name].megabytes for name in self.collections)
        return public + sum(part.size for part in self.parts) / 1e6

    def memory_mb(self, workers: int) -> int:
        """Each worker may hold a photo at the pixel limit; the index grows with the photos."""
        return round(700 + 700 * workers + min(self.megabytes / 20, 4_000))

    def minutes(self, workers: int) -> int:
        """About twice what small JPEGs need, and at most a day: a job that is cut off resumes."""
        seconds = self.megabytes / (0.4 * workers) + self.megabytes / 50
        return round(min(10 + seconds / 60, 24 * 60))


def plan_stores(config: dict[str, Any]) -> dict[str, StorePlan]:
    """The study's "faces", "cfd" if the user has it, and "orl" for pictures to publish."""
    # The config has no `size` or `colour`: the experiments are those of 128×128 gray faces.
    names = {key.name for key in fields(CropSettings)} - {"size", "colour"}
    settings = CropSettings(**{name: config["faces"][name] for name in names})
    if config["photos"]:
        plans = {"faces": StorePlan([], _paths(config["photos"]), settings)}
    else:
        plans = {"faces": StorePlan(list(config["sources"]), _paths(config["megaface"]), settings)}
    if config["cfd"]:
        plans["cfd"] = StorePlan([], _paths(config["cfd"]), settings)
    if config["publish"]["parts"]:
        plans["orl"] = StorePlan(["orl"], [], settings)
    return plans


def _paths(value: str | list[str] | None) -> list[str]:
    return [value] if isinstance(value, str) else list(value or [])
