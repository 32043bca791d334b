"""The paths in the study's settings, as users type them."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path
from typing import Any


def expand_paths(config: dict[str, Any]) -> None:
    """Expand `~` in place, which no shell does inside a file, a list or quotes."""
    for section, keys in (
        (config, ("tables", "photos", "megaface", "cfd")),
        (config["faces"], ("models",)),
        (config["slides"], ("photos",)),
        (config["publish"], ("folder",)),
    ):
        for key in keys:
            if isinstance(value := section[key], str):
                section[key] = _expand(value)
            elif value:
                section[key] = list(map(_expand, value))


def as_input(path: str | Path) -> str:
    """Name a file or folder for a rule. Braces would be wildcards, so a link stands in for them."""
    if not {"{", "}"} & set(str(path)):
        return str(path)
    target = Path(path).absolute()
    link = Path(".snakemake", "links", hashlib.sha256(bytes(target)).hexdigest()[:16])
    link.parent.mkdir(parents=True, exist_ok=True)
    with suppress(FileExistsError):
        link.symlink_to(target)
    return str(link)


def _expand(path: str) -> str:
    if "\0" in path:
        raise ValueError(f"config: {path!r} is no path. Put backslashes in single quotes.")
    # Unlike pathlib's, this leaves a name such as "~draft" alone.
    return os.path.expanduser(path)  # noqa: PTH111
