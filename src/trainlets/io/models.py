"""Saving and loading dictionaries and fitted estimators, in a versioned file with no pickle."""

import os
from typing import Any

import numpy as np
import scipy.sparse

import trainlets
from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.conversion import Model, as_dictionary
from trainlets.dictionary.dense import DenseDictionary
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.io.model_fields import FIELDS, check_atoms, check_loaded, fields_of, read_fields
from trainlets.io.statistics_fields import restore_statistics, statistics_fields
from trainlets.runtime.npz_container import damaged, read_archive, write_archive
from trainlets.runtime.types import PathLike
from trainlets.runtime.validation import check_compressed

VERSION = 2
# Where a model was trained is no part of it: a loaded one runs on the CPU that it finds.
_MACHINE_SETTINGS = ("checkpoint", "device", "n_jobs", "test_n_jobs")


def save(model: Dictionary | Model, path: PathLike) -> None:
    """Write a dictionary or a fitted learner to a file, whole or not at all.

    Parameters
    ----------
    model : OSDL, KSVD, SizeReducingKSVD, SparseDictionary or DenseDictionary
        A part of your own is saved as its import path, without its state.
    path : path
        Used exactly: no suffix is added.
    """
    kind = next((c.__name__ for c in type(model).__mro__ if c.__name__ in FIELDS), None)
    arrays: dict[str, np.ndarray] = {}
    if isinstance(model, SparseDictionary):
        header = {"class": "SparseDictionary", "dictionary": _pack(model, "dictionary", arrays)}
    elif isinstance(model, DenseDictionary):
        header = {"class": "DenseDictionary", "atoms": _pack(model.atoms, "atoms", arrays)}
        header |= _channels_of(model)
    elif kind:
        fitted = fields_of(model, kind)
        known = getattr(trainlets, kind)().get_params().keys() - set(_MACHINE_SETTINGS)
        settings = {name: getattr(model, name) for name in sorted(known)}
        if (first := settings.get("dict_init")) is not None:
            first = as_dictionary(first, "dict_init")
            settings["dict_init"] = first.to_dense().reshape(-1, *first.atom_shape)
        header = {
            "class": kind,
            "settings": _pack(settings, "settings", arrays),
            "fitted": _pack(fitted, "fitted", arrays),
        }
    else:
        raise TypeError(f"cannot save a {type(model).__name__}; give a model first and then a path")
    if (statistics := as_dictionary(model).statistics) is not None:
        header["statistics"] = _pack(statistics_fields(statistics), "statistics", arrays)
    write_archive(path, "model", VERSION, header, arrays)


def load(path: PathLike) -> Any:
    """Read what `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : path
        Nothing in the file is run or imported.

    Returns
    -------
    OSDL, KSVD, SizeReducingKSVD, SparseDictionary or DenseDictionary
        Whichever was saved. A damaged file raises `ValueError`.
    """
    header, arrays = read_archive(path, "model", VERSION)
    with damaged(path):
        model = _rebuild(header, arrays)
        if "statistics" in header:
            restore_statistics(model, _unpack(header["statistics"], arrays))
    return model


def _rebuild(header: dict[str, Any], arrays: dict[str, np.ndarray]) -> Any:
    if header["class"] == "SparseDictionary":
        return _unpack({"sparse": header["dictionary"]["sparse"]}, arrays)
    if header["class"] == "DenseDictionary":
        atoms = check_atoms(arrays[header["atoms"]["array"]], "atoms")
        return DenseDictionary(atoms, header.get("channel_axis"))
    if header["class"] not in FIELDS:
        raise ValueError(f"unknown class {header['class']!r}")
    settings, fitted = _unpack(header["settings"], arrays), _unpack(header["fitted"], arrays)
    if settings.keys() & _MACHINE_SETTINGS:
        raise ValueError("it has entries that no model is saved with")
    model = getattr(trainlets, header["class"])(**settings)
    vars(model).update(read_fields(fitted, header["class"], header["version"]))
    check_loaded(model)
    # Importing a module runs it, so a file may not choose the code that `transform` calls.
    for name, setting in model.get_params(deep=False).items():
        if isinstance(setting, str) and ":" in setting:
            setattr(model, name, UnloadedPart(setting))
    return model


class UnloadedPart(str):
    """The import path of a custom part, as a file recorded it. It is shown, but never imported."""

    trusted = False


def _channels_of(dictionary: Dictionary) -> dict[str, Any]:
    return {} if dictionary.channel_axis is None else {"channel_axis": dictionary.channel_axis}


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
        fields = {"shape": value.basis.shape, "wavelet": value.basis.wavelet} | _channels_of(value)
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
            basis = WaveletBasis(parts["shape"], parts["wavelet"], parts.get("channel_axis"))
            shape = (len(parts["indptr"]) - 1, basis.n_wavelets)
            check_compressed(parts["indptr"], parts["indices"], parts["data"], shape, "A")
            matrix = scipy.sparse.csr_array(
                (parts["data"], parts["indices"], parts["indptr"]), shape
            )
            return SparseDictionary(basis, matrix)
    return packed
