"""The lasso as the pursuit of both learners."""

from functools import partial

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import smooth_images
from sklearn.linear_model import Lasso

import trainlets as tl

IMAGES = smooth_images(500, (6, 6))
IMAGES = (IMAGES - IMAGES.mean(axis=(1, 2), keepdims=True)) / IMAGES.std()
LEARNERS = pytest.mark.parametrize(
    "learner",
    [partial(tl.OSDL, 24, 36, batch_size=40), partial(tl.KSVD, 24, max_iter=15)],
    ids=["OSDL", "KSVD"],
)


def fit(learner, unit=1.0, **options):
    options = {"pursuit": "lasso", "alpha": 0.4 * unit, "random_state": 0} | options
    return learner(**options).fit(IMAGES[100:] * unit)


def their_codes(atoms, positive):
    solver = Lasso(0.4 / 36, fit_intercept=False, positive=positive, tol=1e-10, max_iter=10**5)
    return solver.fit(atoms.T, IMAGES[:100].reshape(100, -1).T).coef_


def objective(atoms, positive):
    codes = their_codes(atoms, positive)
    return ((IMAGES[:100].reshape(100, -1) - codes @ atoms) ** 2).sum() / 2 + 0.4 * abs(codes).sum()


@LEARNERS
@pytest.mark.parametrize("positive", [False, True])
def test_learning_lowers_the_objective_on_unseen_examples(learner, positive):
    model = fit(learner, positive=positive)
    short = {"n_sweeps": 0.01} if learner.func is tl.OSDL else {"max_iter": 1}
    first = fit(learner, positive=positive, **short)
    assert objective(model.components_, positive) < 0.99 * objective(first.components_, positive)
    codes = model.transform(IMAGES[:100]).toarray()[:, :24]
    assert_allclose(codes, their_codes(model.components_, positive), atol=1e-4)


@LEARNERS
def test_alpha_is_in_the_units_of_the_data(learner, tmp_path):
    plain, scaled = fit(learner), fit(learner, 1024.0)
    assert_allclose(scaled.components_, plain.components_, atol=1e-6)
    tl.save(scaled, tmp_path / "model.npz")
    left = IMAGES - plain.inverse_transform(plain.transform(IMAGES))
    score = tl.load(tmp_path / "model.npz").score(1024 * IMAGES)
    assert score == pytest.approx(-1024 * np.sqrt(np.mean(left**2)))


def test_training_codes_with_the_given_alpha():
    model = tl.OSDL(24, 36, pursuit="lasso", alpha=0.4, batch_size=500, update="published")
    before = model.partial_fit(IMAGES).partial_fit(IMAGES).score(IMAGES)
    assert model.partial_fit(IMAGES).history_["train_rmse"][-1] == pytest.approx(-before)


@LEARNERS
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"alpha": None}, "needs alpha"),
        ({"pursuit": "omp"}, "need pursuit='lasso'"),
        ({"n_nonzero_coefs": 3}, "takes no n_nonzero_coefs"),
    ],
)
def test_settings_that_cannot_apply_are_refused(learner, options, message):
    with pytest.raises(ValueError, match=message):
        fit(lambda **given: learner().set_params(**given), **options)


@LEARNERS
def test_a_setting_changed_after_fitting_is_obeyed_or_refused(learner):
    model = fit(learner)
    assert model.set_params(positive=True).transform(IMAGES)[:, :24].min() == 0
    with pytest.raises(ValueError, match="takes no n_nonzero_coefs"):
        model.set_params(n_nonzero_coefs=3).transform(IMAGES)
    with pytest.raises(ValueError, match="need pursuit='lasso'"):
        model.set_params(pursuit="omp").score(IMAGES)


@LEARNERS
def test_an_alpha_that_empties_every_code_is_reported(learner):
    with pytest.warns(UserWarning, match="lower it"):
        fit(learner, alpha=1e3)


def test_opposite_atoms_are_no_copies_when_codes_are_positive():
    options = {"clearing": "worst", "min_uses": 0, "n_sweeps": 2, "batch_size": 400}
    model = fit(partial(tl.OSDL, 8, 36), positive=True, max_similarity=0.9, **options)
    assert model.dictionary_.gram().min() < -0.9 and not model.history_["replaced"].any()
