"""Reading a checkpoint of version 1, which recorded settings as given, and not as used.

The values and formulas here are those of release 0.1.0. They must not follow later defaults.
"""

import hashlib
import inspect
import warnings
from contextlib import suppress
from math import ceil, prod
from pathlib import Path
from typing import Any

import numpy as np

from trainlets.learning.checkpoints.part_identity import identify
from trainlets.learning.training_data import Examples

_DEFAULTS = {
    "batch_size": 128, "n_sweeps": 5, "pursuit": "ormp", "update": "adaptive",
    "thresholding": "atomwise", "clearing": "auto", "clearings_per_sweep": 1, "min_uses": 1,
    "max_similarity": 0.98, "sp_max_iter": 100, "sp_cg_iter": 30, "tests_per_sweep": 1,
    "wavelet": "sym4",
}  # fmt: skip
_CLEARINGS = {"WorstExampleClearing": "worst", "PostClearing": "post", "RandomClearing": "random"}


def from_version_1(
    header: dict[str, Any],
    arrays: dict[str, np.ndarray],
    examples: Examples,
    custom: dict[str, Any],
) -> dict[str, Any]:
    """The header of version 2. `custom` holds the present run's own parts, by setting."""
    given = dict(header["settings"])
    roles = ("pursuit", "update", "thresholding", "clearing")
    parts = dict(zip(roles, given.pop("parts"), strict=True))
    defaults = [name for name, value in given.items() if value == _DEFAULTS.get(name)]
    (n_atoms, n_wavelets), n_features = arrays["memory"].shape, prod(examples.data.shape[1:])
    _, seed, use_gram = arrays["counters"].tolist()

    nonzeros = min(given["atom_nonzeros"] or round(max(32, 0.75 * n_features**0.5)), n_wavelets)
    count = given["n_nonzero_coefs"] or max(1, round(min(n_atoms / 9, n_features / 8)))
    minimum = given["min_atom_nonzeros"]
    used: dict[str, Any] = given | {
        "n_components": n_atoms,
        "atom_nonzeros": nonzeros,
        "n_nonzero_coefs": min(count, n_atoms, n_features),
        "min_atom_nonzeros": ceil(0.8 * nonzeros) if minimum is None else minimum,
        "image_shape": given["image_shape"] or list(examples.data.shape[1:]),
        "data_range": given["data_range"] or _value_range(examples),
        "use_gram": bool(use_gram),
        "update_constants": {} if "update" in custom else parts["update"][2],
        "seed": seed,
    }
    if used.pop("random_state") is None:
        defaults.append("seed")
    if given["clearing"] == "auto":
        made = parts["clearing"]
        used["clearing"] = "keep" if made is None else _CLEARINGS.get(made[0], made)
    for name, part in custom.items():
        recorded = parts.get(name, given[name])
        # A class or an import path for the test's pursuit was recorded as given, and not as made.
        unmade = name not in parts and (":" in recorded or recorded[0] == "type") if recorded else 0
        if unmade or _matches(part, recorded):
            used[name] = {"custom": identify(part)}
    return {"settings": used, "defaults": defaults, "data": header["data"]}


def _value_range(examples: Examples) -> float:
    rows, masks = examples.raw(np.unique(np.linspace(0, len(examples) - 1, 512).astype(int)))
    values = rows if masks is None else rows[masks]
    spread = float(values.max()) - float(values.min()) if values.size else 0.0
    return spread if 0 < spread < np.inf else 1.0


def _matches(part: Any, recorded: Any) -> bool:
    """Whether version 1 would record the part so: by class, hash of its file, and attributes."""
    if isinstance(part, np.ndarray | np.generic):
        part = part.tolist()
    if isinstance(part, list | tuple):
        fits = isinstance(recorded, list) and len(part) == len(recorded)
        return fits and all(map(_matches, part, recorded))
    if isinstance(part, dict):
        fits = isinstance(recorded, dict) and list(map(str, part)) == list(recorded)
        return fits and all(map(_matches, part.values(), recorded.values()))
    if part is None or isinstance(part, str | int | float):
        return bool(part == recorded)
    if isinstance(part, np.random.RandomState):
        return bool(recorded == "a RandomState")
    # A `partial` counts as a routine, though it has no name of its own.
    kind = part if inspect.isroutine(part) and hasattr(part, "__qualname__") else type(part)
    match recorded:
        case [kind.__qualname__, digest, state] if _matches(getattr(part, "__dict__", {}), state):
            module = getattr(kind, "__module__", None) or ""
            if module.startswith("trainlets."):
                return True
            if digest is None or module == "functools":
                warnings.warn(
                    f"this checkpoint is from trainlets 0.1.0, which knew {kind.__qualname__} by "
                    "name alone; delete it if that part has changed since",
                    stacklevel=2,
                )
                return True
            with suppress(OSError, TypeError):
                source = Path(inspect.getfile(kind)).read_bytes()
                return bool(hashlib.sha256(source).hexdigest() == digest)
    return False
