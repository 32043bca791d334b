"""The statistics of a model's codes: what they are, when they hold, and what they fill."""

import pickle
from unittest.mock import patch

import numpy as np
import pytest
import skimage.data
from interruptions import interrupted_after
from numpy.testing import assert_allclose, assert_array_equal
from oracles import random_dictionary

import trainlets as tl
from trainlets.cli import main
from trainlets.dictionary.resident import ResidentSparse
from trainlets.images.planes import Layout
from trainlets.pursuit import gathering
from trainlets.restoration import code_prior, misfit, ridge
from trainlets.restoration.window_coder import WindowCoder

SIDE = 25
# An eye is missing.
OBSERVED = np.ones((SIDE, SIDE), bool)
OBSERVED[5:12, 3:11] = False
FACES = (255 * skimage.data.lfw_subset()[:100]).astype(np.float32)
SEEN, UNSEEN = (np.concatenate([part, part[..., ::-1]]) for part in np.split(FACES, [75]))
LEARNERS = {
    "OSDL": lambda: tl.OSDL(200, 16, 16, batch_size=50, random_state=0),
    "KSVD": lambda: tl.KSVD(100, 10, max_iter=5, random_state=0),
}


@pytest.fixture(scope="module", params=LEARNERS)
def model(request):
    return LEARNERS[request.param]().fit(SEEN)


def quality(filled):
    errors = (filled - UNSEEN)[:, ~OBSERVED]
    return np.mean(10 * np.log10(255**2 / np.mean(errors**2, axis=1)))


def fill(dictionary):
    return tl.inpaint(UNSEEN * OBSERVED, OBSERVED, dictionary)


def without_statistics(dictionary):
    if isinstance(dictionary, tl.SparseDictionary):
        return tl.SparseDictionary(dictionary.basis, dictionary.coefficients)
    return dictionary.atoms


def unit_centred(images):
    """Flat rows, from images (n, height, width) or with channels last."""
    rows = (images - images.mean(axis=(1, 2), keepdims=True)).reshape(len(images), -1)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def ridge_codes(images, atoms):
    gram = atoms @ atoms.T + gathering.RIDGE * np.eye(len(atoms))
    return np.linalg.solve(gram, atoms @ unit_centred(images).T).T


def covariance(known):
    return known.directions.T * known.variances @ known.directions + np.diag(known.own_variances)


@pytest.mark.parametrize("kind", ["sparse", "dense", "colour"])
def test_the_statistics_are_those_of_every_example_coded(kind, device):
    random, images = np.random.default_rng(0), SEEN[:120, :8, :9].astype(float)
    if kind == "sparse":
        dictionary = random_dictionary((8, 9), 12, 20)
        atoms = dictionary.to_dense()
    else:
        images = np.stack([images, 3 * images[::-1]], axis=-1) if kind == "colour" else images
        given = 5 * random.random((12, *images.shape[1:]))
        dictionary = tl.DenseDictionary(given, -1 if kind == "colour" else None)
        atoms = unit_centred(given)
    known = tl.gather_statistics(dictionary, images, device=device).statistics
    codes = ridge_codes(images, atoms)
    assert dictionary.statistics is None and known.n_examples == 120
    assert_allclose(known.mean, codes.mean(axis=0), atol=1e-3)
    assert_allclose(covariance(known), np.cov(codes.T, bias=True), atol=5e-5)
    assert known.unexplained == pytest.approx(1 - np.sum((codes @ atoms) ** 2) / 120, abs=1e-3)


def test_a_low_rank_keeps_the_main_directions_and_each_atoms_variance(model, monkeypatch):
    monkeypatch.setattr(gathering, "MAX_RANK", 30)
    known = tl.gather_statistics(model, SEEN).statistics
    atoms = model.components_.astype(float)
    atoms = unit_centred(atoms[:, None]) if isinstance(model, tl.KSVD) else atoms
    codes, signals = ridge_codes(SEEN, atoms), known.directions @ atoms
    assert known.directions.shape == (30, len(atoms))
    assert_allclose(signals @ signals.T, np.eye(30), atol=1e-2)
    strongest = np.linalg.eigvalsh(np.cov((codes @ atoms).T, bias=True))[::-1]
    assert_allclose(known.variances[:10], strongest[:10], rtol=0.05)
    assert np.median(abs(covariance(known).diagonal() / codes.var(axis=0) - 1)) < 0.25


def test_the_fit_is_the_posterior_mean(monkeypatch):
    """Against the Gaussian's formula over the observed pixels, with every matrix written out."""
    monkeypatch.setattr(ridge, "TOLERANCE", 1e-10)
    seen, image = SEEN[:60, :7, :9].astype(float), UNSEEN[0, :7, :9].astype(float)
    observed = np.ones((7, 9), bool)
    observed[2:4, 6:] = False
    dictionary = tl.gather_statistics(random_dictionary((7, 9), 40, 9), seen)
    known, atoms = dictionary.statistics, dictionary.to_dense()

    places, holes = np.argwhere(observed), np.argwhere(~observed)
    gaps = np.linalg.norm(places[:, None] - holes, axis=2).min(axis=1)
    near = np.exp(-gaps / (misfit.REACH * 63**0.5))
    weights = misfit.FAR_WEIGHT + (1 - misfit.FAR_WEIGHT) * near
    links = np.minimum.outer(weights, weights) * (abs(places[:, None] - places).sum(axis=2) == 1)
    form = np.diag(weights) - np.outer(weights, weights) / weights.sum()
    form += misfit.SLOPE_WEIGHT * (np.diag(links.sum(axis=1)) - links)
    mean = image[observed].std() * 63**0.5 * known.mean @ atoms
    pixels, kept = atoms.T @ covariance(known) @ atoms, observed.ravel()
    noise = code_prior.NOISE * known.unexplained / 63**0.5
    system = form @ pixels[kept][:, kept] + noise * np.eye(len(form))
    expected = mean + pixels[:, kept] @ np.linalg.solve(
        system, form @ (image[observed] - mean[kept])
    )

    coder = WindowCoder(dictionary, Layout((7, 9), None), image.dtype, 1, "cpu")
    found = ridge.RidgeFit(coder, dictionary)((image * observed).reshape(1, -1), kept[None])
    assert_allclose(found[0], expected, atol=1e-6)


@pytest.fixture(scope="module")
def full_gaussian():
    """The quality of the posterior mean over the pixels, at its best noise level."""
    rows, kept = SEEN.reshape(len(SEEN), -1).astype(float), OBSERVED.ravel()
    mean, pixels = rows.mean(axis=0), np.cov(rows.T)
    offsets, scores = (UNSEEN.reshape(len(UNSEEN), -1) - mean)[:, kept], []
    for noise in (20, 30, 45, 65, 100, 150, 220):
        system = pixels[kept][:, kept] + noise**2 * np.eye(kept.sum())
        filled = mean + np.linalg.solve(system, offsets.T).T @ pixels[kept]
        scores.append(quality(filled.reshape(UNSEEN.shape)))
    assert 0 < np.argmax(scores) < 6
    return max(scores)


def test_learned_atoms_fill_an_eye_as_a_full_gaussian_does_and_random_ones_do_not(
    model, full_gaussian
):
    learned, ours = model.dictionary_, quality(fill(model))
    assert ours > full_gaussian - 0.3
    assert ours > quality(fill(without_statistics(learned))) + 0.2
    random = random_dictionary((SIDE, SIDE), learned.shape[0], 16, dtype=np.float32)
    for control in (random, tl.gather_statistics(random, SEEN)):
        assert quality(fill(control)) < full_gaussian - 1


def test_the_units_of_the_examples_and_of_the_image_do_not_matter(model):
    expected = fill(model)
    assert_allclose(255 * (tl.inpaint(UNSEEN / 255 - 1, OBSERVED, model) + 1), expected, atol=0.3)
    assert_allclose(fill(tl.gather_statistics(model, SEEN * 1e-20)), expected, atol=3)


@pytest.mark.parametrize("learner", LEARNERS)
def test_masked_examples_give_nearly_the_statistics_of_whole_ones(learner):
    masks = np.random.default_rng(0).random(SEEN.shape) < 0.7
    masked = LEARNERS[learner]().fit(np.where(masks, SEEN, np.nan), mask=masks)
    known = masked.dictionary_.statistics
    again, whole, zeroed = (
        tl.gather_statistics(masked, examples).statistics
        for examples in (np.ma.masked_array(SEEN, ~masks), SEEN, SEEN * masks)
    )
    assert_allclose(again.mean, known.mean, atol=2e-3)
    ours, naive = (np.linalg.norm(each.mean - whole.mean) for each in (known, zeroed))
    assert ours < 0.6 * naive
    assert_allclose(known.variances[:3], whole.variances[:3], rtol=0.25)


def test_colour_atoms_fill_each_channel_from_its_own_statistics():
    def colour(faces):
        return np.stack([faces, 255 - faces, faces.swapaxes(1, 2)], axis=1)

    learned = tl.KSVD(120, 10, max_iter=4, channel_axis=1, random_state=0).fit(colour(SEEN))
    atoms = learned.dictionary_.atoms
    random = tl.DenseDictionary(np.random.default_rng(0).standard_normal(atoms.shape), 1)
    ours, *controls = (
        np.std(tl.inpaint(colour(UNSEEN), OBSERVED, each, channel_axis=1) - colour(UNSEEN))
        for each in (
            learned,
            tl.DenseDictionary(atoms, 1),
            tl.gather_statistics(random, colour(SEEN)),
        )
    )
    assert ours < 0.97 * min(controls)


@pytest.mark.parametrize(
    "learner",
    [
        tl.OSDL(30, 9, 4, update="published", min_uses=20, n_sweeps=3, random_state=0),
        tl.OSDL(30, 9, pursuit="lasso", alpha=20.0, n_sweeps=3, random_state=0),
        tl.KSVD(30, 4, max_iter=3, random_state=0),
        tl.SizeReducingKSVD(30, 4, max_iter=3, random_state=0),
    ],
)
def test_a_fit_leaves_the_statistics_of_its_final_atoms(learner):
    images = SEEN[:100, :8, :8]
    known = learner.fit(images).dictionary_.statistics
    expected = tl.gather_statistics(without_statistics(learner.dictionary_), images).statistics
    assert_allclose(known.mean, expected.mean, atol=1e-3)
    assert_allclose(covariance(known), covariance(expected), atol=1e-3)


def test_a_resumed_fit_on_other_threads_has_the_same_statistics(tmp_path):
    def learner(**settings):
        return tl.OSDL(30, 9, 4, batch_size=50, n_sweeps=2, random_state=0, **settings)

    saving = {"checkpoint": tmp_path / "run.npz", "checkpoint_interval": 0}
    with interrupted_after(4):
        learner(**saving).fit(SEEN)
    resumed, unbroken = learner(n_jobs=2, **saving).fit(SEEN), learner(n_jobs=1).fit(SEEN)
    np.testing.assert_equal(*(vars(each.dictionary_.statistics) for each in (resumed, unbroken)))


def test_a_short_fit_measures_few_of_the_examples_it_saw_and_builds_no_gram_matrix_unasked():
    class Million:
        shape, dtype, reads = (10**6, SIDE, SIDE), SEEN.dtype, []

        def __getitem__(self, indices):
            self.reads.extend(indices)
            return SEEN[indices % len(SEEN)]

    learner = tl.OSDL(30, 9, 4, batch_size=100, n_sweeps=3e-4, data_range=255, use_gram=False)
    with patch.object(ResidentSparse, "_build_gram", side_effect=AssertionError):
        known = learner.fit(Million()).dictionary_.statistics
    assert known.n_examples == 100 and set(Million.reads[-100:]) < set(Million.reads[:-100])


def test_too_few_examples_that_vary_leave_no_statistics():
    images = np.concatenate([SEEN[:31], np.full((60, SIDE, SIDE), 0.1)])
    learner = tl.KSVD(8, 2, max_iter=3).fit(images)
    assert learner.statistics_ is None
    assert_array_equal(fill(learner), fill(learner.dictionary_.atoms))


def test_flat_dense_rows_are_spared_the_gathering():
    assert tl.KSVD(8, 2, max_iter=3).fit(SEEN.reshape(len(SEEN), -1)).statistics_ is None


def test_copies_of_one_example_give_it_back():
    atoms = tl.gather_statistics(SEEN[:5], np.repeat(SEEN[:1], 40, axis=0))
    assert len(atoms.statistics.variances) == 0
    assert_allclose(tl.inpaint(SEEN[0], OBSERVED, atoms), SEEN[0], atol=3)


@pytest.mark.parametrize(
    ("examples", "cause"),
    [
        (SEEN[:31], "at least 32 examples"),
        (SEEN[:, 1:], "values are expected"),
        (SEEN * np.inf, "NaN or infinity"),
        (np.where(OBSERVED, SEEN, 1e36), "fill value"),
        (SEEN * 1j, "real numbers"),
    ],
)
def test_bad_examples_name_their_cause(examples, cause):
    with pytest.raises(ValueError, match=cause):
        tl.gather_statistics(SEEN[:5], examples)


def test_statistics_of_other_atoms_are_left_out_with_a_warning(model, tmp_path):
    changed = [pickle.loads(pickle.dumps(model)) for _ in range(2)]
    assert_array_equal(fill(changed[0]), fill(model))
    if isinstance(model, tl.OSDL):
        changed[0].dictionary_.coefficients.data[:16] *= -1
        changed[1].partial_fit(SEEN[:50])
    else:
        changed[0].components_[0] *= -1
        changed[1].components_ = model.components_[:50]
    for each in changed:
        plain = fill(without_statistics(each.dictionary_))
        with pytest.warns(UserWarning, match="gather_statistics"):
            assert_allclose(fill(each), plain, atol=0.5)
        with pytest.warns(UserWarning, match="gather_statistics"):
            tl.save(each, tmp_path / "model.npz")
        assert tl.load(tmp_path / "model.npz").dictionary_.statistics is None
        assert tl.gather_statistics(each, SEEN).statistics.n_examples == len(SEEN)


def test_a_file_keeps_the_statistics_and_info_shows_them(model, tmp_path, capsys):
    for saved in (model, model.dictionary_):
        tl.save(saved, path := tmp_path / "model.npz")
        assert_array_equal(fill(tl.load(path)), fill(model))
        assert main(["info", str(path)]) == 0
        assert "code statistics      150 examples, rank" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("statistics.mean", lambda mean: mean[1:]),
        ("statistics.directions", lambda directions: directions * np.nan),
        ("statistics.variances", lambda variances: -variances),
        ("statistics.own_variances", lambda variances: variances.astype(str)),
        ("header", lambda text: str(text).replace('"unexplained": ', '"unexplained": -')),
        ("header", lambda text: str(text).replace('"n_examples"', '"count"')),
    ],
)
def test_damaged_statistics_are_refused(name, spoil, tmp_path):
    tl.save(tl.gather_statistics(SEEN[:5], SEEN[:40]), path := tmp_path / "atoms.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: spoil(arrays[name])})
    with pytest.raises(ValueError, match=r"atoms\.npz is damaged"):
        tl.load(path)
