import pickle
from copy import copy

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import smooth_images
from sklearn.base import clone
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import trainlets as tl
from trainlets.learning import loop
from trainlets.learning.steps import PublishedStep

IMAGES = smooth_images(120, (12, 16))
both_updates = pytest.mark.parametrize("update", ["published", "adaptive"])


def small(**settings):
    return tl.OSDL(
        **{
            "n_components": 20,
            "atom_nonzeros": 12,
            "n_nonzero_coefs": 4,
            "batch_size": 30,
            "n_sweeps": 3,
            "random_state": 0,
        }
        | settings
    )


@parametrize_with_checks([tl.OSDL(n_sweeps=2)])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_codes_end_in_the_mean_and_serve_a_pipeline():
    means = IMAGES.mean(axis=(1, 2))
    pipeline = make_pipeline(small(), Ridge()).fit(IMAGES, means)
    assert pipeline.score(IMAGES, means) > 0.99
    assert_allclose(pipeline[0].transform(IMAGES).toarray()[:, -1], means)


@both_updates
def test_memory_maps_flat_rows_and_threads_give_the_same_atoms(update, tmp_path):
    pixels = IMAGES.astype(np.uint8)
    np.save(tmp_path / "images.npy", pixels)
    expected = small(update=update, n_jobs=1).fit(pixels).dictionary_.to_dense()
    assert expected.dtype == np.float32
    for model in (
        small(update=update, n_jobs=3).fit(np.load(tmp_path / "images.npy", mmap_mode="r")),
        small(update=update, image_shape=(12, 16)).fit(pixels.reshape(120, -1).astype(np.float32)),
    ):
        assert np.array_equal(model.dictionary_.to_dense(), expected)


@both_updates
@pytest.mark.parametrize(("unit", "offset"), [(1 / 255, 0), (257, 1000), (1e-12, 0)])
def test_units_do_not_change_the_atoms(update, unit, offset):
    model, other = (
        small(update=update).fit(IMAGES),
        small(update=update).fit(IMAGES * unit + offset),
    )
    assert_allclose(other.dictionary_.to_dense(), model.dictionary_.to_dense(), atol=1e-5)
    assert_allclose(other.history_["train_rmse"], unit * model.history_["train_rmse"], rtol=1e-5)


@both_updates
def test_hidden_values_are_never_read(update, device):
    mask = np.random.default_rng(0).random(IMAGES.shape) < 0.7
    holed = np.where(mask, IMAGES, np.nan)
    model = small(update=update, device=device).fit(holed, mask=mask)
    filled = model.inverse_transform(model.transform(holed, mask=mask))
    flat = np.nanmean(holed, axis=(1, 2), keepdims=True)
    assert np.std((filled - IMAGES)[~mask]) < 0.7 * np.std((flat - IMAGES)[~mask])


def test_fit_transform_codes_under_the_mask_too():
    mask = np.random.default_rng(0).random(IMAGES.shape) < 0.7
    expected = small().fit(IMAGES, mask=mask).transform(IMAGES, mask=mask)
    assert_allclose(small().fit_transform(IMAGES * mask, mask=mask).toarray(), expected.toarray())


def test_a_run_that_cannot_fit_in_memory_is_refused_at_once():
    with pytest.raises(MemoryError, match=r"10,000,000,000 atoms .* fewer atoms"):
        small(n_components=10**10).fit(IMAGES)


def test_a_sweep_reads_every_example_once_and_a_batch_at_a_time():
    class Lazy:
        shape, dtype, reads = IMAGES.shape, IMAGES.dtype, []

        def __getitem__(self, indices):
            self.reads.append(indices)
            return IMAGES[indices]

    small(update="published", data_range=255, n_sweeps=1, batch_size=50).fit(Lazy())
    # The last read is a third of them again, for the statistics of their codes.
    assert [len(read) for read in Lazy.reads] == [40, 40, 40, 40]
    assert sorted(np.concatenate(Lazy.reads[:3])) == list(range(120))


def test_the_clock_counts_training_alone_and_ends_a_budgeted_run(monkeypatch):
    now = [0.0]

    class OneSecondStep(PublishedStep):
        def move(self, training, batch):
            now[0] += 1
            return super().move(training, batch)

    def slow_test(*args, **options):
        now[0] += 100
        return 1.0

    monkeypatch.setattr(loop, "working_seconds", lambda: now[0])
    monkeypatch.setattr("trainlets.learning.osdl.pursuit_rmse", slow_test)
    history = small(update=OneSecondStep(), max_time=5.5).fit(IMAGES, test=IMAGES).history_
    assert history["seconds"].tolist() == [1, 2, 3, 4, 5, 6]
    assert history["sweep"].tolist() == [0.25, 0.5, 0.75, 1, 1.25, 1.5]
    assert history["step"][~np.isnan(history["test_rmse"])].tolist() == [4, 6]


def test_the_progress_bar_shows_the_error_and_the_time_left(capsys):
    small(verbose=True).fit(IMAGES)
    shown = capsys.readouterr().err
    assert "12/12" in shown and "<00:00" in shown and "RMSE" in shown


@both_updates
def test_flat_images_are_harmless(update):
    flat = np.full((40, 8, 8), 7.0)
    model = small(update=update).fit(flat)
    assert_allclose(model.inverse_transform(model.transform(flat)), flat)


@pytest.mark.parametrize(
    ("settings", "data", "cause"),
    [
        ({"update": "adam"}, IMAGES, "'adaptive', 'published'"),
        ({"clearing": "no.such:Part"}, IMAGES, "cannot be imported"),
        ({"min_atom_nonzeros": 13}, IMAGES, "min_atom_nonzeros"),
        ({"n_sweeps": 0}, IMAGES, "n_sweeps"),
        ({"image_shape": (16, 12)}, IMAGES, r"\(16, 12\)"),
        ({}, np.zeros((4, 128 * 128)), "image_shape"),
        ({}, np.zeros((4, 8, 8, 3)), "gray images"),
        ({}, np.where(np.arange(120)[:, None, None] == 77, np.nan, IMAGES), "example 77 holds NaN"),
    ],
)
def test_bad_input_names_its_cause(settings, data, cause):
    with pytest.raises(ValueError, match=cause):
        small(**settings).fit(data)


@pytest.mark.parametrize(
    "model", [small(), tl.KSVD(20, 4, max_iter=1), tl.SizeReducingKSVD(20, 4, max_iter=1)]
)
def test_a_count_set_after_fitting_is_used(model):
    rows = np.random.default_rng(0).standard_normal((200, 16))
    model = clone(model).set_params(random_state=0)
    model.set_params(**{"group_penalty": 0} if hasattr(model, "merge") else {}).fit(rows)
    codes = model.set_params(n_nonzero_coefs=7).transform(rows)
    assert set(np.diff(codes.indptr)) == {7 + isinstance(model, tl.OSDL)}
    image = rows[:32]
    assert_allclose(tl.reconstruct(image, model), tl.reconstruct(image, model, 7))


def test_partial_fit_obeys_or_refuses_a_changed_setting():
    model = small().fit(IMAGES).set_params(atom_nonzeros=5, n_nonzero_coefs=20)
    model.partial_fit(IMAGES)
    assert np.diff(model.dictionary_.coefficients.indptr).max() == 5
    assert model.n_nonzero_coefs_ == 20
    for name, value in {"n_components": 21, "wavelet": "haar", "image_shape": (16, 12)}.items():
        with pytest.raises(ValueError, match=f"{name} was"):
            copy(model).set_params(**{name: value}).partial_fit(IMAGES)


def test_a_streams_default_sizes_do_not_follow_its_first_batch():
    images = smooth_images(800, (8, 8))
    streamed, whole = tl.OSDL().partial_fit(images[:2]), tl.OSDL(n_sweeps=0.1).fit(images)
    assert streamed.dictionary_.shape == whole.dictionary_.shape == (256, 64)
    assert streamed.n_nonzero_coefs_ == whole.n_nonzero_coefs_ == 8


@both_updates
def test_a_stream_can_be_pickled_and_moved_to_another_device(update, device):
    model = small(update=update, device=device).partial_fit(IMAGES).set_params(device="cpu")
    stored = pickle.dumps(model)
    assert b"torch" not in stored
    moved = pickle.loads(stored).partial_fit(IMAGES).set_params(device=device).partial_fit(IMAGES)
    expected = small(update=update).partial_fit(IMAGES).partial_fit(IMAGES).partial_fit(IMAGES)
    assert_allclose(moved.dictionary_.to_dense(), expected.dictionary_.to_dense(), atol=1e-6)
