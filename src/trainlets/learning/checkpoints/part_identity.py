"""Telling one custom part from another by what it is now, in memory.

Its file would not do: a notebook has none, and a `partial` or a closure is more than its text.
"""

import copyreg
import dis
import hashlib
import inspect
import sys
from collections.abc import Iterator, Mapping
from contextlib import suppress
from functools import cached_property, partial
from importlib.util import find_spec, resolve_name
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

_PACKAGE_FOLDERS = ("site-packages", "dist-packages")
_NEVER_OWN = ("numba", "numpy", "scipy", "torch")
# These come and go with the layout of the source.
_FILLER = ("NOP", "EXTENDED_ARG")


def identify(part: Any) -> str:
    """A hash of its state, its compiled code, and the user's functions and values that it names.

    Comments, docstrings and layout do not count, nor does the code of trainlets or of a library.
    """
    return hashlib.sha256(repr(_Description().of(part)).encode()).hexdigest()[:16]


class _Description:
    def __init__(self) -> None:
        # Neither what is being described, nor code that was met before, is described again.
        self._open: list[int] = []
        self._code: dict[int, Any] = {}
        self._own_package: str | None = None

    def of(self, value: Any) -> Any:
        if isinstance(value, np.generic):
            value = value.item()
        if value is None or type(value) in (bool, int, float, complex, str, bytes):
            return value
        if id(value) in self._open or id(value) in self._code:
            return "again", getattr(value, "__qualname__", None)
        self._open.append(id(value))
        try:
            return self._compound(value)
        finally:
            self._open.pop()

    def _compound(self, value: Any) -> Any:
        if isinstance(value, ModuleType):
            return value.__name__
        if isinstance(value, FunctionType | type):
            return self._definition(value)
        if isinstance(value, CodeType):
            return self._instructions(value)
        if isinstance(value, list | tuple):
            return self.of(type(value)), [self.of(item) for item in value]
        if isinstance(value, set | frozenset):
            return sorted(repr(self.of(item)) for item in value)
        if isinstance(value, Mapping):
            return [(self.of(key), self.of(item)) for key, item in value.items()]
        if type(value) is partial:
            return self.of([value.func, value.args, value.keywords])
        if isinstance(value, property):
            return self.of(value.fget)
        if isinstance(value, cached_property):
            return self.of(value.func)
        # A cache, a static method or a Numba function. Other wrappers hold values of their own.
        if hasattr(value, "__wrapped__") and not self._is_users(type(value).__module__):
            return self.of(value.__wrapped__)
        if hasattr(type(value), "__dlpack__"):
            array = np.asarray(value.detach().cpu() if hasattr(value, "detach") else value)
            if array.dtype != object:
                return array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).digest()
        try:
            # How pickle would rebuild it, which covers methods, slots and random generators.
            recipe = copyreg.dispatch_table.get(type(value), lambda v: v.__reduce_ex__(2))(value)
        except Exception:  # An open file or a lock has no state that a run could depend on.
            return self.of(type(value))
        if isinstance(recipe, str):
            return recipe
        return [self.of(list(item) if isinstance(item, Iterator) else item) for item in recipe]

    def _definition(self, value: Any) -> Any:
        if not self._is_users(value.__module__):
            return value.__qualname__, self.of(getattr(value, "__wrapped__", None))
        self._code[id(value)] = value
        if isinstance(value, type):
            members = sorted(vars(value).items())
            return self.of(value.__bases__), [
                (name, self.of(member))
                for name, member in members
                if inspect.isfunction(member) or not name.startswith(("__", "_abc_", "_is_"))
            ]
        names = sorted(set(_names_in(value.__code__)))
        named = {name: value.__globals__[name] for name in names if name in value.__globals__}
        captured = {}
        for name, cell in zip(value.__code__.co_freevars, value.__closure__ or (), strict=True):
            # A cell is empty until its variable is assigned.
            with suppress(ValueError):
                captured[name] = cell.cell_contents
        # Of the user's own modules, whatever could be meant by `module.name`.
        members = [
            (name, vars(module)[name])
            for module in (*named.values(), *captured.values(), *self._imported_by(value))
            if isinstance(module, ModuleType) and self._is_users(module.__name__)
            for name in names
            if name in vars(module)
        ]
        used = {name: named[name] for name in _names_in(value.__code__, True) if name in named}
        defaults = value.__defaults__, value.__kwdefaults__
        return self.of([value.__code__, defaults, captured, used, members, vars(value)])

    def _imported_by(self, function: FunctionType) -> Iterator[Any]:
        """The user's modules that the function imports as it runs, and what it takes from them."""
        for level, members, name in _imports_in(function.__code__):
            # The import may lie in a branch that never runs.
            with suppress(ImportError, ValueError):
                name = resolve_name("." * level + name, function.__globals__.get("__package__"))
                if self._is_users(name):
                    __import__(name, fromlist=members)
                    yield sys.modules[name]
                    yield from (getattr(sys.modules[name], each, None) for each in members or ())

    def _instructions(self, code: CodeType) -> Any:
        steps = [step for step in dis.get_instructions(code) if step.opname not in _FILLER]
        offsets = [step.offset for step in steps]
        return [
            (step.opname, int(np.searchsorted(offsets, step.argval)))
            if step.opcode in dis.hasjrel
            else (step.opname, self.of(step.argval))
            for step in steps
        ]

    def _is_users(self, module: str | None) -> bool:
        """The package of the first definition met is the user's, even if it is installed."""
        package = (module or "").partition(".")[0]
        if package == "trainlets" or (package in sys.stdlib_module_names and package != "__main__"):
            return False
        if self._own_package is None and package not in _NEVER_OWN:
            self._own_package = package
        loaded = sys.modules.get(package)
        found = find_spec(package) if package and loaded is None else None
        file = getattr(loaded, "__file__", None) or getattr(found, "origin", None) or ""
        return package == self._own_package or not any(name in file for name in _PACKAGE_FOLDERS)


def _imports_in(code: CodeType) -> Iterator[tuple[int, Any, str]]:
    """The level, the names taken and the module of each import, in nested code too."""
    steps = [step for step in dis.get_instructions(code) if step.opname not in _FILLER]
    for place, step in enumerate(steps):
        if isinstance(step.argval, CodeType):
            yield from _imports_in(step.argval)
        elif step.opname == "IMPORT_NAME":
            yield steps[place - 2].argval, steps[place - 1].argval, step.argval


def _names_in(code: CodeType, only_globals: bool = False) -> Iterator[str]:
    """The names that the code, and any nested in it, looks up."""
    for step in dis.get_instructions(code):
        if isinstance(step.argval, CodeType):
            yield from _names_in(step.argval, only_globals)
        elif step.opname == "LOAD_GLOBAL" or (step.opcode in dis.hasname and not only_globals):
            yield step.argval
