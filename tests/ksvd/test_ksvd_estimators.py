"""What `KSVD` and `SizeReducingKSVD` promise as estimators."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.sparse import csr_array
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator

import trainlets as tl
from trainlets.study.slides.data import add_noise, planted_signals


@pytest.fixture(params=[tl.KSVD, tl.SizeReducingKSVD])
def make(request):
    defaults = {"n_components": 12, "n_nonzero_coefs": 2, "max_iter": 6, "random_state": 0}
    return lambda **settings: request.param(**defaults | settings)


@pytest.fixture(scope="module")
def signals():
    random = np.random.default_rng(0)
    return add_noise(random, planted_signals(random, 200, 10, 8, 2)[0], 25)


@pytest.fixture(scope="module")
def mask(signals):
    return np.random.default_rng(1).random(signals.shape) > 0.3


def planted_share(model, atoms):
    return np.mean(abs(atoms @ model.components_.T).max(axis=1) > 0.99)


@pytest.mark.parametrize("update", [None, "ksvd", "aksvd", "sgk", "nsgk"])
def test_a_planted_dictionary_is_recovered(update):
    random = np.random.default_rng(0)
    clean, atoms = planted_signals(random, 1500, 20, 50, 3)
    model = tl.KSVD(50, 3, update=update, max_iter=80, random_state=0)
    assert planted_share(model.fit(add_noise(random, clean, 30)), atoms) >= 0.9


@pytest.mark.parametrize("update", [None, "ksvd", "aksvd", "sgk", "nsgk"])
def test_a_planted_dictionary_is_recovered_from_incomplete_signals(update):
    random = np.random.default_rng(0)
    clean, atoms = planted_signals(random, 1000, 32, 20, 2)
    mask = random.random(clean.shape) > 0.3
    model = tl.KSVD(20, 2, update=update, random_state=0)
    assert planted_share(model.fit(np.where(mask, clean, np.nan), mask=mask), atoms) >= 0.9


def test_scikit_learn_checks(make):
    check_estimator(make(n_components=None, n_nonzero_coefs=None, max_iter=3), on_skip=None)


def test_in_a_pipeline(make, signals):
    labels = signals[:, 0] > 0
    pipeline = make_pipeline(make(max_iter=20), LogisticRegression(alpha=0.01)).fit(signals, labels)
    assert pipeline.score(signals, labels) > 0.8
    assert len(pipeline[:-1].get_feature_names_out()) == len(pipeline[0].components_)


def test_save_and_load(make, signals, mask, tmp_path):
    model = make(dict_init=signals[:12]).fit(signals, mask=mask)
    tl.save(model, tmp_path / "model.npz")
    loaded = tl.load(tmp_path / "model.npz")
    assert type(loaded) is type(model)
    assert_array_equal(loaded.error_, model.error_)
    assert_array_equal(loaded.transform(signals).toarray(), model.transform(signals).toarray())
    assert_array_equal(loaded.fit(signals, mask=mask).components_, model.components_)


@pytest.mark.parametrize(
    ("given", "worked"),
    [("f4", "f4"), ("f8", "f8"), (">f8", "f8"), ("i2", "f4"), ("f2", "f4"), (list, "f8")],
)
def test_types(make, signals, given, worked):
    data = (100 * signals).tolist() if given is list else (100 * signals).astype(given)
    model = make().fit(data)
    codes = model.transform(data)
    assert isinstance(codes, csr_array)
    assert np.diff(codes.indptr).max() == 2
    assert model.components_.dtype == codes.dtype == model.inverse_transform(codes).dtype == worked
    assert_allclose(np.linalg.norm(model.components_, axis=1), 1, rtol=1e-5)


def test_layout_and_threads_change_nothing_and_inputs_stay(make, signals):
    frozen, start = np.asfortranarray(signals), signals[:12].copy()
    frozen.flags.writeable = start.flags.writeable = False
    plain = make(dict_init=start, n_jobs=1).fit(signals)
    assert_array_equal(make(dict_init=start, n_jobs=2).fit(frozen).components_, plain.components_)


@pytest.mark.parametrize("scale", [2.0**-100, 2.0**100])
def test_units_change_nothing(make, signals, scale):
    plain, scaled = (make().fit((s * signals).astype(np.float32)) for s in (1, scale))
    assert_array_equal(scaled.components_, plain.components_)
    assert_allclose(scaled.error_, scale * plain.error_)


def test_the_start_may_have_any_scale(make, signals):
    start = signals[:12]
    scaled = start * np.logspace(-200, 200, 12)[:, None]
    plain, wild = (make(dict_init=atoms).fit(signals) for atoms in (start, scaled))
    assert_allclose(wild.error_, plain.error_, rtol=1e-6)


def test_hidden_entries_are_never_read(make, signals, mask):
    hidden = np.where(mask, signals, np.nan)
    plain, blind = make(), make()
    codes = plain.fit_transform(signals, mask=mask)
    assert_array_equal(blind.fit_transform(hidden, mask=mask).toarray(), codes.toarray())
    assert_array_equal(blind.components_, plain.components_)


@pytest.mark.parametrize(
    "case", ["zeros", "constant", "one signal", "repeats", "blind row", "blind column"]
)
def test_degenerate_data_give_finite_results(make, signals, mask, case):
    data, mask = {
        "zeros": (0 * signals, None),
        "constant": (0 * signals + 3, None),
        "one signal": (signals[:1], None),
        "repeats": (np.tile(signals[:3], (20, 1)), None),
        "blind row": (signals, mask & (np.arange(len(mask)) > 0)[:, None]),
        "blind column": (signals, np.arange(signals.shape[1]) > 0),
    }[case]
    model = make()
    rebuilt = model.inverse_transform(model.fit_transform(data, mask=mask))
    assert np.isfinite(rebuilt).all()
    assert_allclose(np.linalg.norm(model.components_, axis=1), 1)
    assert model.error_[-1] <= 0.8 * np.sqrt(np.mean(data**2))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"n_components": 0}, "n_components must be an integer"),
        ({"n_nonzero_coefs": 1.5}, "n_nonzero_coefs must be an integer"),
        ({"max_iter": 0}, "max_iter must be an integer"),
        ({"dict_init": np.ones((10, 12))}, r"dict_init has shape \(10, 12\)"),
        ({"dict_init": np.zeros((12, 10))}, "dict_init is all zeros"),
        ({"dict_init": np.full((12, 10), np.nan)}, "dict_init contains NaN"),
    ],
)
def test_bad_settings_are_named(make, signals, settings, message):
    with pytest.raises(ValueError, match=message):
        make(**settings).fit(signals)


@pytest.mark.parametrize(
    "model",
    [
        tl.KSVD(update="svd"),
        tl.KSVD(replacement=None),
        tl.KSVD(pursuit="sp"),
        tl.SizeReducingKSVD(group_penalty=-1),
        tl.SizeReducingKSVD(ridge=np.nan),
    ],
    ids=repr,
)
def test_bad_choices_are_named(model, signals):
    name = repr(model).partition("(")[2].partition("=")[0]
    with pytest.raises(ValueError, match=f"{name} must be"):
        model.fit(signals)


def test_bad_data_are_named(make, signals, mask):
    with pytest.raises(ValueError, match="NaN or infinity"):
        make().fit(np.where(mask, np.nan, signals), mask=mask)
    with pytest.raises(ValueError, match="mask has shape"):
        make().fit(signals, mask=mask.T)
    with pytest.raises(ValueError, match="no entry observed"):
        make().fit(signals, mask=mask & False)
    with pytest.raises(ValueError, match="the codes have 40 columns"):
        make().fit(signals).inverse_transform(np.ones((2, 40)))


def test_splitting_frees_a_start_that_post_cannot():
    random = np.random.default_rng(0)
    atoms = np.linalg.qr(random.standard_normal((16, 16)))[0][:6]
    clean = random.standard_normal((900, 1)) * atoms[random.integers(6, size=900)]
    # Two atoms share the first true one, and one is stretched over the last two.
    start = np.vstack([atoms[:4], atoms[0] + 0.01 * random.random(16), atoms[4] + atoms[5]])
    signals = add_noise(random, clean, 15)
    stuck, freed = (
        tl.KSVD(None, 1, replacement=name, max_iter=12, dict_init=start, random_state=0).fit(
            signals
        )
        for name in ("post", "split")
    )
    assert planted_share(stuck, atoms) < 1
    assert planted_share(freed, atoms) == 1
