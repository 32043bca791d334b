"""The coder prepares a dictionary once, in whatever form it comes, and never goes stale."""

import gc
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import greedy, smooth_images
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline

import trainlets as tl
from trainlets.dictionary.resident import ResidentDense, ResidentSparse

IMAGES = smooth_images(60, (4, 16))
ROWS = IMAGES.reshape(60, 64)
ATOMS = np.random.default_rng(0).standard_normal((40, 4, 16)) * np.arange(1, 41)[:, None, None]


def fitted(kind):
    if kind == "OSDL":
        return tl.OSDL(20, 8, 3, n_sweeps=1, random_state=0).fit(IMAGES)
    return getattr(tl, kind)(20, 3, max_iter=2, random_state=0).fit(IMAGES)


def expected(atoms, count=3, rows=ROWS[:5]):
    flat = atoms.reshape(len(atoms), -1)
    norms = np.linalg.norm(flat, axis=1)
    return np.array([greedy(row, flat / norms[:, None], count, True) for row in rows]) / norms


@pytest.fixture
def grams(monkeypatch):
    """An entry for each Gram matrix that is built."""
    built = []
    for kind in (ResidentDense, ResidentSparse):

        def counted(self, build=kind._build_gram):
            built.append(weakref.ref(self))
            return build(self)

        monkeypatch.setattr(kind, "_build_gram", counted)
    return built


def test_codes_match_the_oracle_without_a_fit_and_come_back_as_images(device):
    coder = tl.SparseCoder(ATOMS, 3, device=device)
    codes = coder.transform(IMAGES[:5])
    assert_allclose(codes.toarray(), expected(ATOMS), atol=1e-9)
    assert_allclose(coder.inverse_transform(codes), np.tensordot(codes.toarray(), ATOMS, 1))


@pytest.mark.parametrize("kind", ["OSDL", "KSVD", "SizeReducingKSVD"])
def test_a_model_its_dictionary_and_its_atoms_are_interchangeable(kind):
    model = fitted(kind)
    dictionary = model.dictionary_
    atoms = dictionary.to_dense().reshape(-1, 4, 16)
    assert dictionary.atom_shape == (4, 16)
    for given in (model, dictionary, atoms, atoms.tolist()):
        assert_allclose(tl.sparse_encode(ROWS[:5], given, 3).toarray(), expected(atoms), atol=1e-8)
        found = tl.SparseCoder(given, 3).transform(IMAGES[:5])
        assert_allclose(found.toarray(), expected(atoms), atol=1e-8)
        started = tl.KSVD(max_iter=1, dict_init=given, random_state=0).fit(IMAGES)
        assert started.components_.shape == dictionary.shape


def test_another_librarys_model_will_do_and_an_unfitted_one_is_named():
    pca = PCA(6).fit(ROWS)
    assert_allclose(tl.sparse_encode(ROWS[:5], pca, 3).toarray(), expected(pca.components_))
    for unfitted in (tl.OSDL(), tl.KSVD(), PCA()):
        with pytest.raises(ValueError, match=f"this {type(unfitted).__name__} .* fitted first"):
            tl.sparse_encode(ROWS, unfitted)


def test_threads_share_one_gram_matrix_and_get_the_serial_codes(grams):
    coder = tl.SparseCoder(ATOMS, 3)
    with ThreadPoolExecutor(6) as pool:
        found = list(pool.map(coder.transform, IMAGES[:, None]))
    assert len(grams) == 1
    assert_allclose(np.vstack([f.toarray() for f in found]), expected(ATOMS, rows=ROWS), atol=1e-9)


@pytest.mark.parametrize("kind", ["OSDL", "KSVD"])
def test_a_model_keeps_its_gram_matrix_until_its_atoms_change_or_it_goes(kind, grams):
    model = fitted(kind)
    grams.clear()
    size, first = len(pickle.dumps(model)), model.transform(IMAGES[:1]).toarray()
    assert_array_equal(model.transform(IMAGES[:1]).toarray(), first)
    tl.sparse_encode(ROWS, model)
    assert len(grams) == 1 and len(pickle.dumps(model)) == size

    values = model.dictionary_.coefficients.data if kind == "OSDL" else model.components_
    values *= -1
    assert_allclose(model.transform(IMAGES[:1]).toarray()[:, :20], -first[:, :20])
    del model
    gc.collect()
    assert [held() for held in grams] == [None, None]


def test_new_settings_take_effect_and_fit_prepares_again():
    atoms = ATOMS.copy()
    coder = tl.SparseCoder(atoms, 3)
    coder.transform(ROWS)
    assert_allclose(
        coder.set_params(n_nonzero_coefs=5).transform(ROWS[:5]).toarray(), expected(atoms, 5)
    )
    atoms *= 2
    assert_allclose(coder.fit().transform(ROWS[:5]).toarray(), expected(atoms, 5))
    coder.set_params(dictionary=atoms[:9])
    assert_allclose(coder.transform(ROWS[:5]).toarray(), expected(atoms[:9], 5))
    assert coder.transform(ROWS.astype(np.float32)).dtype == np.float32


def test_a_mask_in_one_call_leaves_no_trace_in_the_next():
    coder, mask = tl.SparseCoder(ATOMS, 3), np.arange(64) % 3 > 0
    hidden = expected(ATOMS.reshape(40, 64)[:, mask], rows=ROWS[:5, mask])
    for each in (mask, np.tile(mask, (5, 1))):
        assert_allclose(coder.transform(ROWS[:5], mask=each).toarray(), hidden, atol=1e-9)
        assert_allclose(coder.transform(ROWS[:5]).toarray(), expected(ATOMS), atol=1e-9)


def test_it_survives_pickling_cloning_and_a_search_with_a_model_inside():
    coder = tl.SparseCoder(fitted("KSVD"), 3)
    codes = coder.transform(ROWS).toarray()
    for other in (pickle.loads(pickle.dumps(coder)), clone(coder)):
        assert_array_equal(other.transform(ROWS).toarray(), codes)
    assert len(coder.get_feature_names_out()) == 20
    grid = {"sparsecoder__n_nonzero_coefs": [1, 20]}
    search = GridSearchCV(make_pipeline(coder, Ridge(1e-6)), grid, cv=3, error_score="raise")
    planted = np.random.default_rng(0).standard_normal((90, 20))
    search.fit(planted @ coder.dictionary.components_, planted.sum(axis=1))
    assert search.best_params_ == {"sparsecoder__n_nonzero_coefs": 20}
    assert coder.n_nonzero_coefs == 3


@pytest.mark.parametrize(
    ("options", "cause"), [({"method": "opm"}, "opm"), ({"n_nonzero_coefs": 0}, "n_nonzero_coefs")]
)
def test_fit_refuses_a_wrong_option(options, cause):
    with pytest.raises(ValueError, match=cause):
        tl.SparseCoder(ATOMS, **options).fit()


@pytest.mark.parametrize("scale", [1e-42, 1e-30, 1e30])
def test_signals_whose_squares_leave_float32_are_coded(scale, device):
    signals = np.float32([[3 * scale, 0, 0], [0, 0, 0], [0, 0, 2]])
    codes = tl.SparseCoder(np.eye(3), 1, device=device).transform(signals)
    assert_allclose(codes.toarray(), signals, rtol=1e-6)


def test_a_mask_leaves_no_dense_copy_of_sparse_atoms():
    model, mask = fitted("OSDL"), np.random.default_rng(0).random(IMAGES.shape) < 0.8
    gc.collect()
    before = sum(type(each) is ResidentDense for each in gc.get_objects())
    model.transform(IMAGES, mask=mask)
    gc.collect()
    assert sum(type(each) is ResidentDense for each in gc.get_objects()) == before
