"""A run's settings in words, for legends, tables and dry runs."""

from collections.abc import Mapping
from typing import Any

from trainlets.study.report.parts import ROLES, part_arguments, part_name
from trainlets.study.report.plan import Run


def describe_part(setting: str | Mapping[str, Any]) -> str:
    """A part that is given by import path is shown by its name."""
    arguments = describe_keys(part_arguments(setting))
    return part_name(setting).rpartition(":")[2] + f"({arguments})" * bool(arguments)


def describe_keys(row: Mapping[str, Any]) -> str:
    return ", ".join(
        f"{key}={describe_part(value) if key in ROLES else value}" for key, value in row.items()
    )


def describe_run(run: Run) -> str:
    words = [f"{'up to ' * run.train_at_most}{run.train} faces", f"{run.test} to test"]
    words += [f"seeds={run.seeds}", *["serial"] * run.serial]
    words += [f"for the time of {run.time_of}"] * bool(run.time_of)
    words += [f"for {run.steps} steps"] * bool(run.steps)
    words += [f"its clock projected from {run.projected} steps"] * bool(run.projected)
    return f"{run.name}: {', '.join(words)}, {describe_keys(run.settings)}"
