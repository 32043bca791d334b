"""The four updates and the replacements, against dictlearn and against their formulas."""

import dictlearn
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import minimize
from scipy.sparse import csc_array

import trainlets as tl
from trainlets.ksvd.sweep import TrainingSignals, sweep
from trainlets.study.slides.data import patch_pool

UPDATES = ["ksvd", "aksvd", "sgk", "nsgk"]
PEER_NAMES = {"drop": "zero", "keep": "no", "worst": "worst"}


def unit(rows):
    return rows / np.linalg.norm(rows, axis=-1, keepdims=True)


@pytest.fixture(scope="module")
def patches():
    """Patches with their means, and a Gaussian start: together they leave many atoms unused."""
    random = np.random.default_rng(0)
    chosen = random.permutation(patch_pool(None, 8, 400))[:400].astype(np.float64)
    return chosen, unit(random.standard_normal((96, 64)))


@pytest.mark.parametrize("replacement", PEER_NAMES)
@pytest.mark.parametrize("update", UPDATES)
def test_errors_match_dictlearn(patches, update, replacement):
    # dictlearn's pursuit stops at an absolute 1e-14. On brighter patches, a signal that "worst"
    # made an atom gets further coefficients of pure rounding error, which then count as uses.
    signals, start = patches[0] / 64, patches[1]
    shared = {"n_nonzero_coefs": 4, "max_iter": 5, "dict_init": start}
    ours = tl.KSVD(update=update, replacement=replacement, **shared).fit(signals)
    peer = dictlearn.DictionaryLearning(
        len(start), fit_algorithm=update, replace_unused_atoms=PEER_NAMES[replacement], **shared
    ).fit(signals)
    assert ours.unused_[0] > 0
    assert_allclose(ours.error_, peer.error_, rtol=1e-7)


def plain_sweep(signals, mask, atoms, codes, update):
    """One sweep, from the formulas. Signals are rows, and `codes` is dense."""
    atoms, codes = atoms.copy(), codes.copy()
    for j in np.flatnonzero(codes.any(axis=0)):
        users = codes[:, j] != 0
        x, seen = codes[users, j], mask[users]
        target = seen * (signals[users] - codes[users] @ atoms + np.outer(x, atoms[j]))
        if update == "ksvd":
            atoms[j] = np.linalg.svd(target)[2][0]
        else:
            weights = x**2 @ seen
            atoms[j] = unit(np.divide(x @ target, weights, atoms[j].copy(), where=weights > 0))
        if update != "sgk":
            codes[users, j] = target @ atoms[j] / (seen @ atoms[j] ** 2)
    return atoms, codes


def random_problem(seed, n_samples, n_features, n_atoms, missing=0.0):
    random = np.random.default_rng(seed)
    signals = random.standard_normal((n_samples, n_features))
    mask = random.random(signals.shape) >= missing
    mask[:, 0] = True
    atoms = unit(random.standard_normal((n_atoms, n_features)))
    used = random.random((n_samples, n_atoms)) < 0.4
    # The largest entry in [1, 2) makes the sweep's internal unit the signals' own.
    return (
        1.5 * signals / abs(signals * mask).max(),
        mask,
        atoms,
        used * random.normal(size=used.shape),
    )


def fast_sweep(signals, mask, atoms, codes, update, dtype=np.float64, **penalties):
    training = TrainingSignals(signals.astype(dtype), mask, 1)
    atoms, codes = atoms.astype(dtype), csc_array(codes.astype(dtype))
    residual = training.residual(atoms, codes.tocsr())
    sweep(training, atoms, codes, residual, update, **penalties)
    assert_allclose(residual, mask * (signals - codes @ atoms), atol=500 * np.finfo(dtype).eps)
    return atoms, codes.toarray()


@pytest.mark.parametrize("update", ["ksvd", "aksvd", "sgk"])
@given(st.integers(0, 999), st.integers(1, 60), st.integers(1, 70), st.integers(1, 6))
def test_sweep_matches_the_formulas_and_a_dense_svd(update, seed, n_samples, n_features, n_atoms):
    problem = random_problem(seed, n_samples, n_features, n_atoms)
    atoms, codes = fast_sweep(*problem, update)
    right_atoms, right_codes = plain_sweep(*problem, update)
    signs = np.sign(np.vecdot(atoms, right_atoms)) if update == "ksvd" else np.ones(n_atoms)
    assert_allclose(atoms * signs[:, None], right_atoms, atol=1e-8)
    assert_allclose(codes * signs, right_codes, atol=1e-8)


def test_singular_pair_in_float32():
    problem = random_problem(0, 200, 30, 5)
    atoms, codes = fast_sweep(*problem, "ksvd", np.float32)
    right_atoms, right_codes = plain_sweep(*problem, "ksvd")
    assert_allclose(codes @ atoms, right_codes @ right_atoms, atol=1e-3)


def test_singular_pair_leaves_a_lesser_singular_vector():
    signals = np.diag([1.5, 1.0, 0.5])
    start = np.array([[0.0, 1, 0]])
    atoms, _ = fast_sweep(signals, np.ones((3, 3), bool), start, np.ones((3, 1)), "ksvd")
    assert_allclose(abs(atoms), [[1, 0, 0]], atol=1e-9)


@given(st.integers(0, 999), st.floats(0.1, 0.7))
def test_masked_sweep_matches_the_formulas(seed, missing):
    problem = random_problem(seed, 40, 12, 4, missing)
    for fast, plain in zip(
        fast_sweep(*problem, "aksvd"), plain_sweep(*problem, "aksvd"), strict=True
    ):
        assert_allclose(fast, plain, atol=1e-7)


@pytest.mark.parametrize("update", ["ksvd", "aksvd", "sgk"])
@given(st.integers(0, 999))
def test_masked_sweep_never_raises_the_error(update, seed):
    signals, mask, *start = random_problem(seed, 40, 12, 4, 0.5)
    before, after = (
        np.linalg.norm(mask * (signals - codes @ atoms))
        for atoms, codes in (start, fast_sweep(signals, mask, *start, update))
    )
    assert after < before


@pytest.mark.parametrize("missing", [0, 0.5])
@pytest.mark.parametrize("share", [0.3, 0.9, 1.01])
def test_penalised_codes_minimise_the_objective(missing, share):
    signals, mask, start, codes = random_problem(1, 30, 8, 1, missing)
    users = codes[:, 0] != 0
    atom = plain_sweep(signals, mask, start, codes, "aksvd")[0]
    pull = (mask * signals)[users] @ atom[0]
    ridge, penalty = 0.2, share * np.linalg.norm(pull)

    def objective(x):
        error = mask[users] * (signals[users] - np.outer(x, atom))
        return (np.sum(error**2) + ridge * x @ x) / 2 + penalty * np.linalg.norm(x)

    found = fast_sweep(signals, mask, start, codes, "aksvd", ridge=ridge, group_penalty=penalty)[1]
    assert found.any() == (share < 1)
    best = minimize(objective, pull, method="Powell", tol=1e-12)
    assert objective(found[users, 0]) <= best.fun + 1e-12


def one_iteration(patches, replacement, update="aksvd"):
    signals, start = patches
    settings = {"update": update, "replacement": replacement, "random_state": 0}
    model = tl.KSVD(None, 4, max_iter=1, dict_init=start, **settings).fit(signals)
    codes = tl.sparse_encode(signals, start, 4, method="omp").toarray()
    return model.components_, codes, ~codes.any(axis=0)


def test_drop_keep_and_random_touch_only_unused_atoms(patches):
    (dropped, _, unused), (kept, *_), (drawn, *_) = (
        one_iteration(patches, name) for name in ("drop", "keep", "random")
    )
    assert unused.sum() > 1
    assert_array_equal(dropped[~unused], kept[~unused])
    assert_array_equal(drawn[~unused], kept[~unused])
    assert not dropped[unused].any()
    assert_allclose(kept[unused], patches[1][unused])
    assert_allclose(np.linalg.norm(drawn, axis=1), 1)
    assert abs(drawn[unused] @ kept.T).max() < 0.6


@pytest.mark.parametrize("update", UPDATES)
def test_post_inserts_the_worst_distinct_signals(patches, update):
    signals, start = patches
    twice = np.concatenate([signals, signals])
    atoms, codes, unused = one_iteration((twice, start), "post", update)
    rule = "sgk" if update == "nsgk" else update
    swept, codes = plain_sweep(twice, np.ones(twice.shape), start, codes, rule)
    errors = np.linalg.norm(twice - codes @ swept, axis=1)[: len(signals)]
    assert_allclose(atoms[unused], unit(signals[np.argsort(-errors)[: unused.sum()]]))


def test_only_kept_atoms_come_back(patches):
    signals, start = patches
    dropped, kept = (
        tl.KSVD(None, 4, update="aksvd", replacement=name, max_iter=15, dict_init=start).fit(
            signals
        )
        for name in ("drop", "keep")
    )
    assert not dropped.revived_.any()
    assert (np.diff(dropped.unused_) >= 0).all()
    assert dropped.unused_[-1] == np.sum(~dropped.components_.any(axis=1))
    assert kept.revived_.any()
    assert kept.unused_[-1] < kept.unused_[0]
