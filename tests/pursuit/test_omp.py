import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import greedy, random_dictionary
from sklearn.linear_model import orthogonal_mp_gram

import trainlets as tl
from trainlets.kernels.cpu.omp import pursuit as omp
from trainlets.kernels.cpu.omp.lookahead import Plan

METHODS = ["omp", "ormp"]


def problem(n_signals, n_features, n_atoms, seed=0):
    rng = np.random.default_rng(seed)
    # A shared part makes the atoms coherent, as learned ones are.
    atoms = rng.standard_normal((n_atoms, n_features)) + 0.5 * rng.standard_normal(n_features)
    return rng.standard_normal((n_signals, n_features)), atoms / np.linalg.norm(atoms, axis=1)[
        :, None
    ]


@pytest.mark.parametrize("size", [(30, 64, 256, 8), (2, 400, 1500, 120), (1, 640, 900, 310)])
def test_omp_matches_scikit_learns_gram_path(size, device):
    signals, atoms = problem(*size[:3])
    expected = orthogonal_mp_gram(atoms @ atoms.T, atoms @ signals.T, n_nonzero_coefs=size[3])
    codes = tl.sparse_encode(signals, atoms, size[3], method="omp", use_gram=True, device=device)
    assert np.array_equal(codes.toarray() != 0, np.atleast_2d(expected.T) != 0)
    assert_allclose(codes.toarray(), np.atleast_2d(expected.T), atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_order_recursive_omp_matches_the_error_of_spams(dtype, device):
    spams = pytest.importorskip("spams")
    signals, atoms = problem(6, 300, 1400, seed=1)
    # Always in float64: in float32, SPAMS can leave a residual larger than the signal.
    theirs = spams.omp(
        np.asfortranarray(signals.T), np.asfortranarray(atoms.T), L=100, numThreads=1
    ).T
    rounded = signals.astype(dtype)
    ours = tl.sparse_encode(rounded, atoms, 100, method="ormp", use_gram=True, device=device)
    assert ours.dtype == dtype
    errors = [np.linalg.norm(signals - codes @ atoms) for codes in (ours, theirs)]
    assert errors[0] == pytest.approx(errors[1], rel=1e-2 if dtype == np.float32 else 1e-9)


@pytest.mark.parametrize("plan", [None, Plan(0, 7, 20), Plan(3, 1, 2), Plan(2, 20, 200)], ids=str)
@pytest.mark.parametrize("source", ["gram", "dense", "sparse"])
@pytest.mark.parametrize("method", METHODS)
def test_every_source_and_lookahead_gives_the_same_code(method, source, plan, monkeypatch):
    monkeypatch.setattr(omp, "plan_lookahead", lambda *_: plan)
    dictionary = random_dictionary((12, 14), 150, 6)
    atoms, signals = dictionary.to_dense(), np.random.default_rng(2).standard_normal((3, 168))
    chosen = atoms if source == "dense" else dictionary
    codes = tl.sparse_encode(signals, chosen, 70, method=method, use_gram=source == "gram")
    assert_allclose(
        codes.toarray(), [greedy(y, atoms, 70, method == "ormp") for y in signals], atol=1e-7
    )


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("use_gram", [True, False])
@pytest.mark.parametrize("method", METHODS)
def test_sparse_dictionaries_match_the_formula(method, use_gram, dtype, device):
    dictionary = random_dictionary((12, 14), 150, 6, dtype=dtype)
    images = np.random.default_rng(3).standard_normal((3, 12, 14), dtype)
    codes = tl.sparse_encode(
        images, dictionary, 25, method=method, use_gram=use_gram, device=device
    )
    atoms = dictionary.to_dense().astype(float)
    expected = [greedy(y.ravel().astype(float), atoms, 25, method == "ormp") for y in images]
    assert_allclose(codes.toarray(), expected, atol=1e-4 if dtype == np.float32 else 1e-8)


@given(st.integers(0, 99), st.integers(8, 40), st.integers(1, 90), st.booleans(), st.booleans())
def test_masks_weights_ridge_and_least_score_match_the_formula(
    device, seed, n_features, n_atoms, recursive, shared
):
    rng = np.random.default_rng(seed)
    signals, atoms = problem(3, n_features, n_atoms, seed)
    atoms *= rng.uniform(0.5, 3, (n_atoms, 1))
    masks = rng.random((1 if shared else 3, n_features)) < 0.7
    masks[:, :6] = True
    options = {"weights": rng.uniform(0.1, 1, n_atoms), "ridge": 0.3 * (seed % 2), "min_score": 0.4}
    codes = tl.sparse_encode(
        np.where(masks, signals, np.nan), atoms, 4, method=METHODS[recursive],
        mask=masks[0] if shared else masks, device=device, **options,
    )  # fmt: skip
    for code, signal, mask in zip(
        codes.toarray(), signals, np.resize(masks, signals.shape), strict=True
    ):
        assert_allclose(
            code, greedy(signal[mask], atoms[:, mask], 4, recursive, **options), atol=1e-8
        )


def test_masks_on_a_large_dictionary_match_the_formula(device):
    dictionary, rng = random_dictionary((24, 24), 700, 20), np.random.default_rng(4)
    signals, masks = rng.standard_normal((2, 576)), rng.random((2, 576)) < 0.5
    codes, atoms = (
        tl.sparse_encode(signals, dictionary, 40, mask=masks, device=device),
        dictionary.to_dense(),
    )
    expected = [
        greedy(y[mask], atoms[:, mask], 40, True) for y, mask in zip(signals, masks, strict=True)
    ]
    assert_allclose(codes.toarray(), expected, atol=1e-8)


@pytest.mark.parametrize("method", METHODS)
def test_coding_by_error_stops_at_the_first_code_within_the_bound(method, device):
    signals, atoms = problem(5, 40, 90)
    bounds = np.linspace(1, 5, 5)
    codes = tl.sparse_encode(
        signals, atoms, max_error=bounds, method=method, device=device
    ).toarray()
    for code, signal, bound in zip(codes, signals, bounds, strict=True):
        shorter = greedy(signal, atoms, np.count_nonzero(code) - 1, method == "ormp")
        assert (
            np.linalg.norm(signal - code @ atoms)
            <= bound
            < np.linalg.norm(signal - shorter @ atoms)
        )


@pytest.mark.parametrize("method", [*METHODS, "sp"])
def test_a_path_gives_the_code_of_each_count(method, device):
    signals, atoms = problem(4, 40, 90)
    counts = [12, 1, 5, 12]
    path = tl.sparse_encode_path(signals, atoms, counts, method=method, device=device)
    for count, codes in zip(counts, path, strict=True):
        alone = tl.sparse_encode(signals, atoms, count, method=method, device=device)
        assert_allclose(codes.toarray(), alone.toarray(), atol=1e-9)
