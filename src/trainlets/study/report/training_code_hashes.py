"""Fingerprints of the code that trains a run: the learner's, and that of a user's own parts."""

import sys
from functools import partial
from importlib.util import find_spec
from pathlib import Path

from trainlets.runtime.code_hashes import (
    code_fingerprint,
    fingerprint_imports,
    library_file,
    source_file,
)
from trainlets.study.report.parts import ROLES, part_name
from trainlets.study.report.plan import Run


def learner_fingerprints(run: Run, device: str) -> list[str]:
    """Hash all that decides what the run learns. The GPU's kernels count only on a GPU."""
    kernels = [] if device == "cpu" else ["trainlets.kernels.gpu"]
    return [code_fingerprint("trainlets.learning.osdl", *kernels), *part_fingerprints(run)]


def part_fingerprints(run: Run) -> list[str]:
    """Hash the module of each `package.module:Name` setting, so that an edit retrains the run.

    This also lets Python find such modules in the current folder.
    """
    if str(Path.cwd()) not in sys.path:
        sys.path.append(str(Path.cwd()))
    names = [part_name(run.settings[role]) for role in ROLES if role in run.settings]
    return [_fingerprint(name.partition(":")[0], run) for name in names if ":" in name]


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
    root = Path(spec.origin).parents[module.count(".") + (Path(spec.origin).stem == "__init__")]
    try:
        return fingerprint_imports([module], partial(_locate, module.partition(".")[0], root))
    except (SyntaxError, ImportError) as error:
        raise ValueError(f"{run.name}: the module {module!r} cannot be read: {error}") from error


def _locate(package: str, root: Path, module: str) -> Path | None:
    """Follow imports into trainlets, the part's own package and the current folder."""
    own = source_file(module, root) if module.partition(".")[0] == package else None
    return own or library_file(module) or source_file(module, Path.cwd())
