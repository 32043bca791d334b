"""From OSDL's settings as given to the settings as used, and to the parts that they call for."""

from collections.abc import Mapping
from math import ceil
from typing import Any

from trainlets.dictionary.resident import ResidentBasis
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.kernels.device import Device
from trainlets.learning.atom_memory import COARSE_FROM
from trainlets.learning.default_sizes import (
    default_atom_nonzeros,
    default_atoms,
    default_code_nonzeros,
)
from trainlets.learning.loop import Parts
from trainlets.learning.part_registry import is_built_in, is_made, make_part
from trainlets.learning.schedule import Schedule
from trainlets.learning.training_data import Examples
from trainlets.pursuit.lasso import Lasso, check_lasso_settings
from trainlets.pursuit.methods import Pursuit
from trainlets.pursuit.problem import gram_pays, shortlist_pays
from trainlets.runtime.validation import check_count, check_positive

# By the names of OSDL's parameters, with the `seed` in place of `random_state`. Those as used also
# have `update_constants`: the attributes of a built-in step rule.
Settings = dict[str, Any]

# The settings from which a part is made, and its names for them.
_OPTIONS = {
    "pursuit": {"sp_max_iter": "max_iter", "sp_cg_iter": "cg_iter"},
    "thresholding": {"min_atom_nonzeros": "minimum"},
    "clearing": {
        "clearing_subset": "subset",
        "min_uses": "min_uses",
        "max_similarity": "max_similarity",
    },
}


def resolve(given: Settings, examples: Examples, n_examples: float, device: Device) -> Settings:
    """Check the settings and work out those that are None. A stream has infinite `n_examples`."""
    basis, used = make_basis(given), dict(given)

    def size(name: str, default: float, most: float) -> int:
        chosen = max(1, round(default)) if given[name] is None else check_count(given[name], name)
        used[name] = int(min(chosen, most))
        return used[name]

    n_atoms = size("n_components", default_atoms(basis, n_examples), float("inf"))
    nonzeros = size(
        "atom_nonzeros", default_atom_nonzeros(basis, n_examples, n_atoms), basis.n_wavelets
    )
    most = min(n_atoms, basis.n_features)
    count = size("n_nonzero_coefs", default_code_nonzeros(basis, n_atoms), most)
    minimum = given["min_atom_nonzeros"]
    used["min_atom_nonzeros"] = minimum = ceil(0.8 * nonzeros) if minimum is None else minimum
    if check_count(minimum, "min_atom_nonzeros", 0) > nonzeros:
        raise ValueError(f"min_atom_nonzeros is {minimum}, above k = {nonzeros}")
    check_count(given["seed"], "the seed", 0)
    check_count(given["min_uses"], "min_uses", 0)
    check_positive(given["max_similarity"], "max_similarity")
    for name, check in (("clearing_subset", check_count), ("max_time", check_positive)):
        if given[name] is not None:
            check(given[name], name)

    span = examples.value_range() if given["data_range"] is None else given["data_range"]
    used["data_range"] = check_positive(span, "data_range")
    needed, use_gram = check_count(given["batch_size"], "batch_size") * count, given["use_gram"]
    used["use_gram"] = bool(
        gram_pays(device, n_atoms, examples.dtype, needed) if use_gram is None else use_gram
    )
    if isinstance(given["pursuit"], str) and given["pursuit"] == "auto":
        pays = device.gains_by_shortlist and used["use_gram"] and shortlist_pays(n_atoms, count)
        used["pursuit"] = "shortlist" if pays else "ormp"
    step_rule = make_part("update", given["update"], **given.get("update_constants", {}))
    used["update_constants"] = vars(step_rule) if is_built_in("update", given["update"]) else {}
    if given["clearing"] == "auto":
        used["clearing"] = getattr(step_rule, "clearing", "worst")
    return used


def check_pursuit_settings(given: Mapping[str, Any]) -> None:
    pursuits = [given[name] for name in ("pursuit", "test_pursuit") if given[name] is not None]
    check_lasso_settings(pursuits, given["alpha"], given["positive"], given["n_nonzero_coefs"])


def check_none_ignored(given: Settings, defaults: list[str]) -> None:
    """Refuse a setting that cannot take effect, above all because its part came ready-made."""
    check_pursuit_settings(given)
    for role, options in _OPTIONS.items():
        part = given[role]
        if not is_made(part) or (role == "pursuit" and given["test_pursuit"] == "sp"):
            continue
        for name, own_name in options.items():
            if name not in defaults and getattr(part, own_name, given[name]) != given[name]:
                raise ValueError(f"{name} has no effect on a {role} object: set {own_name} there")


def make_basis(settings: Settings) -> WaveletBasis:
    return WaveletBasis(settings["image_shape"], settings["wavelet"], settings["channel_axis"])


def make_pursuit(settings: Settings, choice: Any, scale: float = 1.0) -> Pursuit:
    """For examples that were multiplied by `scale`."""
    check_count(settings["sp_max_iter"], "sp_max_iter", 0)
    check_count(settings["sp_cg_iter"], "sp_cg_iter")
    # Not among `_OPTIONS`, which would also hand them to a user's class with an `alpha` of its own.
    if isinstance(choice, str) and choice == "lasso":
        choice = Lasso(settings["alpha"], settings["positive"])
    pursuit = _make("pursuit", choice, settings)
    return pursuit.in_units_of(1 / scale) if isinstance(pursuit, Lasso) else pursuit


def make_parts(used: Settings) -> Parts:
    return Parts(
        make_part("update", used["update"], **used["update_constants"]),
        _make("thresholding", used["thresholding"], used),
        _make("clearing", used["clearing"], used),
    )


def memory_may_be_coarse(used: Settings, basis: ResidentBasis) -> bool:
    """Only the adaptive step's memory stands rounding: momentum is spent, and not thresholded."""
    own = all(is_built_in(role, used[role]) for role in ("update", "thresholding", "clearing"))
    suits = own and (used["update"], used["thresholding"]) == ("adaptive", "atomwise")
    large = used["n_components"] * basis.wavelets.n_wavelets > COARSE_FROM
    return suits and large and basis.device.takes_coarse_memory


def make_schedule(used: Settings, n_examples: int, n_sweeps: float, seed: int) -> Schedule:
    return Schedule(
        n_examples,
        int(used["batch_size"]),
        check_positive(n_sweeps, "n_sweeps"),
        check_count(used["clearings_per_sweep"], "clearings_per_sweep", 0),
        check_count(used["tests_per_sweep"], "tests_per_sweep", 0),
        seed,
    )


def make_with_arguments(
    role: str, choice: str, arguments: Mapping[str, Any], given: Mapping[str, Any]
) -> Any:
    """A part with arguments of its own, beside those that it takes from the `given` settings."""
    options = _OPTIONS.get(role, {}).items()
    for name, own in options:
        if own in arguments:
            raise ValueError(f"the {role}'s {own} is the setting {name}: give it under that name")
    offered = {own: given[name] for name, own in options if name in given}
    return make_part(role, choice, arguments, **offered)


def _make(role: str, choice: Any, settings: Settings) -> Any:
    return make_part(role, choice, **{own: settings[name] for name, own in _OPTIONS[role].items()})
