import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import random_dictionary
from scipy.optimize import nnls
from sklearn.linear_model import ElasticNet

import trainlets as tl


def problem(n_atoms, n_features, seed=0, n_signals=6):
    """Alike atoms of unequal norms, so that the pursuit must drop some that it took."""
    random = np.random.default_rng([n_atoms, seed])
    atoms = random.standard_normal((n_atoms, n_features)) / np.arange(1, n_features + 1) ** 0.4
    atoms *= random.uniform(0.5, 2, (n_atoms, 1)) / np.linalg.norm(atoms, axis=1, keepdims=True)
    return 3 * random.standard_normal((n_signals, n_features)), atoms


def lasso(signals, atoms, alpha, **options):
    codes = tl.sparse_encode(signals, atoms, method="lasso", alpha=alpha, **options)
    codes.check_format()
    return codes.toarray().astype(float)


def assert_optimal(codes, signals, atoms, alpha, atol, positive=False, ridge=0, mask=True):
    downhill = (np.where(mask, signals, 0) - codes @ atoms * mask) @ atoms.T - ridge * codes
    used = codes != 0
    assert used.any() and not (positive and (codes < 0).any())
    assert_allclose(downhill[used], alpha * np.sign(codes[used]), rtol=0, atol=atol)
    assert (downhill if positive else abs(downhill))[~used].max(initial=0) <= alpha + atol


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("positive", [False, True])
@pytest.mark.parametrize("ridge", [0, 0.3])
def test_the_objective_is_that_of_scikit_learn(ridge, positive, device):
    (signals, atoms), alpha = problem(70, 24), 1.5
    codes = lasso(signals, atoms, alpha, ridge=ridge, positive=positive, device=device)
    theirs = ElasticNet(
        (alpha + ridge) / 24, l1_ratio=alpha / (alpha + ridge), fit_intercept=False,
        positive=positive, tol=1e-12, max_iter=100_000,
    ).fit(atoms.T, signals.T).coef_  # fmt: skip

    def objective(x):
        misfit = ((signals - x @ atoms) ** 2).sum(1)
        return misfit / 2 + alpha * abs(x).sum(1) + ridge / 2 * (x**2).sum(1)

    assert_allclose(objective(codes), objective(theirs), rtol=1e-9)
    assert_allclose(codes, theirs, atol=1e-6)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("use_gram", [True, False])
@pytest.mark.parametrize("size", [(1, 5), (7, 20), (63, 20), (300, 90)], ids=str)
def test_codes_meet_the_conditions_for_a_minimum(size, use_gram, dtype):
    """From one atom to as many as the rank allows, with and without copies among them."""
    for seed, alpha in enumerate([0.3, 1.0, 0.1, 1e-3]):
        signals, atoms = (part.astype(dtype) for part in problem(*size, seed))
        if seed % 2:
            atoms = np.concatenate([atoms, atoms[::2], -atoms[::3], 0 * atoms[:1]])
        atol = 2e4 * np.finfo(dtype).eps
        for options in ({}, {"positive": True}, {"ridge": 0.05}):
            codes = lasso(signals, atoms, alpha, use_gram=use_gram, **options)
            assert_optimal(codes, signals, atoms, alpha, atol, **options)


@pytest.mark.parametrize("shared", [False, True])
def test_hidden_values_do_not_count(shared, device):
    signals, atoms = problem(70, 24)
    mask = np.random.default_rng(0).random(24 if shared else signals.shape) < 0.7
    atoms[0] = np.where(mask if shared else mask[0], 0, 1)
    signals = np.where(mask, signals, np.nan)
    codes = lasso(signals, atoms, 1.0, mask=mask, ridge=0.1, device=device)
    assert_optimal(codes, signals, atoms, 1.0, 1e-9, ridge=0.1, mask=mask)


@pytest.mark.parametrize("use_gram", [True, False])
def test_sparse_atoms_give_the_codes_of_their_dense_form(use_gram, device):
    dictionary = random_dictionary((8, 6), 40, 5)
    signals = np.random.default_rng(0).standard_normal((5, 48))
    codes = lasso(signals, dictionary, 0.6, use_gram=use_gram, device=device)
    assert_optimal(codes, signals, dictionary.to_dense(), 0.6, 1e-7)


def test_with_no_penalty_positive_codes_are_non_negative_least_squares():
    signals, atoms = problem(15, 24)
    expected = [nnls(atoms.T, signal)[0] for signal in signals]
    assert_allclose(lasso(signals, atoms, 0, positive=True), expected, atol=1e-9)


def test_units_and_threads_change_nothing():
    signals, atoms = map(np.float32, problem(70, 24, n_signals=900))
    signals[0] = 0
    codes = lasso(signals, atoms, 1.0, n_jobs=1)
    assert not codes[0].any() and not lasso(signals, atoms, 1e30).any()
    assert_array_equal(codes, lasso(signals, atoms, 1.0, n_jobs=2))
    for unit in (2.0**-80, 2.0**80):
        assert_allclose(lasso(signals * unit, atoms, unit) / unit, codes, atol=2e-3)
        assert_allclose(lasso(signals, atoms * unit, unit) * unit, codes, atol=2e-3)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": None}, "needs alpha"),
        ({"alpha": -1}, "alpha"),
        ({"alpha": np.nan}, "alpha"),
        ({"alpha": [1, 2]}, "one number"),
        ({"positive": "no"}, "True or False"),
        ({"n_nonzero_coefs": 3}, "takes no n_nonzero_coefs"),
        ({"max_error": 1.0}, "takes no max_error"),
        ({"weights": np.ones(70)}, "takes no weights"),
        ({"method": "ormp"}, "need method 'lasso'"),
        ({"method": "sp", "alpha": None, "positive": True}, "need method 'lasso'"),
    ],
)
def test_options_that_cannot_apply_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        tl.sparse_encode(*problem(70, 24), **{"method": "lasso", "alpha": 1.0} | options)


def test_codes_that_fill_their_first_slots_get_more(monkeypatch):
    signals, atoms = problem(70, 24)
    expected = lasso(signals, atoms, 0.1, ridge=1.0)
    monkeypatch.setattr("trainlets.pursuit.lasso._FIRST_SLOTS", 3)
    assert_allclose(lasso(signals, atoms, 0.1, ridge=1.0), expected, atol=1e-9)
