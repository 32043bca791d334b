"""From a setting (a name, an import path or an object) to a part of the OSDL loop."""

import inspect
import pkgutil
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from trainlets.learning.adaptive_step import AdaptiveStep
from trainlets.learning.clearing import PostClearing, RandomClearing, WorstExampleClearing
from trainlets.learning.steps import PublishedStep
from trainlets.learning.thresholding import AtomwiseThresholding, GlobalThresholding
from trainlets.pursuit.lasso import Lasso
from trainlets.pursuit.methods import MatchingPursuit, ShortlistPursuit, SubspacePursuit

# A user's own part: the object, or a class to make it from.
type Part[Role] = Role | type[Role]

_BUILT_IN: dict[str, dict[str, Callable[..., Any]]] = {
    "pursuit": {
        # For coding. Training resolves it by its sizes.
        "auto": partial(MatchingPursuit, True),
        "ormp": partial(MatchingPursuit, True),
        "omp": partial(MatchingPursuit, False),
        "shortlist": ShortlistPursuit,
        "sp": SubspacePursuit,
        "lasso": Lasso,
    },
    "update": {"adaptive": AdaptiveStep, "published": PublishedStep},
    "thresholding": {"atomwise": AtomwiseThresholding, "global": GlobalThresholding},
    "clearing": {
        "worst": WorstExampleClearing,
        "post": PostClearing,
        "random": RandomClearing,
        "keep": lambda: None,
    },
}


def is_built_in(role: str, setting: Any) -> bool:
    return isinstance(setting, str) and setting in _BUILT_IN[role]


def is_made(setting: Any) -> bool:
    """Whether the setting is the part itself, and not a name or a class to make it from."""
    return not isinstance(setting, str) and not inspect.isclass(setting)


def make_part(
    role: str, setting: Any, arguments: Mapping[str, Any] | None = None, /, **offered: Any
) -> Any:
    """A class is built with `arguments`, and with those of the `offered` that it names."""
    if isinstance(setting, str) and ":" in setting:
        if not getattr(setting, "trusted", True):
            raise ValueError(
                f"this model was saved with the custom {role} {setting!r}, which a file may not "
                f"import; pass it again with set_params({role}=...)"
            )
        try:
            setting = pkgutil.resolve_name(setting)
        except (ImportError, AttributeError) as error:
            raise ValueError(f"{role} {setting!r} cannot be imported: {error}") from error
    if is_built_in(role, setting):
        factory = _BUILT_IN[role][setting]
    elif inspect.isclass(setting):
        factory = setting
    elif hasattr(setting, "move" if role == "update" else "__call__"):
        if arguments:
            raise ValueError(f"only a class takes arguments, and this {role} is none")
        return setting
    else:
        names = ", ".join(map(repr, _BUILT_IN[role]))
        raise ValueError(f"{role} must be {names}, an object or 'module:Name', not {setting!r}")
    wanted = inspect.signature(factory).parameters
    taken = {name: value for name, value in offered.items() if name in wanted}
    return factory(**taken | dict(arguments or {}))
