"""Sparse dictionary learning on whole images."""

from importlib import import_module
from typing import Any

# Loaded on first use, so that a job pays only for the libraries that it needs.
_HOMES = {
    "KSVD": "learning.ksvd",
    "OSDL": "learning.osdl",
    "RandomPatches": "restoration.patches",
    "SizeReducingKSVD": "learning.size_reducing",
    "SparseDictionary": "dictionary.sparse",
    "WaveletBasis": "dictionary.wavelets",
    "denoise": "restoration.denoising",
    "inpaint": "restoration.inpainting",
    "load": "storage",
    "load_faces": "faces.store",
    "load_matlab": "matlab",
    "reconstruct": "restoration.reconstruction",
    "save": "storage",
    "save_matlab": "matlab",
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
