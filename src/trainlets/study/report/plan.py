"""From the config's rows to the list of training runs.

The Snakefile imports this module, so it imports nothing slow. An edit to it retrains every run,
so what only figures and claims need goes in `names`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from enum import StrEnum
from typing import Any, NamedTuple

FACE_PIXELS = 128 * 128
Row = dict[str, Any]


class Experiment(StrEnum):
    """A section of config, and the runs that it lists."""

    ONE = "experiment1"
    TWO = "experiment2"
    THREE = "experiment3"
    BEYOND = "beyond"
    OWN = "own"


class Group(StrEnum):
    """Runs that share a figure. A user's own groups are named `own_<name>`."""

    LOW_K = "experiment1_low_k"
    HIGH_K = "experiment1_high_k"
    LARGER = "experiment1_larger"
    TWO = "experiment2"
    LIGHTER = "experiment2_lighter"
    THREE = "experiment3"
    FEW_FACES = "experiment3_few_faces"
    ALL_FACES = "experiment3_all_faces"
    LEARNERS = "beyond_learners"
    EFFECTS = "beyond_effects"


def experiment_of(group: str) -> Experiment:
    return Experiment(group.partition("_")[0])


class RunName(NamedTuple):
    """A run's group, and the key of its row in config. As text, it is the run's folder."""

    group: str
    label: str

    def __str__(self) -> str:
        return f"{self.group}/{self.label}"


@dataclass(frozen=True)
class Run:
    """One row of an experiment: the same training, repeated over `seeds` seeds.

    `settings` holds the arguments of `OSDL`, and config/README.md describes the other fields.
    """

    group: str
    label: str
    settings: dict[str, Any]
    train: int
    test: int
    mirror: bool
    seed: int
    seeds: int
    train_at_most: bool = False
    serial: bool = False
    alone: bool = True
    time_of: str | None = None
    steps: int | None = None
    projected: int = 0
    same_run_as: str | None = None

    @property
    def name(self) -> RunName:
        return RunName(self.group, self.label)

    @property
    def experiment(self) -> Experiment:
        return experiment_of(self.group)

    @property
    def bound_by_time(self) -> bool:
        return bool(self.time_of or self.settings.get("max_time"))

    @property
    def all_seeds(self) -> range:
        return range(self.seed, self.seed + self.seeds)

    @property
    def quick_way(self) -> "Run":
        """How a projected run really learns: on all threads, and not denied the Gram matrix."""
        gram = {"use_gram": True} if self.settings.get("use_gram") is False else {}
        return replace(self, settings=self.settings | gram, serial=False, projected=0)

    def at_seed(self, seed: int) -> "Run":
        """One repeat, which knows nothing of the others, so that more seeds retrain none."""
        return replace(self, seed=seed, seeds=1)

    def sweeps_over(self, n_faces: int) -> float:
        if self.steps is None:
            return self.settings["n_sweeps"]
        return self.steps / math.ceil(n_faces / self.settings["batch_size"])


def plan_runs(config: Mapping[str, Any]) -> dict[RunName, Run]:
    """List every run by name. A row's keys win over its experiment's, and those over `defaults`."""
    runs = [
        _make_run(group, label, config["defaults"] | row) for group, label, row in _rows(config)
    ]
    by_name = {run.name: run for run in runs}
    for run in runs:
        if run.time_of:
            pacer = by_name.get(RunName(run.group, run.time_of))
            if pacer is None or pacer.time_of or not {*run.all_seeds} <= {*pacer.all_seeds}:
                raise ValueError(
                    f"{run.name}: time_of must name a run of the same experiment that has all of "
                    f"its seeds and no time_of itself, not {run.time_of!r}. "
                    "If that row is dropped, drop this one too"
                )
        if run.same_run_as:
            _check_same_run(run, by_name.get(RunName(run.group, run.same_run_as)))
    return by_name


def plan_lighter(config: Mapping[str, Any]) -> list[Run]:
    """The short runs that measure memory and time: each row at each number of atoms."""
    lighter = config["lighter"]
    shared = config["defaults"] | config["experiment2"]["settings"] | lighter["settings"]
    return [
        _make_run(Group.LIGHTER, label, shared | row | {"n_components": atoms})
        for atoms in sorted(lighter["atoms"])
        for label, row in _kept(lighter["runs"])
    ]


def faces_needed(runs: Iterable[Run]) -> tuple[int, int]:
    """Count the distinct training faces and the test faces without which some run cannot start."""
    runs = list(runs)
    train = [math.ceil(run.train / (1 + run.mirror)) for run in runs if not run.train_at_most]
    return max(train, default=1), max((run.test for run in runs), default=1)


def coefficient_counts(percentages: Iterable[float]) -> list[int]:
    """Turn percentages of a face's pixels into rising numbers of non-zeros."""
    return sorted({max(1, round(share / 100 * FACE_PIXELS)) for share in percentages})


def _check_same_run(run: Run, source: Run | None) -> None:
    if source is None or not source.projected:
        raise ValueError(
            f"{run.name}: same_run_as must name a projected run of the same experiment, "
            f"not {run.same_run_as!r}"
        )
    own, quick = (vars(each) | each.settings for each in (run, source.quick_way))
    keys = (own.keys() | quick.keys()) - {"label", "settings", "same_run_as"}
    if others := sorted(key for key in keys if own.get(key) != quick.get(key)):
        raise ValueError(
            f"{run.name} is not the quick way of {source.label}: they differ in {', '.join(others)}"
        )


def _rows(config: Mapping[str, Any]) -> Iterator[tuple[str, str, Row]]:
    first, beyond = config["experiment1"], config["beyond"]
    yield from _rows_of_experiment1(first)
    yield from _rows_of_experiments_2_and_3(config)
    published = first["settings"] | first["low_k"] | (first["runs"]["B"] or {})
    for label, row in _kept(beyond["learners"]):
        yield Group.LEARNERS, label, published | row
    if any(beyond["vary"].values()):
        yield Group.EFFECTS, "base", beyond["settings"]
    for key, values in beyond["vary"].items():
        for value in values:
            yield Group.EFFECTS, f"{key}-{value}", beyond["settings"] | {key: value}
    for name, group in config["own"].items():
        for label, row in _kept(group["runs"]):
            yield f"{Experiment.OWN}_{name}", label, published | group.get("settings", {}) | row


def _rows_of_experiment1(first: Mapping[str, Any]) -> Iterator[tuple[str, str, Row]]:
    for label in first["larger_runs"]:
        if label not in first["runs"]:
            raise ValueError(f"config.experiment1.larger_runs: there is no run {label!r}")
    for group in (Group.LOW_K, Group.HIGH_K, Group.LARGER):
        sizes = first["settings"] | first[group.removeprefix("experiment1_")]
        for label, row in _kept(first["runs"]):
            if group != Group.LARGER or label in first["larger_runs"]:
                yield group, label, sizes | row


def _rows_of_experiments_2_and_3(config: Mapping[str, Any]) -> Iterator[tuple[str, str, Row]]:
    second, third = config["experiment2"], config["experiment3"]
    few, every = second["settings"], second["settings"] | third["settings"]
    for group, section, shared in ((Group.TWO, second, few), (Group.THREE, third, every)):
        for label, row in _kept(_with_controls(section, config["judge"])):
            yield group, label, shared | row
    for label, row in _kept(third["equal_steps"] if config["judge"] else {}):
        run = config["defaults"] | few | row
        steps = math.ceil(run["n_sweeps"] * math.ceil(run["train"] / run["batch_size"]))
        yield Group.FEW_FACES, label, every | row | _faces_of(run) | {"steps": steps}
        yield Group.ALL_FACES, label, every | row | {"steps": steps}


def _with_controls(section: Mapping[str, Any], judge: bool) -> dict[str, Row | None]:
    """A row of `runs` that names a control changes it, and runs even without `judge`."""
    controls = section["controls"]
    named = {
        label: None if row is None else (controls.get(label) or {}) | row
        for label, row in section["runs"].items()
    }
    return (controls if judge else {}) | named


def _faces_of(row: Row) -> Row:
    return {"train": row["train"], "train_at_most": row.get("train_at_most", False)}


def _kept(rows: Mapping[str, Row | None]) -> list[tuple[str, Row]]:
    """A row that is null has been dropped."""
    return [(label, row) for label, row in rows.items() if row is not None]


def _make_run(group: str, label: str, row: Row) -> Run:
    own = {field.name: row.pop(field.name) for field in fields(Run) if field.name in row}
    if "min_atom_share" in row:
        # Rounded first, or 0.1 × 330 = 33.000…04 would become 34.
        least = round(row.pop("min_atom_share") * row["atom_nonzeros"], 6)
        row["min_atom_nonzeros"] = math.ceil(least)
    return Run(str(group), label, dict(sorted(row.items())), **own)
