"""What a study publishes: its records, where each lies, and the settings that each stands for.

The Snakefile imports this module, so it imports nothing slow.
"""

import json
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from trainlets.study.processor import processor_name
from trainlets.study.report.names import PUBLISHED_RUN, is_coded, stock_first
from trainlets.study.report.plan import Experiment, Group, Run, RunName, plan_lighter, plan_runs

# A record's folder holds this file, and a study's the other.
RECORD, STUDY = "record.json", "study.json"
SLIDES = "slides"


def run_path(run: Run, seed: int) -> str:
    return f"{run.name}/seed{seed}"


def lighter_path(seed: int) -> str:
    return f"{Group.LIGHTER}/seed{seed}"


def baselines_path(experiment: str) -> str:
    return f"{experiment}/baselines"


class Contents:
    """The records of the study that `config` describes, by their paths in its `folder`."""

    def __init__(self, config: Mapping[str, Any], folder: Path | None = None) -> None:
        self.config, self.name = config, config["name"] or config["scale"]
        self.folder = folder or Path(config["publish"]["folder"], "studies", self.name)
        self.runs = {run.name: run for run in stock_first(plan_runs(config).values())}
        self.lighter = stock_first(plan_lighter(config))
        self.lighter_seeds = self.lighter[0].all_seeds if self.lighter else range(0)
        # Through JSON, so that they compare equal to those that were saved.
        self.settings: dict[str, dict[str, Any]] = json.loads(json.dumps(dict(self._settings())))

    def is_published(self, path: str) -> bool:
        return (self.folder / path / RECORD).exists()

    def coded(self, experiment: str) -> list[Run]:
        return [run for run in self.runs.values() if run.experiment == experiment and is_coded(run)]

    def leader(self, run: Run) -> Run:
        """The run with which this one is published, since it is made from that one's outputs."""
        label = run.same_run_as or run.time_of
        return self.leader(self.runs[RunName(run.group, label)]) if label else run

    def together(self, leader: Run, seed: int) -> list[Run]:
        """The runs that one job publishes, with their `leader` first."""
        runs = [run for run in self.runs.values() if self.leader(run) == leader]
        return sorted((run for run in runs if seed in run.all_seeds), key=lambda run: run != leader)

    def targets(self) -> dict[str, list[str]]:
        """The paths of the records under each name that a user may ask for."""
        found: dict[str, list[str]] = {SLIDES: [SLIDES]}
        for run in self.runs.values():
            paths = [run_path(run, seed) for seed in run.all_seeds]
            paths += [baselines_path(run.experiment)] * is_coded(run)
            for name in {str(run.name), run.group, run.experiment}:
                found.setdefault(name, []).extend(paths)
        if self.lighter:
            found[Group.LIGHTER] = [*map(lighter_path, self.lighter_seeds)]
        return found

    def needed(self) -> list[str]:
        """The records behind the parts that this study shows. Some draw on another part's runs."""
        also: dict[str, list[str]] = {
            Experiment.TWO: [Group.LIGHTER],
            Experiment.THREE: [Experiment.TWO],
            Experiment.BEYOND: [Experiment.TWO, str(PUBLISHED_RUN)],
        }
        targets, parts = self.targets(), self.config["publish"]["parts"]
        names = [name for part in parts for name in (part, *also.get(part, []))]
        return list(dict.fromkeys(path for name in names for path in targets.get(name, [])))

    def jobs_for(self, paths: Iterable[str]) -> list[str]:
        """Those of `paths` that are not published, each as the path of the job that writes it."""
        runs = [(run, seed) for run in self.runs.values() for seed in run.all_seeds]
        leaders = {run_path(run, seed): run_path(self.leader(run), seed) for run, seed in runs}
        due = (leaders.get(path, path) for path in paths if not self.is_published(path))
        return list(dict.fromkeys(due))

    def published(self) -> dict[str, dict[str, Any]]:
        """What each record that is there says of itself."""
        files = {file.parent.relative_to(self.folder): file for file in self.folder.rglob(RECORD)}
        whole = sorted(path for path in files if not path.name.startswith("."))
        return {path.as_posix(): json.loads(files[path].read_bytes()) for path in whole}

    def check(self) -> None:
        """Raise unless the study can be published, and is the one whose records are there."""
        if not self.config["judge"]:
            raise ValueError("config.publish.parts needs judge: true, as at the medium scale")
        tests = {run.test for run in self.runs.values() if is_coded(run)}
        if self.config["cfd"] or len(tests) > 1:
            raise ValueError(
                "a published dictionary is tested once, so Experiments 2 and 3 must have the same "
                "test faces: give their runs one value of test, and no cfd"
            )
        for path, record in self.published().items():
            then, now = record["settings"], self.settings.get(path)
            if now is None:
                problem = "these settings have no such run"
            elif changed := sorted(key for key in then | now if then.get(key) != now.get(key)):
                problem = f"with another {', '.join(changed)}"
            else:
                continue
            raise ValueError(
                f"{self.folder / path} is published, but {problem}. Restore the settings, choose "
                "another name, or delete that folder"
            )

    def processor_warnings(self, due: Iterable[Run]) -> Iterator[str]:
        """A line for each group whose `due` runs this machine would time unlike its others."""
        published, here = self.published(), processor_name()
        for group in dict.fromkeys(run.group for run in due if run.alone):
            steps = (
                record["constants"].get("steps")
                for path, record in published.items()
                if path.startswith(f"{group}/")
            )
            if others := {each["processor"] for each in steps if each} - {here}:
                yield (
                    f"{group} has runs that were timed on {' and '.join(sorted(others))}, and this "
                    f"is {here}. No claim on time will be judged between the two."
                )

    def _settings(self) -> Iterator[tuple[str, dict[str, Any]]]:
        evaluation = self.config["evaluation"]
        for run in self.runs.values():
            for seed in run.all_seeds:
                yield run_path(run, seed), _keys(run, seed) | (evaluation if is_coded(run) else {})
        for experiment in Experiment:
            for run in self.coded(experiment)[:1]:
                faces = {"train": run.train, "test": run.test, "mirror": run.mirror}
                yield baselines_path(experiment), faces | evaluation
        for seed in self.lighter_seeds:
            yield lighter_path(seed), {"runs": [_keys(run, seed) for run in self.lighter]}
        slides = self.config["slides"]
        yield SLIDES, slides | {"photos": without_folders(slides["photos"])}


def without_folders(paths: str | list[str] | None) -> list[str] | None:
    """Where the photos lay is the publisher's own affair, and may change between runs."""
    return [
        Path(path).name for path in ([paths] if isinstance(paths, str) else paths or [])
    ] or None


def _keys(run: Run, seed: int) -> dict[str, Any]:
    keys = vars(run.at_seed(seed)) | run.settings
    return {key: value for key, value in keys.items() if key != "settings" and value is not None}
