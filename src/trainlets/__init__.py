"""Sparse dictionary learning on whole images."""

import lazy_loader

# The names in __init__.pyi, loaded on first use: a job pays only for the libraries that it needs.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
