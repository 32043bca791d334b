import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import random_dictionary, wavelet_matrix
from scipy.io import loadmat, savemat
from scipy.sparse import csc_array, issparse, random_array

import trainlets as tl


def test_an_export_is_in_matlabs_column_order_and_comes_back(tmp_path):
    dictionary = random_dictionary((6, 9), 12, 5)
    tl.save_matlab(dictionary, tmp_path / "d.mat")
    file = loadmat(tmp_path / "d.mat", spmatrix=False)
    assert issparse(file["A"])
    columns = np.kron(file["Phi_columns"], file["Phi_rows"]) @ file["A"]
    atoms = columns.reshape(6, 9, 12, order="F").transpose(2, 0, 1).reshape(12, -1)
    assert_allclose(atoms, dictionary.to_dense(), atol=1e-12)
    assert_allclose(tl.load_matlab(tmp_path / "d.mat").to_dense(), atoms, atol=1e-12)


def test_a_base_in_another_order_and_sign_gives_the_same_atoms(tmp_path):
    random, base = np.random.default_rng(0), wavelet_matrix(8)
    base = random.permutation(base, axis=1) * random.choice([-1, 1], base.shape[1])
    matrix = csc_array(random_array((base.shape[1] ** 2, 7), density=0.02, rng=random))
    savemat(tmp_path / "theirs.mat", {"A": matrix, "Phi": base})
    atoms = (np.kron(base, base) @ matrix).reshape(8, 8, 7, order="F").transpose(2, 0, 1)
    atoms = atoms.reshape(7, -1) / np.linalg.norm(atoms, axis=(1, 2))[:, None]
    found = tl.load_matlab(tmp_path / "theirs.mat", base="Phi").to_dense()
    assert_allclose(found, atoms, atol=1e-5)


@pytest.mark.parametrize(
    ("contents", "options", "cause"),
    [
        ({"B": np.eye(3)}, {}, "no variable A; it has B"),
        ({"A": np.eye(3)}, {}, "which wavelets"),
        ({"A": np.eye(3)}, {"image_shape": (8, 8)}, "has 3 rows"),
        ({"A": np.eye(3), "trainlets_version": 99}, {}, "newer"),
    ],
)
def test_a_file_that_does_not_fit_says_why(contents, options, cause, tmp_path):
    savemat(tmp_path / "d.mat", contents)
    with pytest.raises(ValueError, match=cause):
        tl.load_matlab(tmp_path / "d.mat", **options)


def test_a_file_that_would_crash_scipy_is_refused(tmp_path):
    savemat(path := tmp_path / "d.mat", {"A": np.eye(3)})
    # The tag of nine doubles, given a type that does not exist.
    whole, tag = path.read_bytes(), np.uint32([9, 72]).tobytes()
    assert tag in whole
    path.write_bytes(whole.replace(tag, np.uint32([0x7F09, 72]).tobytes()))
    with pytest.raises(ValueError, match="damaged"):
        tl.load_matlab(path)


def test_a_sparse_matrix_with_a_bad_indptr_is_refused(tmp_path):
    savemat(path := tmp_path / "d.mat", {"A": csc_array(np.eye(3))})
    starts, spoilt = np.int32([0, 1, 2, 3]).tobytes(), np.int32([0, 10**9, 0, 0]).tobytes()
    path.write_bytes(path.read_bytes().replace(starts, spoilt))
    with pytest.raises(ValueError, match="damaged"):
        tl.load_matlab(path, image_shape=(8, 8))
