"""Sparse dictionary learning on whole images."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a job pays only for the libraries that it needs.
_HOMES = {
    "KSVD": "ksvd.fixed_size",
    "OSDL": "learning.osdl",
    "RandomPatches": "images.patches",
    "SizeReducingKSVD": "ksvd.size_reducing",
    "SparseDictionary": "dictionary.sparse",
    "WaveletBasis": "dictionary.wavelets",
    "denoise": "restoration.denoising",
    "inpaint": "restoration.inpainting",
    "load": "io.models",
    "load_faces": "faces.store.reading",
    "load_matlab": "io.matlab",
    "reconstruct": "restoration.reconstruction",
    "save": "io.models",
    "save_matlab": "io.matlab",
    "sparse_encode": "pursuit.encode",
    "sparse_encode_path": "pursuit.encode",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'trainlets' has no attribute {name!r}")
    return getattr(import_module(f"trainlets.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
