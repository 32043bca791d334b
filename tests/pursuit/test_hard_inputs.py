"""Inputs on which other libraries' pursuit goes wrong."""

import tracemalloc
import warnings

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import random_dictionary, smooth_images

import trainlets as tl

every_method = pytest.mark.parametrize("method", ["omp", "ormp", "sp"])
rng = np.random.default_rng(0)
SIGNALS, ATOMS = rng.standard_normal((9, 24), np.float32), rng.standard_normal((50, 24), np.float32)


@every_method
def test_selection_ignores_norms_and_coefficients_respect_them(method, device):
    codes = tl.sparse_encode(
        [[1.0, 0], [2, 2]], [[1.0, 0], [10, 10]], 1, method=method, device=device
    )
    assert_allclose(codes.toarray(), [[1, 0], [0, 0.2]])


@every_method
def test_an_atom_orthogonal_to_the_signal_can_still_be_needed(method, device):
    codes = tl.sparse_encode([[0.0, 1]], [[1, 0], [0.6, 0.8]], 2, method=method, device=device)
    assert_allclose(codes.toarray(), [[-0.75, 1.25]])


@every_method
@given(
    seed=st.integers(0, 999),
    blur=st.sampled_from([0, 1e-7, 1e-5, 1e-3, 1e-2]),
    rank=st.integers(1, 20),
)
def test_duplicate_dependent_and_zero_atoms_are_harmless(method, device, seed, blur, rank):
    rng = np.random.default_rng(seed)
    atoms = rng.standard_normal((40, rank)) @ rng.standard_normal((rank, 24))
    atoms = np.vstack(
        [atoms + blur * rng.standard_normal(atoms.shape), atoms[:5], np.zeros((2, 24))]
    )
    atoms = atoms.astype(np.float32)
    codes = tl.sparse_encode(SIGNALS, atoms, 24, method=method, device=device)
    assert np.isfinite(codes.data).all() and codes[:, -2:].nnz == 0
    assert (
        np.linalg.norm(SIGNALS - codes @ atoms, axis=1) <= np.linalg.norm(SIGNALS, axis=1) * 1.00001
    ).all()


@every_method
@pytest.mark.parametrize("wavelet", ["sym4", "sym8"])
def test_the_duplicate_wavelets_that_cropping_leaves_are_harmless(method, wavelet, device):
    basis = tl.WaveletBasis((16, 16), wavelet)
    dictionary = tl.SparseDictionary(
        basis, scipy.sparse.eye_array(basis.n_wavelets, dtype=np.float32)
    )
    images = smooth_images(3, (16, 16)).astype(np.float32).reshape(3, -1)
    codes = tl.sparse_encode(images, dictionary, 100, method=method, device=device)
    assert np.linalg.norm(images - dictionary.synthesize(codes)) < 0.05 * np.linalg.norm(images)


@every_method
@pytest.mark.parametrize(
    ("signal_unit", "atom_unit"), [(1e-24, 1), (1e22, 1), (255, 1e-24), (1, 1e22)]
)
def test_units_do_not_change_the_code(method, signal_unit, atom_unit, device):
    expected = tl.sparse_encode(SIGNALS, ATOMS, 5, method=method, device=device).toarray()
    codes = tl.sparse_encode(
        SIGNALS * signal_unit, ATOMS * atom_unit, 5, method=method, device=device
    )
    assert_allclose(codes.toarray() * (atom_unit / signal_unit), expected, rtol=1e-3)


@pytest.mark.parametrize("method", ["omp", "ormp"])
def test_max_error_holds_in_float32_under_a_large_mean(method, device):
    rng = np.random.default_rng(1)
    atoms = np.vstack([np.ones(64), rng.standard_normal((200, 64))]).astype(np.float32)
    signals = (30_000 + 10 * rng.standard_normal((300, 64))).astype(np.float32)
    codes = tl.sparse_encode(signals, atoms, max_error=30, method=method, device=device)
    errors = np.linalg.norm(signals - codes.astype(float) @ atoms.astype(float), axis=1)
    assert codes.dtype == np.float32
    assert errors.min() > 24 and errors.max() <= 30


@every_method
def test_a_zero_signal_gets_an_empty_code_in_silence(method, device):
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        assert tl.sparse_encode(np.zeros((2, 24)), ATOMS, 3, method=method, device=device).nnz == 0


def test_a_signal_already_within_the_error_gets_an_empty_code(device):
    assert tl.sparse_encode(
        [[3.0, 4], [3, 4.1]], np.eye(2), max_error=5, device=device
    ).indptr.tolist() == [0, 0, 1]


@pytest.mark.parametrize("method", ["omp", "ormp"])
def test_the_count_is_an_upper_bound(method, device):
    atoms = np.vstack([ATOMS[:3], ATOMS[0] + ATOMS[1]])
    codes = tl.sparse_encode(SIGNALS, atoms, 10**9, method=method, device=device)
    assert (np.diff(codes.indptr) == 3).all()
    assert_allclose(codes @ atoms, SIGNALS @ np.linalg.pinv(ATOMS[:3]) @ ATOMS[:3], atol=1e-5)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"signals": SIGNALS * np.nan}, "signals holds NaN"),
        ({"signals": SIGNALS + np.inf, "mask": np.ones((9, 24), bool)}, "signals holds NaN or inf"),
        ({"dictionary": ATOMS + np.inf}, "dictionary holds NaN or inf"),
        ({"signals": np.full((1, 24), 3e38, np.float32)}, "too large"),
        ({"dictionary": ATOMS.T}, r"shape \(24,\), but 50"),
        ({"signals": SIGNALS[0]}, "one row per signal"),
        ({"signals": SIGNALS * 1j}, "real numbers"),
        ({"mask": np.ones(9, bool)}, "mask has shape"),
        ({"mask": np.full(24, 255)}, "mask must be boolean"),
        ({"n_nonzero_coefs": 2.5}, "n_nonzero_coefs"),
        ({"max_error": -1}, "max_error"),
        ({"method": "lasso"}, "lasso"),
        ({"device": "tpu"}, "tpu"),
        (
            {"signals": np.ones((1, 6, 4)), "dictionary": random_dictionary((4, 6), 5, 2)},
            r"\(4, 6\)",
        ),
    ],
)
def test_bad_input_names_its_cause(change, cause):
    with pytest.raises(ValueError, match=cause):
        tl.sparse_encode(**{"signals": SIGNALS, "dictionary": ATOMS, "n_nonzero_coefs": 3} | change)


@every_method
def test_layout_batch_size_and_threads_do_not_change_the_code(method, tmp_path, device):
    def encode(signals, atoms=ATOMS, **options):
        return tl.sparse_encode(
            signals, atoms, 5, method=method, device=device, **options
        ).toarray()

    np.save(tmp_path / "signals.npy", SIGNALS)
    np.save(tmp_path / "atoms.npy", np.asfortranarray(ATOMS))
    mapped = [np.load(tmp_path / f"{name}.npy", mmap_mode="r") for name in ("signals", "atoms")]
    expected = encode(SIGNALS)
    for codes in (
        encode(*mapped),
        encode(np.asfortranarray(SIGNALS)),
        encode(SIGNALS.astype(">f4"), n_jobs=3),
    ):
        assert_allclose(codes, expected, rtol=1e-4)
    assert_allclose(encode(SIGNALS[:1]), expected[:1], rtol=1e-4, strict=True)
    assert encode(SIGNALS[:0]).shape == (0, 50)


def test_integers_become_float32_on_their_own_scale():
    codes = tl.sparse_encode(np.array([[200, 100]], np.uint8), np.eye(2), 2)
    assert_allclose(codes.toarray(), np.array([[200, 100]], np.float32), rtol=1e-6, strict=True)


def peak_bytes(call):
    call()
    tracemalloc.start()
    call()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_is_bounded_however_many_signals_come():
    atoms, signals = np.tile(ATOMS, (40, 1)), np.tile(SIGNALS, (5000, 1))
    all_correlations = len(signals) * len(atoms) * 4
    assert peak_bytes(lambda: tl.sparse_encode(signals, atoms, 1, n_jobs=2)) < all_correlations / 4


@every_method
def test_without_the_gram_matrix_neither_it_nor_a_dense_dictionary_is_held(method):
    basis = tl.WaveletBasis((64, 64))
    dictionary = tl.SparseDictionary(
        basis, scipy.sparse.eye_array(5000, basis.n_wavelets, dtype=np.float32)
    )
    images = smooth_images(2, (64, 64)).astype(np.float32)
    peak = peak_bytes(
        lambda: tl.sparse_encode(images, dictionary, 20, method=method, use_gram=False, n_jobs=1)
    )
    assert peak < 5000 * 4096 * 4 / 10
