"""Sparse dictionaries as Matlab .mat files.

Matlab keeps atoms in columns and flattens an image column by column, so that in Matlab

    atom = Phi_rows * reshape(A(:, j), size(Phi_rows, 2), []) * Phi_columns'
    D = kron(Phi_columns, Phi_rows) * A
"""

import math
import pickle
import subprocess
import sys
from pathlib import Path
from typing import Any

import numpy as np
from scipy import sparse
from scipy.io import savemat

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.conversion import Model, as_dictionary
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.pursuit.encode import sparse_encode
from trainlets.runtime.atomic_files import atomic_write
from trainlets.runtime.npz_container import damaged
from trainlets.runtime.types import PathLike
from trainlets.runtime.validation import as_csr

FORMAT_VERSION = 1
_READER = """
import pickle, sys, scipy.io
pickle.dump(scipy.io.loadmat(sys.stdin.buffer, spmatrix=False), sys.stdout.buffer)
"""


def save_matlab(model: Dictionary | Model, path: PathLike) -> None:
    """Write `model`, a fitted `OSDL` or a `SparseDictionary`, to `path` as a version 5 .mat file.

    It holds `A` (sparse, a column per atom), `Phi_rows` and `Phi_columns` (the 1-D cropped wavelets
    down and across the image), `image_size`, `wavelet` and `trainlets_version`. Atoms with
    channels are refused, and the statistics of the codes are left out.
    """
    dictionary = as_dictionary(model, "model")
    if not isinstance(dictionary, SparseDictionary):
        raise ValueError(
            "only a fitted OSDL or a SparseDictionary has a sparse A to export; "
            f"this {type(model).__name__} has none"
        )
    if dictionary.channel_axis is not None:
        raise ValueError(
            "a Matlab file holds gray dictionaries only, and these atoms have channels; write "
            "their values, which to_dense() gives, with scipy.io.savemat"
        )
    basis = dictionary.basis
    rows, columns = _factors(basis)
    contents = {
        "A": _transpose_grid(dictionary.coefficients, basis.grid).T.astype(np.float64),
        "Phi_rows": rows,
        "Phi_columns": columns,
        "image_size": np.array([len(rows), len(columns)], float),
        "wavelet": basis.wavelet,
        "trainlets_version": float(FORMAT_VERSION),
    }
    with atomic_write(path) as file:
        savemat(file, contents, do_compression=True)


def load_matlab(
    path: PathLike,
    *,
    variable: str = "A",
    base: str | None = None,
    image_shape: tuple[int, int] | None = None,
    wavelet: str | None = None,
) -> SparseDictionary:
    """Read a dictionary from a .mat file, saved by `save_matlab` or in Matlab with `save -v7`.

    Parameters
    ----------
    path : path
    variable : str
        Name of the matrix A, with a column of wavelet coefficients per atom.
    base : str, optional
        Name of the 1-D base dictionary Φ₁ (side, wavelets) that A refers to on both axes. By
        default `Phi_rows` and `Phi_columns` are used. A base that differs from this package's, in
        order, sign or kind, is converted so that the atoms stay the same.
    image_shape : (int, int), optional
        For a file without a base: trust that A refers to this package's wavelets of that size.
    wavelet : str, optional
        The wavelet of the result. By default the file's, or sym4.

    Returns
    -------
    SparseDictionary
        In float64, with atoms scaled to unit norm.
    """
    contents = _read(path)
    coefficients = sparse.csr_array(_matrix(contents, variable, path).T)
    wavelet = wavelet or str(np.squeeze(contents.get("wavelet", "sym4")))
    if base or "Phi_rows" in contents:
        names = (base, base) if base else ("Phi_rows", "Phi_columns")
        theirs = [_matrix(contents, name, path).toarray() for name in names]
        found = (len(theirs[0]), len(theirs[1]))
        if image_shape is not None and tuple(image_shape) != found:
            raise ValueError(f"the base in {path} is for images of {found}, not {image_shape}")
        basis = WaveletBasis(found[1:] if found[0] == 1 else found, wavelet)
    elif image_shape is not None:
        basis = WaveletBasis(image_shape, wavelet)
        theirs = list(_factors(basis))
    else:
        raise ValueError(
            f"{path} does not say which wavelets {variable} refers to: name the variable that "
            f"holds the 1-D base (it has {_names(contents)}), or give the image's size"
        )
    grid = (theirs[0].shape[1], theirs[1].shape[1])
    if coefficients.shape[1] != math.prod(grid):
        raise ValueError(
            f"{variable} in {path} has {coefficients.shape[1]} rows, but its base has "
            f"{grid[0]}×{grid[1]} = {math.prod(grid)} wavelets"
        )
    coefficients = _transpose_grid(coefficients, grid[::-1])
    down, across = map(_express, theirs, _factors(basis))
    # An axis at a time: the Kronecker product of two dense changes would not fit in memory.
    coefficients = coefficients @ sparse.kron(down, sparse.eye_array(grid[1]), "csr")
    coefficients = coefficients @ sparse.kron(sparse.eye_array(basis.grid[0]), across, "csr")
    return SparseDictionary(basis, coefficients)


def _factors(basis: WaveletBasis) -> tuple[np.ndarray, np.ndarray]:
    """The 1-D wavelets (pixels, wavelets) down and across the image."""
    rows, columns = (factor.T.toarray() for factor in basis.factors)
    return rows, columns


def _transpose_grid(coefficients: sparse.csr_array, grid: tuple[int, ...]) -> sparse.csr_array:
    """Reorder rows that each flatten a `grid` row by row, to flatten it column by column."""
    return coefficients[:, np.arange(math.prod(grid)).reshape(grid).T.ravel()]


def _express(theirs: np.ndarray, ours: np.ndarray) -> sparse.csr_array:
    """The sparse matrix whose row i combines our wavelets into their i-th."""
    if theirs.shape == ours.shape and np.allclose(theirs, ours, rtol=0, atol=1e-12):
        return sparse.eye_array(ours.shape[1], format="csr")
    # Loose enough for a base that was saved in single precision.
    tolerance = 1e-6 * np.linalg.norm(theirs, axis=0)
    return sparse_encode(theirs.T, ours.T, len(ours), max_error=tolerance)


def _read(path: PathLike) -> dict[str, Any]:
    """In a process of its own, because some damaged files crash SciPy's reader."""
    with Path(path).open("rb") as file:
        reader = subprocess.run(
            [sys.executable, "-P", "-c", _READER], stdin=file, capture_output=True
        )
    if reader.returncode:
        raise ValueError(
            f"cannot read {path}: it is damaged, or not a .mat file saved with -v7 or older"
        )
    contents: dict[str, Any] = pickle.loads(reader.stdout)
    with damaged(path):
        version = float(np.asarray(contents.get("trainlets_version", 0)).item())
    if version > FORMAT_VERSION:
        raise ValueError(f"{path} was written by a newer trainlets")
    return contents


def _matrix(contents: dict[str, Any], name: str, path: PathLike) -> sparse.csc_array:
    if name not in contents:
        raise ValueError(f"{path} has no variable {name}; it has {_names(contents)}")
    matrix = contents[name]
    if getattr(matrix, "ndim", 0) != 2 or matrix.dtype.kind not in "buif" or 0 in matrix.shape:
        raise ValueError(f"{name} in {path} is not a real matrix")
    with damaged(path):
        matrix = sparse.csc_array(as_csr(matrix, name), dtype=np.float64)
    if not (abs(matrix.data) < 1e100).all():
        raise ValueError(f"{name} in {path} holds NaN, infinity or values too large to square")
    return matrix


def _names(contents: dict[str, Any]) -> str:
    return ", ".join(name for name in contents if not name.startswith("__")) or "none"
