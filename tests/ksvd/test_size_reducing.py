"""Size reduction on planted subspaces and dictionaries, with an SVD as the oracle."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.linalg import subspace_angles

import trainlets as tl
from trainlets.study.slides.data import add_noise, planted_signals


def subspace(dimension, decibels, missing=0.0):
    random = np.random.default_rng([dimension, decibels])
    clean, _ = planted_signals(random, 1000, 40, dimension, dimension)
    mask = random.random(clean.shape) >= missing
    return clean, add_noise(random, clean, decibels).astype(np.float32), mask


@pytest.mark.parametrize("missing", [0, 0.5])
@pytest.mark.parametrize(("dimension", "decibels"), [(2, 0), (5, 10), (10, 20), (4, 60), (3, 300)])
@pytest.mark.parametrize("sizes", [(), (60, 8)], ids=["sizes from the data", "60 atoms"])
def test_default_penalties_find_the_dimension(sizes, dimension, decibels, missing):
    _, signals, mask = subspace(dimension, decibels, missing)
    model = tl.SizeReducingKSVD(*sizes, random_state=0).fit(signals, mask=mask)
    assert model.components_.shape == (dimension, 40)
    assert (np.diff(model.sizes_) <= 0).all()


def test_the_subspace_and_its_error_are_the_svds():
    _, signals, _ = subspace(4, 5)
    model = tl.SizeReducingKSVD(60, 8, random_state=0).fit(signals)
    _, values, directions = np.linalg.svd(signals, full_matrices=False)
    assert subspace_angles(model.components_.T, directions[:4].T).max() < 0.02
    assert_allclose(model.error_[-1], np.sqrt(np.sum(values[4:] ** 2) / signals.size), rtol=2e-3)
    assert model.n_iter_ < model.max_iter


def test_missing_entries_and_the_noise_level_are_recovered():
    clean, signals, mask = subspace(4, 15, missing=0.5)
    noise = np.std(signals - clean)
    model = tl.SizeReducingKSVD(random_state=0)
    rebuilt = model.inverse_transform(model.fit_transform(signals, mask=mask))
    assert np.std((rebuilt - clean)[~mask]) < 0.7 * noise
    assert_allclose(model.noise_, noise, rtol=0.03)


def test_pure_noise_leaves_one_atom():
    noise = np.random.default_rng(0).standard_normal((500, 20))
    assert tl.SizeReducingKSVD(random_state=0).fit(noise).n_components_ == 1


def test_a_given_penalty_removes_the_directions_below_it():
    random = np.random.default_rng(0)
    left, right = (np.linalg.qr(random.standard_normal((n, 4)))[0] for n in (500, 20))
    signals = left * [80, 40, 20, 10] @ right.T
    models = (tl.SizeReducingKSVD(4, 4, group_penalty=p, dict_init=right.T) for p in (5, 15, 30))
    assert [model.fit(signals).n_components_ for model in models] == [4, 3, 2]


def test_an_overcomplete_dictionary_shrinks_to_a_start_for_ksvd():
    random = np.random.default_rng(0)
    clean, atoms = planted_signals(random, 1500, 20, 50, 3)
    signals = add_noise(random, clean, 20).astype(np.float32)
    reducer = tl.SizeReducingKSVD(100, 3, max_iter=20, random_state=0).fit(signals)
    assert 48 <= reducer.n_components_ <= 53
    model = tl.KSVD(None, 3, update="aksvd", max_iter=5, dict_init=reducer.components_).fit(signals)
    assert np.mean(abs(atoms @ model.components_.T).max(axis=1) > 0.99) >= 0.9


def test_each_stage_is_ready_for_use():
    _, signals, _ = subspace(3, 10)
    for model in tl.SizeReducingKSVD(20, 4, max_iter=6, random_state=0).staged_fit(signals):
        residual = signals - model.inverse_transform(model.transform(signals))
        assert len(model.sizes_) == model.n_iter_
        assert_allclose(np.sqrt(np.mean(residual**2)), model.error_[-1], rtol=0.01)
    assert model.n_iter_ == 6
