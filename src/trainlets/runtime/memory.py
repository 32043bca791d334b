"""How much memory this process can still take, and the most that it has held."""

import resource
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

# By the controller that /proc/self/cgroup names, which is none in version 2 of cgroups: the files
# of the limit and of the use, and the prefix in memory.stat that takes in the subgroups.
_LAYOUTS = {
    "": ("memory.max", "memory.current", ""),
    "memory": ("memory.limit_in_bytes", "memory.usage_in_bytes", "total_"),
}


def free_memory(root: Path = Path("/")) -> int:
    """In bytes: the machine's, or what is left of a container's or a cluster job's limit."""
    return max(0, min([psutil.virtual_memory().available, *_left_in_groups(root)]))


def peak_memory() -> int:
    """In bytes."""
    unit = 1 if sys.platform == "darwin" else 1024
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit


def _left_in_groups(root: Path) -> Iterator[int]:
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            _, controller, path = line.split(":", 2)
            group = Path(path.lstrip("/"))
            for folder in (group, *group.parents) if controller in _LAYOUTS else ():
                # A group may be out of sight, or have "max" for a limit.
                with suppress(OSError, ValueError):
                    yield _left(root / "sys/fs/cgroup" / controller / folder, *_LAYOUTS[controller])


def _left(folder: Path, limit: str, use: str, prefix: str) -> int:
    left = int((folder / limit).read_text()) - int((folder / use).read_text())
    counts = dict(line.split() for line in (folder / "memory.stat").read_text().splitlines())
    # Cached files count as use, but give way when memory is asked for.
    return left + sum(int(counts.get(f"{prefix}{age}_file", 0)) for age in ("active", "inactive"))
