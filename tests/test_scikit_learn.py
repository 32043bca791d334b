"""What scikit-learn's tools expect of the learners and the coder."""

import inspect

import joblib
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import smooth_images
from sklearn import config_context
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import trainlets as tl
from trainlets.learning import settings
from trainlets.pursuit.coder import Coder

IMAGES = smooth_images(90, (6, 8))
ROWS = IMAGES.reshape(90, -1)
LEARNERS = [
    tl.OSDL(20, 12, 4, batch_size=30, n_sweeps=2, random_state=0),
    tl.KSVD(20, 4, max_iter=3, random_state=0),
    tl.SizeReducingKSVD(20, 4, max_iter=3, group_penalty=0, random_state=0),
]


def each_of(estimators):
    return pytest.mark.parametrize("estimator", estimators, ids=lambda each: type(each).__name__)


@each_of(LEARNERS)
@pytest.mark.parametrize("masked", [False, True])
def test_the_score_is_minus_the_error_of_the_observed_values(estimator, masked):
    model, test = clone(estimator).fit(IMAGES[:60].astype(np.float32)), IMAGES[60:]
    observed = np.random.default_rng(0).random(test.shape) < (0.7 if masked else 1)
    given, mask = np.where(observed, test, np.nan), observed if masked else None
    errors = model.inverse_transform(model.transform(given, mask=mask)) - test
    assert model.score(given, mask=mask) == pytest.approx(-np.sqrt(np.mean(errors[observed] ** 2)))
    with pytest.raises(ValueError, match="no entry observed"):
        model.score(test, mask=np.zeros(test.shape, bool))


@each_of(LEARNERS)
def test_a_bare_grid_search_finds_the_better_setting(estimator):
    search = GridSearchCV(estimator, {"n_nonzero_coefs": [1, 6, 2]}, cv=2, error_score="raise")
    assert search.fit(IMAGES).best_params_ == {"n_nonzero_coefs": 6}


@each_of(LEARNERS)
def test_components_are_the_unit_atoms_as_rows(estimator):
    assert not hasattr(estimator, "components_")
    model = clone(estimator).fit(IMAGES)
    picks = np.eye(model.dictionary_.shape[0], len(model.get_feature_names_out()))
    assert_allclose(model.components_, model.inverse_transform(picks).reshape(-1, 48), atol=1e-12)
    assert_allclose(np.linalg.norm(model.components_, axis=1), 1)


def test_an_edit_of_components_that_would_be_lost_is_refused():
    with pytest.raises(ValueError, match="read-only"):
        clone(LEARNERS[0]).fit(IMAGES).components_[0] = 0


@each_of([*LEARNERS, tl.SparseCoder(ROWS[:20], 3)])
def test_codes_are_dense_on_request(estimator):
    model = clone(estimator)
    expected = model.fit_transform(ROWS).toarray()
    pipeline = make_pipeline(clone(estimator).set_params(sparse_output=False), StandardScaler())
    assert_allclose(pipeline.fit_transform(ROWS), StandardScaler().fit_transform(expected))
    with config_context(transform_output="pandas"):
        assert_allclose(model.transform(ROWS).to_numpy(), expected)

    table = pd.DataFrame(ROWS, index=np.arange(90) + 7).add_prefix("pixel")
    frame = model.set_output(transform="pandas").fit_transform(table)
    assert frame.index.equals(table.index)
    assert list(frame) == list(model.get_feature_names_out())
    assert_allclose(frame, expected, atol=1e-6)
    assert_allclose(model.inverse_transform(frame), model.inverse_transform(expected), atol=1e-6)


def test_the_transformer_hands_every_option_to_the_coder():
    own, coders = (dict(inspect.signature(each).parameters) for each in (tl.SparseCoder, Coder))
    del own["sparse_output"]
    assert [(n, p.default) for n, p in own.items()] == [(n, p.default) for n, p in coders.items()]
    given = {name: object() for name in own}
    assert tl.SparseCoder(**given).get_params(deep=False) == given | {"sparse_output": True}


@each_of(LEARNERS[1:])
def test_the_dense_learners_show_progress_when_asked(estimator, capsys):
    clone(estimator).fit(IMAGES)
    assert capsys.readouterr().err == ""
    model = clone(estimator).set_params(verbose=True).fit(IMAGES)
    shown = capsys.readouterr().err
    assert "3/3" in shown and f"RMSE {model.error_[-1]:.4g}" in shown


def mapped(model, folder):
    joblib.dump(model, folder / "model.joblib")
    return joblib.load(folder / "model.joblib", mmap_mode="r")


@each_of(LEARNERS)
def test_a_model_that_is_mapped_read_only_works(estimator, tmp_path):
    model = clone(estimator).fit(IMAGES)
    loaded, observed = mapped(model, tmp_path), np.random.default_rng(0).random((6, 8)) < 0.8
    for call in (
        lambda each: each.transform(IMAGES).toarray(),
        lambda each: each.transform(IMAGES, mask=observed).toarray(),
        lambda each: each.inverse_transform(each.transform(IMAGES)),
        lambda each: tl.sparse_encode(IMAGES, each.dictionary_, 3).toarray(),
        lambda each: each.score(IMAGES),
        lambda each: each.components_,
        lambda each: tl.denoise(ROWS, each, 5),
        lambda each: tl.inpaint(IMAGES, observed, each),
    ):
        assert_array_equal(call(loaded), call(model))
    tl.save(loaded, tmp_path / "model.npz")
    assert_array_equal(tl.load(tmp_path / "model.npz").components_, model.components_)


@pytest.mark.parametrize("coarse", [False, True])
def test_a_stream_that_is_mapped_read_only_goes_on(coarse, tmp_path, monkeypatch):
    monkeypatch.setattr(settings, "COARSE_FROM", 0 if coarse else np.inf)
    model = clone(LEARNERS[0]).partial_fit(IMAGES)
    loaded = mapped(model, tmp_path).partial_fit(IMAGES)
    assert_array_equal(loaded.components_, model.partial_fit(IMAGES).components_)
