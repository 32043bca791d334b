"""Saving a run as it goes, so that a killed one ends as an unbroken one would."""

import logging
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np

from trainlets.kernels.layouts import Rows
from trainlets.learning.atom_memory import memory_from_file, memory_to_file
from trainlets.learning.checkpoints.migration import from_version_1
from trainlets.learning.checkpoints.part_identity import identify
from trainlets.learning.loop import HISTORY_COLUMNS, History, check_history
from trainlets.learning.part_registry import is_built_in
from trainlets.learning.settings import Settings, make_parts, make_pursuit
from trainlets.learning.training_data import Examples
from trainlets.learning.training_state import Training, check_notes
from trainlets.runtime.atomic_files import remove_abandoned_writes
from trainlets.runtime.npz_container import check_array, damaged, read_archive, write_archive
from trainlets.runtime.types import PathLike

VERSION = 2
_logger = logging.getLogger(__name__)


def snapshot(training: Training) -> dict[str, np.ndarray]:
    """All that changes during a run."""
    download = training.device.download
    return {
        **{name: download(part) for name, part in training.atoms._asdict().items()},
        **{f"notes.{name}": download(note) for name, note in training.notes.items()},
        **memory_to_file(training.device, training.memory),
        "uses": training.uses,
    }


def restore(training: Training, history: History, state: dict[str, np.ndarray]) -> None:
    upload, dtype = training.device.upload, training.basis.dtype
    training.set_atoms(Rows(*(state[name] for name in Rows._fields)))
    notes = {k.removeprefix("notes."): note for k, note in state.items() if k.startswith("notes.")}
    check_notes(notes)
    training.notes = {name: upload(note) for name, note in notes.items()}
    training.set_memory(memory_from_file(state, training.shape, dtype))
    training.uses = check_array(state["uses"], "uses", (training.n_atoms,), np.int64).copy()
    columns = {column: state[f"history.{column}"] for column in HISTORY_COLUMNS}
    check_history(columns)
    history.update({column: values.tolist() for column, values in columns.items()})
    training.steps_done = len(history["step"])


class Checkpoint:
    """A file that belongs to one run: to its data, and to its settings as used."""

    def __init__(
        self, path: PathLike, interval: float, examples: Examples, tests: Examples | None
    ) -> None:
        self.path, self.interval, self._examples = Path(path), interval, examples
        data = [each.fingerprint() for each in (examples, tests) if each is not None]
        self._header: dict[str, Any] = {"data": data}
        self._state: dict[str, np.ndarray] | None = None
        self._due = time.monotonic() + interval
        remove_abandoned_writes(self.path)

    def claim(self, used: Settings, defaults: list[str]) -> Settings:
        """Refuse a file from another run. Returns the settings that this one must take from it.

        Those are the ones left to their `defaults` both then and now, which have changed since.
        """
        custom = _custom_parts(used)
        settings = {name: _plain(value) for name, value in used.items() if name not in custom}
        settings |= {name: {"custom": identify(part)} for name, part in custom.items()}
        self._header |= {"settings": settings, "defaults": defaults}
        if not self.path.exists():
            return {}
        header, self._state = read_archive(self.path, "checkpoint", VERSION)
        with damaged(self.path):
            if header["version"] == 1:
                header = from_version_1(header, self._state, self._examples, custom)
            then, other_data = header["settings"], header["data"] != self._header["data"]
            if then["n_components"] != len(self._state["memory"]):
                raise ValueError("it holds another number of atoms than it states")
            # A setting that did not exist yet was at its default.
            changed = [
                name
                for name, now in settings.items()
                if then.get(name, now if name in defaults else ...) != now
            ]
            free = {*defaults} & {*header["defaults"]} - {"image_shape", *custom}
            kept = {name: then[name] for name in changed if name in free and _is_inert(then[name])}
            # A count that was given is clipped to the atoms, of which the run may have had fewer.
            if kept.get("n_components") == then["n_nonzero_coefs"] < settings["n_nonzero_coefs"]:
                kept["n_nonzero_coefs"] = kept["n_components"]
            if "update_constants" in changed:
                constants = then["update_constants"].items()
                kept["update_constants"] = {name: float(value) for name, value in constants}
        others = ["random_state" if n == "seed" else n for n in changed if n not in kept]
        differences = ["data"] * other_data + [f"settings ({', '.join(others)})"] * bool(others)
        if differences:
            raise ValueError(
                f"checkpoint {self.path} is from other {' and '.join(differences)}; "
                "delete it, or name another, to start afresh"
            )
        if shown := {name: kept[name] for name in kept.keys() - {"seed", "use_gram"}}:
            warnings.warn(
                f"{self.path} goes on with the defaults that it had: {shown}", stacklevel=3
            )
        settings |= kept
        return kept

    def resume(self, training: Training, history: History) -> None:
        state, self._state = self._state, None
        if state is not None:
            with damaged(self.path):
                restore(training, history, state)
            _logger.info("Resuming from the checkpoint of step %d", training.steps_done)

    def save(self, training: Training, history: History) -> None:
        started = time.monotonic()
        if started < self._due:
            return
        columns = {f"history.{column}": np.array(values) for column, values in history.items()}
        write_archive(self.path, "checkpoint", VERSION, self._header, snapshot(training) | columns)
        # A large run saves less often, to spend at most a twentieth of its time on it.
        if self.interval:
            self._due = time.monotonic() + max(self.interval, 20 * (time.monotonic() - started))


def _custom_parts(used: Settings) -> dict[str, Any]:
    """The parts, as made, that a built-in name does not stand for."""
    parts = make_parts(used)
    made = {
        "update": parts.step_rule,
        "thresholding": parts.thresholding,
        "clearing": parts.clearing,
    }
    custom = {role: part for role, part in made.items() if not is_built_in(role, used[role])}
    for name in ("pursuit", "test_pursuit"):
        if used[name] is not None and not is_built_in("pursuit", used[name]):
            custom[name] = make_pursuit(used, used[name])
    return custom


def _plain(value: Any) -> Any:
    """A setting as it comes back from JSON."""
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, dict):
        return {str(name): _plain(item) for name, item in value.items()}
    return value if isinstance(value, str | int | float | None) else {"custom": identify(value)}


def _is_inert(value: Any) -> bool:
    """A file may choose a number or a name, but never code to import."""
    return isinstance(value, int | float | None) or (isinstance(value, str) and ":" not in value)
