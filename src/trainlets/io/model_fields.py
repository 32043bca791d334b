"""Checking that an estimator read from a file is one that fitting could have left."""

from math import prod
from typing import Any

import numpy as np

from trainlets.dictionary.sparse import SparseDictionary
from trainlets.learning.loop import check_history
from trainlets.learning.training import check_notes
from trainlets.runtime.container import check_array
from trainlets.runtime.validation import as_amounts, check_count, check_positive, working_dtype

# The only settings that are not one number or name.
_SEQUENCES = ("dict_init", "image_shape")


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
        model.image_shape_ != dictionary.basis.shape
    ):
        raise ValueError("its shapes are not those of its atoms")
    check_count(model.atom_nonzeros_, "atom_nonzeros_")
    check_count(model.seed_, "seed_", 0)
    check_positive(model.data_range_, "data_range_")
    if not isinstance(model.use_gram_, bool):
        raise ValueError("use_gram_ is neither true nor false")
    check_array(model.atom_norms_, "atom_norms_", dictionary.shape[:1], dictionary.dtype, least=0)
    check_notes(model.notes_, dictionary.shape[0], dictionary.dtype)
    check_history(model.history_)


def _check_dense(model: Any, n_features: int) -> None:
    atoms = model.components_
    shape = (check_count(len(atoms), "the number of atoms"), n_features)
    check_array(atoms, "components_", shape, working_dtype(atoms.dtype, "components_"))
    if hasattr(model, "staged_fit"):
        as_amounts(model.ridge_, "ridge_", 1)
