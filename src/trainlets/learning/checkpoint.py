"""Saving a run as it goes, so that a killed one ends as an unbroken one would."""

import hashlib
import inspect
import time
from pathlib import Path
from typing import Any

import numpy as np

from trainlets.archive import PathLike, read_archive, write_archive
from trainlets.fingerprint import code_fingerprint
from trainlets.kernels.layouts import Rows
from trainlets.learning.loop import HISTORY_COLUMNS, History
from trainlets.learning.training import Training

VERSION = 1


def snapshot(training: Training) -> dict[str, np.ndarray]:
    """All that changes during a run."""
    download = training.device.download
    return {
        **{name: download(part) for name, part in training.atoms._asdict().items()},
        **{f"notes.{name}": download(note) for name, note in training.notes.items()},
        "memory": download(training.memory),
        "uses": training.uses,
        "counters": np.array([training.steps_done, training.seed, training.use_gram]),
    }


def restore(training: Training, state: dict[str, np.ndarray]) -> None:
    upload = training.device.upload
    training.set_atoms(Rows(*(upload(state[name]) for name in Rows._fields)))
    notes = {name: note for name, note in state.items() if name.startswith("notes.")}
    training.notes = {name.removeprefix("notes."): upload(note) for name, note in notes.items()}
    training.memory, training.uses = upload(state["memory"]), state["uses"].copy()
    training.steps_done, training.seed, use_gram = state["counters"].tolist()
    training.use_gram = bool(use_gram)


def describe(part: Any) -> Any:
    """A setting as plain data: a part by its class, its attributes and its file's contents."""
    if isinstance(part, np.ndarray | np.generic):
        return part.tolist()
    if isinstance(part, list | tuple):
        return [describe(item) for item in part]
    if isinstance(part, dict):
        return {str(name): describe(item) for name, item in part.items()}
    if part is None or isinstance(part, str | int | float):
        return part
    if isinstance(part, np.random.RandomState):
        return "a RandomState"
    kind = part if inspect.isroutine(part) else type(part)
    file = getattr(inspect.getmodule(kind), "__file__", None)
    code = (
        hashlib.sha256(Path(file).read_bytes()).hexdigest()
        if file and Path(file).is_file()
        else None
    )
    return [kind.__qualname__, code, describe(getattr(part, "__dict__", {}))]


class Checkpoint:
    def __init__(
        self, path: PathLike, settings: dict[str, Any], data: list[str], interval: float
    ) -> None:
        self.path, self.interval = Path(path), interval
        code = code_fingerprint("trainlets.learning.osdl")
        self.origin = {"settings": describe(settings), "data": data, "code": code}
        self._due = time.monotonic() + interval

    def resume(self, training: Training, history: History) -> None:
        if not self.path.exists():
            return
        header, arrays = read_archive(self.path, "checkpoint", VERSION)
        differences = [name for name in ("data", "code") if header[name] != self.origin[name]]
        settings: Any = self.origin["settings"]
        changed = [name for name in settings if header["settings"].get(name) != settings[name]]
        if changed:
            differences.append(f"settings ({', '.join(changed)})")
        if differences:
            raise ValueError(
                f"checkpoint {self.path} is from other {' and '.join(differences)}; "
                "delete it, or name another, to start afresh"
            )
        restore(training, arrays)
        history.update({column: arrays[f"history.{column}"].tolist() for column in HISTORY_COLUMNS})

    def save(self, training: Training, history: History) -> None:
        started = time.monotonic()
        if started < self._due:
            return
        columns = {f"history.{column}": np.array(values) for column, values in history.items()}
        write_archive(self.path, "checkpoint", VERSION, self.origin, snapshot(training) | columns)
        # A large run saves less often, to spend at most a twentieth of its time on it.
        if self.interval:
            self._due = time.monotonic() + max(self.interval, 20 * (time.monotonic() - started))
