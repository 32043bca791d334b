"""What a model file holds of each learner, and checks that fitting could have left just that."""

from math import prod
from typing import Any

import numpy as np

from trainlets.dictionary.sparse import SparseDictionary
from trainlets.learning.loop import check_history
from trainlets.learning.training_state import check_notes
from trainlets.runtime.npz_container import check_array
from trainlets.runtime.validation import as_amounts, check_count, check_positive, working_dtype

_SHARED = ("n_features_in_", "n_nonzero_coefs_", "channel_axis_")
_DENSE = (*_SHARED, "components_", "atom_shape_", "error_", "n_iter_")
# A change here changes the format, and needs a new version with a step in `read_fields`.
FIELDS = {
    "OSDL": (
        *_SHARED, "dictionary_", "sample_shape_", "image_shape_", "atom_nonzeros_", "data_range_",
        "use_gram_", "seed_", "history_", "atom_norms_", "notes_",
    ),
    "KSVD": (*_DENSE, "unused_", "revived_"),
    "SizeReducingKSVD": (*_DENSE, "n_components_", "sizes_", "noise_", "group_penalty_", "ridge_"),
}  # fmt: skip
# Only a model that was fitted to a data frame has these.
_NAMES = "feature_names_in_"
# The only settings that are not one number or name.
_SEQUENCES = ("dict_init", "image_shape")


def fields_of(model: object, kind: str) -> dict[str, Any]:
    if not all(hasattr(model, name) for name in FIELDS[kind]):
        raise ValueError(f"this {kind} is not fitted, so there is nothing to save")
    return {name: getattr(model, name) for name in (*FIELDS[kind], _NAMES) if hasattr(model, name)}


def read_fields(fields: dict[str, Any], kind: str, version: int) -> dict[str, Any]:
    """A file's fields as this version has them."""
    unknown = fields.keys() - {*FIELDS[kind], _NAMES}
    if version == 1:
        # It held every attribute that ends in an underscore, and its dense atoms were flat.
        unknown = {name for name in unknown if name.startswith("_") or not name.endswith("_")}
        if "components_" in FIELDS[kind]:
            fields = fields | {"atom_shape_": (fields["n_features_in_"],)}
    # Files from before colour do not state it.
    fields = {"channel_axis_": None} | fields
    if unknown:
        raise ValueError("it has entries that no model is saved with")
    if missing := [name for name in FIELDS[kind] if name not in fields]:
        raise ValueError(f"it lacks {', '.join(missing)}")
    return fields


def check_atoms(atoms: np.ndarray, name: str) -> np.ndarray:
    return check_array(atoms, name, atoms.shape, working_dtype(atoms.dtype, name))


def check_loaded(model: Any) -> None:
    for name, value in model.get_params(deep=False).items():
        kinds = tuple | np.ndarray if name in _SEQUENCES else str | int | float
        if value is not None and not isinstance(value, kinds):
            raise ValueError(f"the setting {name} is a {type(value).__name__}")
    check_count(model.n_nonzero_coefs_, "n_nonzero_coefs_")
    n_features = check_count(model.n_features_in_, "n_features_in_")
    if hasattr(model, "feature_names_in_") and np.shape(model.feature_names_in_) != (n_features,):
        raise ValueError("it does not name each feature")
    (_check_sparse if hasattr(model, "partial_fit") else _check_dense)(model, n_features)


def _check_sparse(model: Any, n_features: int) -> None:
    dictionary = model.dictionary_
    if not isinstance(dictionary, SparseDictionary):
        raise ValueError("it holds no dictionary")
    sizes = [check_count(size, "a sample's size") for size in model.sample_shape_]
    if not prod(sizes) == n_features == dictionary.shape[1] or (
        (model.image_shape_, model.channel_axis_)
        != (dictionary.atom_shape, dictionary.channel_axis)
    ):
        raise ValueError("its shapes are not those of its atoms")
    check_count(model.atom_nonzeros_, "atom_nonzeros_")
    check_count(model.seed_, "seed_", 0)
    check_positive(model.data_range_, "data_range_")
    if not isinstance(model.use_gram_, bool):
        raise ValueError("use_gram_ is neither true nor false")
    # Their number matters only to `partial_fit`: a model whose atoms were pruned still codes.
    check_atoms(model.atom_norms_, "atom_norms_")
    check_notes(model.notes_)
    check_history(model.history_)


def _check_dense(model: Any, n_features: int) -> None:
    atoms = model.components_
    shape = (check_count(len(atoms), "the number of atoms"), n_features)
    check_array(atoms, "components_", shape, working_dtype(atoms.dtype, "components_"))
    # A file holds them apart from the fields, if at all.
    model.statistics_ = None
    model.atom_shape_ = tuple(np.asarray(model.atom_shape_).tolist())
    if prod(check_count(size, "an atom's size") for size in model.atom_shape_) != n_features:
        raise ValueError("atom_shape_ is not the shape of its atoms")
    if model.channel_axis_ != model.dictionary_.channel_axis:
        raise ValueError("channel_axis_ is not counted from the end")
    if hasattr(model, "staged_fit"):
        as_amounts(model.ridge_, "ridge_", 1)
