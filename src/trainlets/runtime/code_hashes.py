"""Hashes of code for the study's rerun triggers, blind to comments, docstrings and layout."""

import ast
import hashlib
from collections.abc import Callable, Iterable
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

_ROOT = Path(__file__).parents[2]
# Whether a name is read or written follows from its place; `kind` is a string's `u` prefix.
_IGNORED_FIELDS = ("ctx", "kind")


@cache
def code_fingerprint(*modules: str) -> str:
    """Hash the named modules of trainlets, and all of its modules that they import."""
    for module in modules:
        if library_file(module) is None:
            raise ValueError(f"{module!r} is not a module of trainlets")
    return fingerprint_imports(modules, library_file)


def fingerprint_imports(modules: Iterable[str], locate: Callable[[str], Path | None]) -> str:
    """Hash the modules and all that they import, as far as `locate` gives a source file."""
    digests: dict[str, str] = {}
    pending, seen = list(modules), {"trainlets"}
    while pending:
        module = pending.pop()
        path = None if module in seen else locate(module)
        seen.add(module)
        if path is not None:
            package = module if path.stem == "__init__" else module.rpartition(".")[0]
            digests[module], imports = _summarise(path.read_bytes(), path)
            pending += [resolve_name(name, package) for name in imports]
    return hashlib.sha256(repr(sorted(digests.items())).encode()).hexdigest()[:16]


def library_file(module: str) -> Path | None:
    return source_file(module, _ROOT) if module.partition(".")[0] == "trainlets" else None


def source_file(module: str, root: Path) -> Path | None:
    stem = root.joinpath(*module.split("."))
    return next((p for p in (stem.with_suffix(".py"), stem / "__init__.py") if p.is_file()), None)


@cache
def _summarise(source: bytes, path: Path) -> tuple[str, list[str]]:
    """A hash of the syntax tree, and every name that an import could mean as a module.

    Empty fields are left out, so that one which a later Python adds changes nothing.
    """
    words: list[str] = []
    imports: list[str] = []

    def visit(node: ast.AST) -> None:
        if type(node) is ast.Import:
            imports.extend(alias.name for alias in node.names)
        elif type(node) is ast.ImportFrom:
            parent = "." * node.level + (node.module or "")
            prefix = parent + "." * bool(node.module)
            imports.extend([parent, *(prefix + alias.name for alias in node.names)])
        words.append(type(node).__name__)
        for field in node._fields:
            value = getattr(node, field)
            if field == "body" and type(value) is list:
                value = [statement for statement in value if not _does_nothing(statement)]
            if value is None or value == [] or field in _IGNORED_FIELDS:
                continue
            words.append(field)
            for item in value if type(value) is list else (value,):
                visit(item) if isinstance(item, ast.AST) else words.append(repr(item))
        words.append(")")

    visit(ast.parse(source, path))
    return hashlib.sha256(" ".join(words).encode()).hexdigest(), imports


def _does_nothing(statement: ast.stmt) -> bool:
    return isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Constant)
