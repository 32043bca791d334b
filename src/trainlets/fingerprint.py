"""Hashes of the library's own code, for kernel caches, checkpoints and rerun triggers."""

import hashlib
import re
from functools import cache
from pathlib import Path

_ROOT = Path(__file__).parent.parent
_IMPORT = re.compile(r"^\s*from (trainlets[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)


@cache
def code_fingerprint(*modules: str) -> str:
    """Hash the named modules and all that they reach by `from trainlets… import …`."""
    sources: dict[str, str] = {}
    pending = list(modules)
    while pending:
        module = pending.pop()
        if module in sources:
            continue
        path = _source_file(module)
        if path is None:
            if module in modules:
                raise ValueError(f"{module!r} is not a module of trainlets")
            continue
        sources[module] = path.read_text(encoding="utf-8")
        for parent, names in _IMPORT.findall(sources[module]):
            pending += [parent, *(f"{parent}.{name}" for name in re.findall(r"\w+", names))]
    sources.pop("trainlets", None)
    return hashlib.sha256(repr(sorted(sources.items())).encode()).hexdigest()[:16]


def _source_file(module: str) -> Path | None:
    stem = _ROOT.joinpath(*module.split("."))
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)
