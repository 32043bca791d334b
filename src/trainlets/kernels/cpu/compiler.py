"""The one way in which kernels are compiled."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

from trainlets.fingerprint import code_fingerprint

OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, which vectorises them; infinities keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}
TIGHT_OPTIONS = {**OPTIONS, "_nrt": False}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, and cache on disk.

    Numba's cache misses edits to helpers in other files, so each version of a module and its
    imports gets a cache folder of its own.
    """
    chosen = numba.config.CACHE_DIR
    root = Path(chosen) if chosen else Path(__file__).parent / "__pycache__"
    numba.config.CACHE_DIR = str(root / code_fingerprint(function.__module__))
    try:
        return numba.njit(cache=True, **OPTIONS)(function)
    finally:
        numba.config.CACHE_DIR = chosen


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
