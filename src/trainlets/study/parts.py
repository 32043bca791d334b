"""Fingerprints of the parts that a run names by import path, a user's own among them."""

import hashlib
import sys
from importlib.util import find_spec
from pathlib import Path

from trainlets.fingerprint import code_fingerprint
from trainlets.study.plan import Run


def part_fingerprints(run: Run) -> list[str]:
    """Hash the module of each `package.module:Name` setting, so that an edit retrains the run.

    This also lets Python find such modules in the current folder.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    paths = [value for value in run.settings.values() if isinstance(value, str) and ":" in value]
    return [_fingerprint(path.partition(":")[0], run) for path in paths]


def _fingerprint(module: str, run: Run) -> str:
    if module.startswith("trainlets."):
        return code_fingerprint(module)
    try:
        spec = find_spec(module)
    except ModuleNotFoundError:
        spec = None
    if spec is None or spec.origin is None:
        raise ValueError(
            f"{run.name}: the module {module!r} is neither installed nor in the current folder"
        )
    return hashlib.sha256(Path(spec.origin).read_bytes()).hexdigest()[:16]
