import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import basis_matrix, random_dictionary

import trainlets as tl
from trainlets.kernels.device import get_device


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(45,), (11, 18)])
def test_kernels_match_the_dense_dictionary(shape, dtype, device):
    dictionary, rng = random_dictionary(shape, 70, 9, dtype=dtype), np.random.default_rng(1)
    dense = dictionary.coefficients @ basis_matrix(shape).T
    device = get_device(device)
    resident = dictionary.on(device, dtype)
    signals = rng.standard_normal((19, dense.shape[1]), dtype)
    codes = rng.standard_normal((19, 70), dtype) * (rng.random((19, 70)) < 0.2)
    chosen = np.array([69, 3, 3, 40])
    for found, expected in [
        (device.norms(resident.atoms, resident.basis.gram), np.ones(70)),
        (resident.dense.atoms, dense),
        (resident.gram, dense @ dense.T),
        (resident.gram_rows(chosen), dense[chosen] @ dense.T),
        (resident.correlate(device.upload(signals)), signals @ dense.T),
        (resident.synthesize(device.upload(codes)), codes @ dense),
    ]:
        assert device.download(found).dtype == dtype
        assert_allclose(
            device.download(found), expected, atol=1e-5 if dtype == np.float32 else 1e-9
        )


def test_correlate_is_the_adjoint_of_synthesize():
    dictionary, rng = random_dictionary((20, 13), 50, 7), np.random.default_rng(0)
    codes, images = rng.standard_normal((4, 50)), rng.standard_normal((4, 20, 13))
    assert np.vdot(dictionary.synthesize(codes), images) == pytest.approx(
        np.vdot(codes, dictionary.correlate(images))
    )


def test_atoms_get_unit_norm_and_the_input_is_left_alone():
    basis = tl.WaveletBasis((8, 8))
    coefficients = np.random.default_rng(0).standard_normal((3, basis.n_wavelets)) * [
        [1e6],
        [0],
        [1e-6],
    ]
    before = coefficients.copy()
    dictionary = tl.SparseDictionary(basis, coefficients)
    assert_allclose(np.linalg.norm(dictionary.to_dense(), axis=1), [1, 0, 1])
    assert_allclose(
        dictionary.gram([2]), dictionary.to_dense([2]) @ dictionary.to_dense().T, atol=1e-9
    )
    assert np.array_equal(coefficients, before)


def test_coefficients_for_another_basis_are_refused():
    with pytest.raises(ValueError, match="column for each"):
        tl.SparseDictionary(tl.WaveletBasis((8, 8)), np.ones((3, 64)))
