"""Triton's kernels on whole batches, in its interpreter or on a GPU."""

import numpy as np
import pytest
import scipy.sparse
from devices import open_device
from numpy.testing import assert_allclose
from oracles import greedy, keep_largest, subspace_pursuit

import trainlets as tl
from trainlets.kernels.layouts import Rows


@pytest.fixture(params=["triton", "cuda"])
def fused(request):
    open_device(request.param)
    module = pytest.importorskip("trainlets.kernels.gpu.fused.device")
    return module.TritonDevice("cuda" if request.param == "cuda" else "cpu")


def coherent(n_signals, n_features, n_atoms):
    rng = np.random.default_rng(0)
    atoms = rng.standard_normal((n_atoms, n_features)) + 0.5 * rng.standard_normal(n_features)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    return rng.standard_normal((n_signals, n_features)), atoms


@pytest.mark.parametrize(("method", "dtype"), [("omp", np.float64), ("ormp", np.float32)])
def test_a_shortlist_that_often_misses_changes_no_code(fused, method, dtype, monkeypatch):
    from trainlets.kernels.gpu.fused import lookahead

    monkeypatch.setattr(lookahead, "plan_rounds", lambda *_: lookahead.Plan(16, 16))
    signals, atoms = coherent(2, 150, 200)
    codes = tl.sparse_encode(
        signals.astype(dtype), atoms, 36, method=method, use_gram=True, device=fused
    )
    expected = [greedy(signal, atoms, 36, method == "ormp") for signal in signals]
    assert_allclose(codes.toarray(), expected, atol=1e-4 if dtype == np.float32 else 1e-9)


def test_each_signal_stops_by_its_own_rule_under_weights_and_a_ridge(fused):
    signals, atoms = coherent(4, 30, 140)
    signals[1] = 0
    least = [0.0, 0.0, 0.6, 9.0]
    options = {"weights": np.linspace(0.3, 1, 140), "ridge": 0.3}
    codes = tl.sparse_encode(
        signals, atoms, 20, min_score=least, use_gram=True, device=fused, **options
    )
    expected = [
        greedy(signal, atoms, 20, True, min_score=score, **options)
        for signal, score in zip(signals, least, strict=True)
    ]
    assert len(set(np.diff(codes.indptr))) == 3
    assert_allclose(codes.toarray(), expected, atol=1e-9)


def test_conjugate_gradients_span_several_tiles(fused):
    signals, atoms = coherent(2, 300, 200)
    codes = tl.sparse_encode(
        signals, atoms, 70, method="sp", max_iter=1, cg_iter=3, use_gram=True, device=fused
    )
    expected = [subspace_pursuit(signal, atoms, 70, 3, 1) for signal in signals]
    assert_allclose(codes.toarray(), expected, atol=1e-9)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("length", [7, 4500])
def test_selection_skips_zeros_and_takes_the_earlier_of_equals(fused, length, dtype):
    rng = np.random.default_rng(1)
    values = np.vstack([rng.standard_normal((2, length)), rng.integers(-2, 3, (3, length))])
    counts = np.array([0, length // 3, length // 3, length * 2 // 3, length])
    found = fused._largest(fused.upload(values.astype(dtype)), length + 2, fused.upload(counts))
    for places, kept in zip(
        fused.download(found), keep_largest(values, counts[:, None]), strict=True
    ):
        expected = np.flatnonzero(kept).tolist()
        assert places.tolist() == expected + [-1] * (length + 2 - len(expected))


def test_the_sparse_product_takes_empty_and_long_rows(fused):
    rng = np.random.default_rng(2)
    matrix = rng.standard_normal((4, 90)) * (rng.random((4, 90)) < [[0.5], [0], [1], [0.05]])
    dense = rng.standard_normal((90, 131))
    rows = Rows(*map(fused.upload, Rows.from_scipy(scipy.sparse.csr_array(matrix), np.float64)))
    found = fused.download(fused._multiply(rows, fused.upload(dense)))
    assert_allclose(found, matrix @ dense, atol=1e-12)
