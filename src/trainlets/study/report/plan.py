"""From the config's rows to the list of training runs.

The Snakefile imports this module, so it imports nothing slow. An edit to it retrains every run,
so what only figures and claims need goes in `names`.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, fields
from enum import StrEnum
from typing import Any, NamedTuple

FACE_PIXELS = 128 * 128


class Experiment(StrEnum):
    """A section of config, and the runs that it lists."""

    ONE = "experiment1"
    TWO = "experiment2"
    THREE = "experiment3"
    BEYOND = "beyond"


class Group(StrEnum):
    """Runs that share a figure."""

    LOW_K = "experiment1_low_k"
    HIGH_K = "experiment1_high_k"
    LARGER = "experiment1_larger"
    TWO = "experiment2"
    THREE = "experiment3"
    LEARNERS = "beyond_learners"
    EFFECTS = "beyond_effects"

    @property
    def experiment(self) -> Experiment:
        return Experiment(self.partition("_")[0])


class RunName(NamedTuple):
    """A run's group, and the key of its row in config. As text, it is the run's folder."""

    group: Group
    label: str

    def __str__(self) -> str:
        return f"{self.group}/{self.label}"


@dataclass(frozen=True)
class Run:
    """One row of an experiment: the same training, repeated over `seeds` seeds.

    `settings` holds the arguments of `OSDL`, and config/README.md describes the other fields.
    """

    group: Group
    label: str
    settings: dict[str, Any]
    train: int
    test: int
    mirror: bool
    seed: int
    seeds: int
    train_at_most: bool = False
    serial: bool = False
    time_of: str | None = None

    @property
    def name(self) -> RunName:
        return RunName(self.group, self.label)

    @property
    def experiment(self) -> Experiment:
        return self.group.experiment

    @property
    def timed(self) -> bool:
        """Whether a figure shows this run against time, so that it needs the machine alone."""
        return self.group != Group.EFFECTS

    @property
    def bound_by_time(self) -> bool:
        return bool(self.time_of or self.settings.get("max_time"))

    def describe(self) -> str:
        faces = f"{'up to ' * self.train_at_most}{self.train} faces, {self.test} to test"
        pace = ["serial"] * self.serial + [f"for the time of {self.time_of}"] * bool(self.time_of)
        settings = [f"{key}={value}" for key, value in self.settings.items()]
        return f"{self.name}: " + ", ".join([faces, f"seeds={self.seeds}", *pace, *settings])

    def memory_mb(self, threads: int, nonzeros: int = 0) -> int:
        """Estimate generously, for codes of the run's own non-zeros or of `nonzeros` if more.

        The Gram matrix and a few dense rows of wavelets per atom are shared. Each thread has its
        own block of faces, a row over the atoms per non-zero, and a Cholesky factor.
        """
        atoms = self.settings["n_components"]
        nonzeros = max(nonzeros, self.settings["n_nonzero_coefs"])
        shared = 8 * atoms**2 + 20 * FACE_PIXELS * atoms
        each = 50 * 10**6 + 16 * nonzeros * (atoms + nonzeros)
        return 1500 + (shared + threads * each) // 10**6

    def minutes(self, threads: int) -> int:
        """Estimate generously, from pursuit's m·p² operations per face at 5 GFLOP/s a thread."""
        if self.settings.get("max_time"):
            return 30 + math.ceil(self.seeds * self.settings["max_time"] / 60)
        per_face = (
            0.005 + self.settings["n_components"] * self.settings["n_nonzero_coefs"] ** 2 / 5e9
        )
        seconds = self.seeds * self.train * self.settings["n_sweeps"] * per_face
        return 30 + math.ceil(seconds / 60 / (1 if self.serial else threads))


def plan_runs(config: Mapping[str, Any]) -> dict[RunName, Run]:
    """List every run by name. A row's keys win over its experiment's, and those over `defaults`."""
    runs = [
        _make_run(group, label, config["defaults"] | row) for group, label, row in _rows(config)
    ]
    by_name = {run.name: run for run in runs}
    for run in runs:
        if run.time_of:
            pacer = by_name.get(RunName(run.group, run.time_of))
            if pacer is None or pacer.time_of:
                raise ValueError(
                    f"{run.name}: time_of must name a run of the same experiment that has no "
                    f"time_of itself, not {run.time_of!r}"
                )
    return by_name


def faces_needed(runs: Iterable[Run]) -> tuple[int, int]:
    """Count the distinct training faces and the test faces without which some run cannot start."""
    runs = list(runs)
    train = [math.ceil(run.train / (1 + run.mirror)) for run in runs if not run.train_at_most]
    return max(train, default=1), max(run.test for run in runs)


def coefficient_counts(percentages: Iterable[float]) -> list[int]:
    """Turn percentages of a face's pixels into rising numbers of non-zeros."""
    return sorted({max(1, round(share / 100 * FACE_PIXELS)) for share in percentages})


def _rows(config: Mapping[str, Any]) -> Iterator[tuple[Group, str, dict[str, Any]]]:
    first, second, third, beyond = (config[name] for name in Experiment)
    for group, part in ((Group.LOW_K, "low_k"), (Group.HIGH_K, "high_k")):
        for label, row in first["runs"].items():
            yield group, label, first["settings"] | first[part] | row
    for label in first["larger_runs"]:
        if label not in first["runs"]:
            raise ValueError(f"config.experiment1.larger_runs: there is no run {label!r}")
        yield (
            Group.LARGER,
            label,
            first["settings"] | first["larger"] | first["runs"][label],
        )
    for label, row in second["runs"].items():
        yield Group.TWO, label, second["settings"] | row
    for label, row in third["runs"].items():
        yield Group.THREE, label, second["settings"] | third["settings"] | row
    for label, row in beyond["learners"].items():
        yield (
            Group.LEARNERS,
            label,
            first["settings"] | first["low_k"] | first["runs"]["B"] | row,
        )
    yield Group.EFFECTS, "base", beyond["settings"]
    for key, values in beyond["vary"].items():
        for value in values:
            yield Group.EFFECTS, f"{key}-{value}", beyond["settings"] | {key: value}


def _make_run(group: Group, label: str, row: dict[str, Any]) -> Run:
    own = {field.name: row.pop(field.name) for field in fields(Run) if field.name in row}
    if "min_atom_share" in row:
        # Rounded first, or 0.1 × 330 = 33.000…04 would become 34.
        least = round(row.pop("min_atom_share") * row["atom_nonzeros"], 6)
        row["min_atom_nonzeros"] = math.ceil(least)
    return Run(group, label, dict(sorted(row.items())), **own)
