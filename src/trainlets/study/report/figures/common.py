"""What the lists of the report's figures share."""

from collections.abc import Iterable, Mapping

from trainlets.plots.curves import Panel
from trainlets.plots.style import Line
from trainlets.study.report.plan import Run, RunName

Runs = Mapping[RunName, Run]
Lines = Mapping[RunName, Line]

BY_TIME: list[Panel] = [("seconds", "train"), ("seconds", "test")]
BY_BOTH: list[Panel] = [("seconds", "test"), ("examples", "test")]
BAND = " A band is the standard deviation over seeds."
PARAMETERS = {
    "train": "Training faces",
    "test": "Test faces",
    "n_components": "Atoms (m)",
    "atom_nonzeros": "Non-zeros per atom (k)",
    "n_nonzero_coefs": "Non-zeros per face (p)",
    "batch_size": "Batch size",
    "pursuit": "Pursuit",
    "test_pursuit": "Pursuit for testing",
    "seeds": "Seeds",
    "n_sweeps": "Sweeps",
    "clearing_subset": "Atoms that clearing inspects",
    "clearings_per_sweep": "Clearings per sweep",
}


def in_group(lines: Lines, group: str, labels: Iterable[str] | None = None) -> list[Line]:
    """The group's lines, or those of `labels` that it has, in that order."""
    own = {line.label: line for line in lines.values() if line.group == group}
    return [own[label] for label in (own if labels is None else labels) if label in own]
