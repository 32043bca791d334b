import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import basis_matrix, wavelet_matrix

import trainlets as tl
from trainlets.dictionary.wavelets import cropped_wavelets

shapes = st.lists(st.integers(1, 70), min_size=1, max_size=2).map(tuple)


@pytest.mark.parametrize(("length", "count"), [(32, 50), (64, 88), (128, 158)])
def test_sym4_has_as_many_wavelets_as_in_the_authors_code(length, count):
    assert cropped_wavelets(length).shape == (count, length)


@pytest.mark.parametrize("wavelet", ["haar", "sym4", "sym8", "bior2.2"])
@pytest.mark.parametrize("length", [2, 5, 16, 37])
def test_wavelets_are_the_cropped_synthesis_matrix(length, wavelet):
    assert_allclose(
        cropped_wavelets(length, wavelet).toarray().T, wavelet_matrix(length, wavelet), atol=1e-9
    )


@pytest.mark.parametrize("shape", [(23,), (9, 20), (17, 1)])
def test_transforms_are_the_kronecker_product(shape):
    basis, matrix = tl.WaveletBasis(shape), basis_matrix(shape)
    assert_allclose(basis.analyze(np.eye(basis.n_features)), matrix, atol=1e-12)
    assert_allclose(basis.synthesize(np.eye(basis.n_wavelets)), matrix.T, atol=1e-12)


@given(shapes, st.sampled_from([np.float32, np.float64]))
def test_analysis_is_the_adjoint_of_synthesis(shape, dtype):
    basis, rng = tl.WaveletBasis(shape), np.random.default_rng(0)
    signal = rng.standard_normal((1, basis.n_features), dtype)
    coefficients = rng.standard_normal((1, basis.n_wavelets), dtype)
    forward, backward = basis.synthesize(coefficients), basis.analyze(signal)
    assert forward.dtype == backward.dtype == dtype
    rounding = 10 * np.finfo(dtype).eps * np.linalg.norm(signal) * np.linalg.norm(forward)
    assert abs(np.vdot(forward, signal) - np.vdot(coefficients, backward)) <= rounding


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([(16384,)], "image_shape"), ([(0, 4)], "positive"), ([(8, 8), "sim4"], "sim4")],
)
def test_a_bad_basis_is_refused_by_name(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        tl.WaveletBasis(*arguments)
