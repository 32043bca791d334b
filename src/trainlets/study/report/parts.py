"""A run's parts as config gives them: a name, or a mapping of a `name` and its arguments."""

from collections.abc import Mapping
from typing import Any

ROLES = ("pursuit", "update", "thresholding", "clearing")


def part_name(setting: str | Mapping[str, Any]) -> str:
    return setting if isinstance(setting, str) else setting["name"]


def part_arguments(setting: str | Mapping[str, Any]) -> dict[str, Any]:
    return {} if isinstance(setting, str) else {k: v for k, v in setting.items() if k != "name"}


def with_parts_made(settings: Mapping[str, Any]) -> dict[str, Any]:
    """The arguments of `OSDL`, with an object for each part that has arguments."""
    # Here, since a dry run needs the names alone, and this loads Numba.
    from trainlets.learning.settings import make_with_arguments

    made = dict(settings)
    for role in ROLES:
        if role in settings:
            name, arguments = part_name(settings[role]), part_arguments(settings[role])
            made[role] = make_with_arguments(role, name, arguments, settings) if arguments else name
    return made
