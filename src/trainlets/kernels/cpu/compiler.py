"""The one way in which kernels are compiled."""

import hashlib
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.misc.appdirs import user_cache_dir

OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    # Sums may be reordered, which vectorises them; infinities keep their meaning.
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},
}
UNCOUNTED_OPTIONS = {**OPTIONS, "_nrt": False}
# By their bytes: parsing them, as the study's fingerprints do, would slow every start.
_SOURCES = [*Path(__file__).parent.rglob("*.py"), Path(__file__).parents[1] / "layouts.py"]
_VERSION = hashlib.sha256(b"".join(map(Path.read_bytes, sorted(_SOURCES)))).hexdigest()[:16]


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, and cache on disk if there is anywhere to write.

    Numba's cache misses edits to helpers in other files, so each version of the kernels' sources
    gets a cache folder of its own.
    """
    chosen = numba.config.CACHE_DIR
    folder = _cache_folder(chosen, _VERSION)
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


def helper(
    function: Callable[..., Any] | None = None,
    *,
    allocates: bool = False,
    inline: bool = False,
    reorders: bool = True,
) -> Any:
    """Compile a function that only kernels call: no Python wrapper, so it compiles sooner.

    Unless it `allocates`, it skips atomic reference counting. Make it `inline` where passing its
    arrays would cost more than its work.

    A kernel from the cache calls its own copy of a large helper, optimised a second time, and a
    fresh one does not. If the two round differently, deny the helper `reorders` of its arithmetic.
    """
    options = (OPTIONS if allocates else UNCOUNTED_OPTIONS) | (
        {} if reorders else {"fastmath": False}
    )
    jit = numba.njit(no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=inline, **options)
    return jit if function is None else jit(function)
