"""What must hold of any code, either side of each size at which the pursuit changes method."""

import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import greedy, random_dictionary

import trainlets as tl
from trainlets.kernels.cpu.atoms.sources import DenseAtoms, StoredGram
from trainlets.kernels.cpu.omp.pursuit import plan_lookahead

# Atoms, features, count and use of the Gram matrix; and the rows that the CPU guesses at a time.
SIZES = {
    (63, 20, 8, True): None,
    (64, 20, 8, True): None,
    (1024, 256, 20, False): None,
    (1024, 260, 20, False): 12,
    (2048, 100, 64, True): None,
    (2048, 100, 65, True): 12,
    (700, 340, 299, True): 12,
    (700, 340, 300, True): 24,
}


def test_the_sizes_straddle_the_changes_of_method():
    for (n_atoms, n_features, count, use_gram), block in SIZES.items():
        source = StoredGram(None) if use_gram else DenseAtoms(np.empty((0, n_features)), None)
        assert getattr(plan_lookahead(source, n_atoms, count, np.float32), "block", None) == block


def tied_atoms(random, n_atoms, n_features, distinct):
    """Copies of a few atoms, at other signs and scales that change no digit."""
    atoms = random.standard_normal((distinct, n_features), np.float32)
    scales = random.choice(np.float32([-2, -1, 1, 4]), (n_atoms, 1))
    return atoms[random.permutation(n_atoms) % distinct] * scales


def check_codes(codes, signals, atoms, count, mask=True, least_squares=True):
    codes.check_format()
    assert np.diff(codes.indptr).max() <= count and np.isfinite(codes.data).all()
    signals, atoms = signals.astype(float) * mask, atoms.astype(float)
    residuals, norms = (signals - codes @ atoms) * mask, np.linalg.norm(signals, axis=1)
    assert (np.linalg.norm(residuals, axis=1) < norms).all()
    if least_squares:
        left = residuals @ atoms.T / np.linalg.norm(atoms, axis=1) / norms[:, None]
        assert abs(left[codes.nonzero()]).max() < 2e-3
    return np.linalg.norm(residuals, axis=1) / norms


@pytest.mark.parametrize("size", SIZES, ids=str)
@pytest.mark.parametrize("method", ["omp", "ormp", "shortlist", "sp"])
def test_ties_masks_and_weights_leave_a_least_squares_code(size, method, device):
    n_atoms, n_features, count, use_gram = size
    if type(device).__name__ == "Rationed" and count > 20:
        pytest.skip("too slow in Triton's interpreter")
    random = np.random.default_rng(size)
    # A stale row can only come from an earlier signal, or from memory that was never written.
    signals = random.standard_normal((24 if count <= 20 else 3, n_features), np.float32)
    options = {"method": method, "use_gram": use_gram, "device": device}
    for distinct in (3, n_atoms // 4, n_atoms // 2):
        atoms = tied_atoms(random, n_atoms, n_features, distinct)
        variants = [{}, {"mask": random.random(n_features) < 0.9}]
        variants += [{"mask": random.random(signals.shape) < 0.9}] * (count < 100)
        variants += [{"weights": random.integers(1, 3, n_atoms) * 1e30}] * (method != "sp")
        for variant in variants:
            codes = tl.sparse_encode(signals, atoms, count, **options, **variant)
            check_codes(codes, signals, atoms, count, variant.get("mask", True), method != "sp")


@pytest.mark.parametrize("size", [size for size in SIZES if size[2] < 100], ids=str)
@pytest.mark.parametrize("recursive", [False, True])
def test_repeated_atoms_give_the_error_that_single_ones_do(size, recursive):
    n_atoms, n_features, count, use_gram = size
    random = np.random.default_rng(size)
    single = random.standard_normal((n_atoms // 4, n_features))
    atoms = single[random.permutation(n_atoms) % len(single)]
    signals = random.standard_normal((4, n_features))
    method = "ormp" if recursive else "omp"
    codes = tl.sparse_encode(signals, atoms, count, method=method, use_gram=use_gram)
    expected = np.array([greedy(signal, single, count, recursive) for signal in signals])
    assert_allclose(codes @ atoms, expected @ single, atol=1e-7)


@pytest.mark.parametrize("count", [14, 20])
def test_a_tie_in_the_lookahead_never_spoils_a_code(count):
    """About one signal in a hundred meets such a tie. With the Gram matrix, none looks ahead."""
    random = np.random.default_rng(1)
    atoms, signals = tied_atoms(random, 1024, 280, 256), random.standard_normal((400, 280))
    errors = [
        check_codes(tl.sparse_encode(signals, atoms, count, use_gram=gram), signals, atoms, count)
        for gram in (False, True)
    ]
    assert_allclose(*errors, rtol=1e-6)


@pytest.mark.parametrize("count", [3, 40])
@pytest.mark.parametrize("use_gram", [False, True])
@pytest.mark.parametrize("method", ["omp", "ormp", "shortlist", "sp"])
def test_repeated_sparse_atoms_are_harmless(count, use_gram, method):
    random, single = np.random.default_rng(count), random_dictionary((12, 12), 60, 4, 0, np.float32)
    rows = single.coefficients[random.permutation(300) % 60]
    dictionary = tl.SparseDictionary(single.basis, rows)
    signals = random.standard_normal((20, 144), np.float32)
    codes = tl.sparse_encode(signals, dictionary, count, method=method, use_gram=use_gram)
    check_codes(codes, signals, dictionary.to_dense(), count, least_squares=method != "sp")


@pytest.mark.parametrize("scale", [1e-100, 1e-25, 1e25, 1e100])
def test_only_the_ratios_of_weights_and_the_least_score_matter(scale, device):
    random = np.random.default_rng(0)
    atoms, signal = random.standard_normal((40, 16)), random.standard_normal(16)
    weights = random.uniform(0.5, 2, 40)
    codes = tl.sparse_encode(
        np.float32([signal]), atoms, 12, weights=weights * scale, min_score=scale, device=device
    )
    expected = greedy(signal, atoms, 12, True, weights, min_score=1)
    assert 0 < codes.nnz < 12
    assert_allclose(codes.toarray()[0], expected, atol=1e-4)


@pytest.mark.parametrize("heavy", [1e8, 1e25, 1e300])
def test_light_atoms_follow_once_the_heavy_ones_are_taken(heavy, device):
    signals = np.float32([[1, 2, 3, 4]])
    codes = tl.sparse_encode(signals, np.eye(4), 3, weights=[heavy, 1, 1, 0], device=device)
    assert_allclose(codes.toarray(), np.float32([[1, 2, 3, 0]]), rtol=1e-6, strict=True)


@pytest.mark.parametrize("layout", [scipy.sparse.csr_array, scipy.sparse.csc_array])
@pytest.mark.parametrize("part", ["indptr", "indices"])
def test_a_malformed_sparse_matrix_reaches_no_kernel(layout, part):
    dictionary = random_dictionary((4, 4), 5, 2)
    matrices = layout(dictionary.coefficients, copy=True), layout(np.eye(5))
    for matrix in (*matrices, dictionary.coefficients):
        getattr(matrix, part)[1] = 10**8
    with pytest.raises(ValueError, match=r"coefficients .*ind"):
        tl.SparseDictionary(dictionary.basis, matrices[0])
    with pytest.raises(ValueError, match=r"codes .*ind"):
        dictionary.synthesize(matrices[1])
    with pytest.raises(ValueError, match=r"coefficients .*ind"):
        tl.sparse_encode(np.ones((1, 16)), dictionary)
