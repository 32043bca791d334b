"""The one way in which kernels are compiled."""

import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.misc.appdirs import user_cache_dir

from trainlets.fingerprint import code_fingerprint

OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, which vectorises them; infinities keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}
TIGHT_OPTIONS = {**OPTIONS, "_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, and cache on disk if there is anywhere to write.

    Numba's cache misses edits to helpers in other files, so each version of a module and its
    imports gets a cache folder of its own.
    """
    chosen = numba.config.CACHE_DIR
    folder = _cache_folder(chosen, code_fingerprint(function.__module__))
    if folder is None:
        return numba.njit(**OPTIONS)(function)
    numba.config.CACHE_DIR = str(folder)
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = chosen


@cache
def _cache_folder(chosen: str, version: str) -> Path | None:
    """Numba's own fallbacks would not keep versions apart, and fail if the home is read-only."""
    roots = (chosen, Path(__file__).parent / "__pycache__", user_cache_dir("trainlets"))
    for folder in (Path(root, version) for root in roots if root):
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
            return folder
    return None


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call: no Python wrapper, so it compiles sooner."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **OPTIONS)(function)


def tight(function: Callable[..., Any]) -> Any:
    """Compile a helper that allocates nothing, and so can skip atomic reference counting."""
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **TIGHT_OPTIONS)(function)


def inlined(function: Callable[..., Any]) -> Any:
    """Compile a `tight` helper into its callers: passing its arrays can cost more than its work."""
    options = {**TIGHT_OPTIONS, "forceinline": True}
    return numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, **options)(function)
