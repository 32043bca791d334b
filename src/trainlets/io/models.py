"""Saving and loading dictionaries and fitted estimators, in a versioned file with no pickle."""

import os
from typing import Any

import numpy as np
import scipy.sparse

import trainlets
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.io.model_fields import check_loaded
from trainlets.runtime.container import damaged, read_archive, write_archive
from trainlets.runtime.types import PathLike
from trainlets.runtime.validation import check_compressed

VERSION = 1
_ESTIMATORS = ("OSDL", "KSVD", "SizeReducingKSVD")
# Where a model was trained is no part of it: a loaded one runs on the CPU that it finds.
_MACHINE_SETTINGS = ("checkpoint", "device", "n_jobs", "test_n_jobs")


def save(model: Any, path: PathLike) -> None:
    """Write a `SparseDictionary` or a fitted estimator to exactly `path`, whole or not at all.

    A part of your own is saved as its import path, without its state.
    """
    kind = next((c.__name__ for c in type(model).__mro__ if c.__name__ in _ESTIMATORS), None)
    arrays: dict[str, np.ndarray] = {}
    if isinstance(model, SparseDictionary):
        header = {"class": "SparseDictionary", "dictionary": _pack(model, "dictionary", arrays)}
    elif kind:
        fitted = {k: v for k, v in vars(model).items() if _is_fitted_name(k)}
        if not fitted.keys() & {"dictionary_", "components_"}:
            raise ValueError(f"this {kind} is not fitted, so there is nothing to save")
        known = getattr(trainlets, kind)().get_params().keys() - set(_MACHINE_SETTINGS)
        settings = {name: getattr(model, name) for name in sorted(known)}
        header = {
            "class": kind,
            "settings": _pack(settings, "settings", arrays),
            "fitted": _pack(fitted, "fitted", arrays),
        }
    else:
        raise TypeError(f"cannot save a {type(model).__name__}; give a model first and then a path")
    write_archive(path, "model", VERSION, header, arrays)


def load(path: PathLike) -> Any:
    """Read what `save` wrote. Nothing in the file is run or imported."""
    header, arrays = read_archive(path, "model", VERSION)
    with damaged(path):
        if header["class"] == "SparseDictionary":
            return _unpack({"sparse": header["dictionary"]["sparse"]}, arrays)
        if header["class"] not in _ESTIMATORS:
            raise ValueError(f"unknown class {header['class']!r}")
        settings, fitted = _unpack(header["settings"], arrays), _unpack(header["fitted"], arrays)
        if settings.keys() & _MACHINE_SETTINGS or not all(map(_is_fitted_name, fitted.keys())):
            raise ValueError("it has entries that no model is saved with")
        model = getattr(trainlets, header["class"])(**settings)
        vars(model).update(fitted)
        check_loaded(model)
    # Importing a module runs it, so a file may not choose the code that `transform` calls.
    for name, setting in model.get_params(deep=False).items():
        if isinstance(setting, str) and ":" in setting:
            setattr(model, name, UnloadedPart(setting))
    return model


class UnloadedPart(str):
    """The import path of a custom part, as a file recorded it. It is shown, but never imported."""

    trusted = False


def _is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _pack(value: Any, name: str, arrays: dict[str, np.ndarray]) -> Any:
    """JSON for `value`, with its arrays moved to `arrays`."""
    if isinstance(value, np.generic):
        return value.item()
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    if isinstance(value, np.random.RandomState):
        return None
    if isinstance(value, tuple):
        return {"tuple": [_pack(item, f"{name}.{i}", arrays) for i, item in enumerate(value)]}
    if isinstance(value, dict):
        return {"dict": {key: _pack(item, f"{name}.{key}", arrays) for key, item in value.items()}}
    if isinstance(value, SparseDictionary):
        matrix = value.coefficients
        fields = {"shape": value.basis.shape, "wavelet": value.basis.wavelet}
        fields |= {part: getattr(matrix, part) for part in ("data", "indices", "indptr")}
        return {"sparse": _pack(fields, name, arrays)}
    if isinstance(value, list) or hasattr(value, "__array__"):
        array = np.asarray(value)
        arrays[name] = array.astype(str) if array.dtype == object else array
        return {"array": name}
    part = value if hasattr(value, "__qualname__") else type(value)
    return f"{part.__module__}:{part.__qualname__}"


def _unpack(packed: Any, arrays: dict[str, np.ndarray]) -> Any:
    match packed:
        case {"tuple": items}:
            return tuple(_unpack(item, arrays) for item in items)
        case {"dict": items}:
            return {key: _unpack(item, arrays) for key, item in items.items()}
        case {"array": name}:
            return arrays[name].astype(object) if arrays[name].dtype.kind == "U" else arrays[name]
        case {"sparse": fields}:
            parts = _unpack(fields, arrays)
            basis = WaveletBasis(parts["shape"], parts["wavelet"])
            shape = (len(parts["indptr"]) - 1, basis.n_wavelets)
            check_compressed(parts["indptr"], parts["indices"], parts["data"], shape, "A")
            matrix = scipy.sparse.csr_array(
                (parts["data"], parts["indices"], parts["indptr"]), shape
            )
            return SparseDictionary(basis, matrix)
    return packed
