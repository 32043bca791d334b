"""Images with channels, from the wavelets to files and restoration."""

from functools import reduce

import numpy as np
import pytest
from interruptions import interrupted_after
from numpy.testing import assert_allclose, assert_array_equal
from oracles import greedy, smooth_images, wavelet_matrix
from sklearn.base import clone

import trainlets as tl
from trainlets.learning.colour_start import favour_strong_cosines


def coloured(n, shape, channels=3, seed=0):
    """One pattern in all channels at their own gains and levels, and a faint one in each."""
    pattern = smooth_images(n, shape, seed)[..., None] * np.linspace(1, 0.4, channels)
    own = np.stack([smooth_images(n, shape, seed + 1 + c) for c in range(channels)], -1)
    return pattern + 0.05 * own + np.random.default_rng(seed).normal(0, 20, (n, 1, 1, channels))


IMAGES = coloured(120, (6, 8))
every_axis = pytest.mark.parametrize("axis", [-1, 1, 2])
every_learner = pytest.mark.parametrize(
    "learner",
    [
        tl.OSDL(20, 12, 4, batch_size=30, n_sweeps=2, random_state=0),
        tl.KSVD(20, 4, max_iter=2, random_state=0),
        tl.SizeReducingKSVD(20, 4, max_iter=2, random_state=0),
    ],
    ids=lambda learner: type(learner).__name__,
)


def small(**settings):
    fixed = {"batch_size": 30, "n_sweeps": 2, "channel_axis": -1, "random_state": 0}
    return tl.OSDL(20, 12, 4, **fixed | settings)


def cosines(count):
    """As columns, from the formula of the DCT-II."""
    matrix = np.cos(np.pi * np.outer(np.arange(count) + 0.5, np.arange(count)) / count)
    return matrix / np.linalg.norm(matrix, axis=0)


def centred(images, axis=-1):
    pixels = tuple({1, 2, 3} - {axis % 4})
    means = images.mean(axis=pixels, keepdims=True)
    return (images - means).reshape(len(images), -1), means


@pytest.mark.parametrize(("place", "channels"), [(0, 3), (1, 2), (2, 3), (2, 1), (2, 40), (0, 40)])
def test_the_base_is_the_kronecker_product_of_wavelets_and_cosines(place, channels):
    matrices, random = [wavelet_matrix(4), wavelet_matrix(5)], np.random.default_rng(0)
    matrices.insert(place, cosines(channels))
    phi = reduce(np.kron, matrices)
    basis = tl.WaveletBasis([len(matrix) for matrix in matrices], channel_axis=place)
    assert (basis.n_features, basis.n_wavelets) == phi.shape
    signals, rows = (random.standard_normal((3, length)) for length in phi.shape)
    assert_allclose(basis.analyze(signals), signals @ phi, atol=1e-9)
    atoms = rows @ phi.T / np.linalg.norm(rows @ phi.T, axis=1, keepdims=True)
    dictionary = tl.SparseDictionary(basis, rows)
    assert_allclose(dictionary.to_dense(), atoms, atol=1e-9)
    assert_allclose(dictionary.gram(), atoms @ atoms.T, atol=1e-8)


@every_axis
def test_a_code_is_the_pursuit_of_the_centred_channels_and_then_their_means(axis):
    images = np.moveaxis(IMAGES, -1, axis)
    model = small(channel_axis=axis).fit(images, test=images[:5])
    rows, means = centred(images[:5], axis)
    expected = np.array([greedy(row, model.components_, 4, True) for row in rows])
    codes = model.transform(images[:5])
    assert_allclose(codes.toarray(), np.hstack([expected, means.reshape(5, 3)]), atol=1e-6)
    assert len(model.get_feature_names_out()) == 23
    rebuilt = (expected @ model.components_).reshape(images[:5].shape) + means
    assert_allclose(model.inverse_transform(codes), rebuilt, atol=1e-6)
    assert model.history_["test_rmse"][-1] == pytest.approx(np.std(rebuilt - images[:5]), 0.01)


def test_the_place_of_the_channels_changes_nothing_that_is_learned():
    expected = small().fit(IMAGES).components_.reshape(20, 6, 8, 3)
    first = small(channel_axis=1).fit(np.moveaxis(IMAGES, -1, 1)).components_
    assert_allclose(np.moveaxis(first.reshape(20, 3, 6, 8), 1, -1), expected, atol=1e-6)
    flat = small(image_shape=(6, 8, 3)).fit(IMAGES.reshape(120, -1))
    assert_array_equal(flat.components_, expected.reshape(20, -1))


def test_a_device_learns_the_same_colour_atoms(device):
    expected = small(n_sweeps=0.5).fit(IMAGES[:60]).components_
    found = small(n_sweeps=0.5, device=device).fit(IMAGES[:60]).components_
    assert_allclose(found, expected, atol=1e-6)


def test_atoms_learn_what_the_channels_share():
    images = coloured(400, (6, 8), channels=7)
    train, test = images[:300], images[300:]
    joint = tl.OSDL(56, 40, 7, channel_axis=-1, random_state=0).fit(train)
    apart = [tl.OSDL(8, 40, 1, random_state=0).fit(train[..., c]) for c in range(7)]
    errors = [model.score(test[..., c]) for c, model in enumerate(apart)]
    assert -joint.score(test) < 0.7 * np.sqrt(np.mean(np.square(errors)))


def test_the_start_favours_the_cosine_that_holds_most_energy():
    basis = tl.WaveletBasis((4, 3, 5), channel_axis=1)
    energy = np.ones((wavelet_matrix(4).shape[1], 3, wavelet_matrix(5).shape[1]))
    energy[0, 1, 0] = 1000
    weighed = favour_strong_cosines(energy.ravel(), basis).reshape(energy.shape)
    assert weighed[:, 1].min() > weighed[:, 0].max() == weighed[:, 2].min()


@every_learner
def test_one_channel_is_gray(learner):
    gray = IMAGES[..., 0]
    model = clone(learner).set_params(channel_axis=-1).fit(gray[..., None])
    expected = clone(learner).fit(gray)
    assert_allclose(model.components_, expected.components_, atol=1e-9)
    assert_allclose(tl.reconstruct(gray, model), tl.reconstruct(gray, expected), atol=1e-6)


@every_learner
@pytest.mark.parametrize("shared", [False, True])
def test_a_mask_of_pixels_hides_all_channels(learner, shared):
    images = np.moveaxis(IMAGES, -1, 1)
    pixels = np.random.default_rng(0).random((6, 8) if shared else (120, 6, 8)) < 0.8
    values = np.broadcast_to(pixels[..., None, :, :], images.shape)
    model = clone(learner).set_params(channel_axis=1)
    found = model.fit_transform(np.where(values, images, np.nan), mask=pixels)
    expected = clone(model).fit_transform(np.ma.masked_array(images, ~values))
    assert_allclose(found.toarray(), expected.toarray(), atol=1e-6)


def test_each_channels_mean_is_that_of_its_own_observed_values():
    hidden = np.ma.masked_array(IMAGES, np.random.default_rng(0).random(IMAGES.shape) < 0.3)
    codes = small().fit(IMAGES).transform(hidden).toarray()
    assert_allclose(codes[:, -3:], hidden.mean(axis=(1, 2)))


@every_learner
def test_files_keep_the_channels(learner, tmp_path):
    images = np.moveaxis(IMAGES, -1, 1)
    model = clone(learner).set_params(channel_axis=1).fit(images)
    expected = tl.reconstruct(IMAGES[:3], model, 3, channel_axis=-1)
    for saved in (model.dictionary_, model):
        tl.save(saved, tmp_path / "m.npz")
        loaded = tl.load(tmp_path / "m.npz")
        assert_array_equal(tl.reconstruct(IMAGES[:3], loaded, 3, channel_axis=-1), expected)
    assert_array_equal(loaded.transform(images).toarray(), model.transform(images).toarray())
    arrays = dict(np.load(tmp_path / "m.npz"))
    header = str(arrays["header"]).replace('"channel_axis_": -3', '"channel_axis_": -4')
    np.savez(tmp_path / "m.npz", **arrays | {"header": header})
    with pytest.raises(ValueError, match="damaged"):
        tl.load(tmp_path / "m.npz")


def test_matlab_files_refuse_channels(tmp_path):
    with pytest.raises(ValueError, match="gray dictionaries only"):
        tl.save_matlab(small().fit(IMAGES), tmp_path / "d.mat")


def test_a_stream_keeps_its_channels(tmp_path):
    model = small().fit(IMAGES)
    tl.save(model, tmp_path / "m.npz")
    loaded = tl.load(tmp_path / "m.npz").set_params(channel_axis=3).partial_fit(IMAGES)
    assert_array_equal(loaded.components_, model.partial_fit(IMAGES).components_)
    with pytest.raises(ValueError, match="channel_axis was -1"):
        model.set_params(channel_axis=1).partial_fit(IMAGES)


def test_a_checkpoint_resumes_and_knows_its_channel_axis(tmp_path):
    settings = {"checkpoint": tmp_path / "run", "checkpoint_interval": 0}
    with interrupted_after(5):
        small(**settings).fit(IMAGES)
    with pytest.raises(ValueError, match=r"other settings .*channel_axis"):
        small(**settings, channel_axis=1).fit(IMAGES)
    resumed = small(**settings, channel_axis=3, sparse_output=False).fit(IMAGES)
    assert_array_equal(resumed.components_, small().fit(IMAGES).components_)


@every_learner
@pytest.mark.parametrize(
    ("shape", "axis", "cause"),
    [
        ((30, 45, 3), None, "one colour photo.*channel_axis"),
        ((30, 45, 4), None, "one colour photo.*channel_axis"),
        ((30, 45, 3), -1, "four axes.*RandomPatches"),
        ((30, 6, 8, 3), None, "gray images.*channel_axis=-1"),
        ((30, 6, 8, 3), 0, "counts the images"),
        ((30, 6, 8, 3), 4, "not an axis"),
        ((30, 6, 8, 3), True, "not an axis"),
        ((30, 144), -1, "channel_axis"),
    ],
)
def test_a_doubtful_shape_is_refused(learner, shape, axis, cause):
    with pytest.raises(ValueError, match=cause):
        clone(learner).set_params(channel_axis=axis).fit(np.ones(shape))


@every_learner
def test_narrow_images_have_ways_in(learner):
    narrow = smooth_images(60, (20, 3))
    clone(learner).set_params(channel_axis=-1).fit(narrow[..., None])
    clone(learner).fit(narrow[:, :8])
    patches = tl.RandomPatches(smooth_images(2, (30, 30)), (20, 3), 60, 0)
    assert clone(learner).fit(patches).transform(narrow).shape[0] == 60
    if "image_shape" in learner.get_params():
        clone(learner).set_params(image_shape=(20, 3)).fit(narrow)


def test_single_spectra_are_not_centred_away():
    with pytest.raises(ValueError, match="flat rows"):
        small().fit(IMAGES[:, :1, :1])


@every_axis
def test_patches_keep_their_channels(axis):
    photos = [coloured(1, shape, 5)[0] for shape in ((9, 12), (7, 7))]
    moved = [np.moveaxis(photo[None], -1, axis)[0] for photo in photos]
    patches = tl.RandomPatches(moved, (3, 4), 50, 0, channel_axis=axis)
    planes = [tl.RandomPatches([p[..., c] for p in photos], (3, 4), 50, 0)[:] for c in range(5)]
    assert_array_equal(patches[:], np.stack(planes, axis))
    assert patches.shape == patches[:].shape and patches[7].shape == patches.shape[1:]
    with pytest.raises(ValueError, match="X has its channels on axis"):
        small(channel_axis=2 if axis == 1 else 1).fit(patches)


@pytest.mark.parametrize(
    ("shapes", "axis", "cause"),
    [
        ([(20, 20, 3)], None, "channel_axis"),
        ([(20, 20)], -1, "channel_axis"),
        ([(3, 20, 20)], 0, "channel_axis=1"),
        ([(20, 20, 3), (20, 20, 4)], -1, "number of channels"),
        ((20, 20, 3), None, "one colour photo"),
        ((20, 20, 3), -1, r"pass \[image\]"),
    ],
)
def test_patches_refuse_doubtful_images(shapes, axis, cause):
    images = list(map(np.ones, shapes)) if isinstance(shapes, list) else np.ones(shapes)
    with pytest.raises(ValueError, match=cause):
        tl.RandomPatches(images, 2, 10, channel_axis=axis)


@every_axis
def test_a_whole_image_is_its_means_plus_its_pursuit(axis):
    model = small(channel_axis=axis).fit(images := np.moveaxis(IMAGES, -1, axis))
    expected = np.moveaxis(model.inverse_transform(model.transform(images[:4])), axis, -1)
    assert_allclose(tl.reconstruct(IMAGES[:4], model, channel_axis=-1), expected, atol=1e-6)


def test_atoms_that_span_everything_give_a_large_image_back():
    atoms = np.random.default_rng(0).standard_normal((40, 2, 3, 4))
    images = np.moveaxis(coloured(2, (9, 11), 2), -1, 0)
    found = tl.reconstruct(images, tl.DenseDictionary(atoms, 1), 24, channel_axis=0)
    assert_allclose(found, images, atol=1e-5)


def test_a_hole_is_filled_from_atoms_with_channels():
    random = np.random.default_rng(0)
    atoms = random.standard_normal((10, 12, 12, 3))
    images = np.tensordot(random.standard_normal((4, 10)), atoms, 1)
    spread, images = images.std(), images + np.array([50, 0, -20])
    observed = np.ones((12, 12), bool)
    observed[3:9, 4:10] = False
    holed = np.where(observed[..., None], images, np.nan)
    errors = []
    for each in (atoms, random.standard_normal(atoms.shape)):
        filled = tl.inpaint(holed, observed, tl.DenseDictionary(each, -1), channel_axis=-1)
        errors.append(np.sqrt(np.mean((filled - images)[:, ~observed] ** 2)))
    assert errors[0] < 0.5 * spread < errors[1]


def test_colour_atoms_restore_a_photo_better_than_random_ones():
    from skimage import data, restoration

    photo, random = data.astronaut()[60:124, 180:260] * 1.0, np.random.default_rng(0)
    patches = tl.RandomPatches([data.astronaut()[200:]], 8, 3000, 0, channel_axis=-1)
    model = tl.OSDL(128, 32, 8, n_sweeps=2, channel_axis=-1, random_state=0).fit(patches)
    noisy = photo + random.normal(0, 20, photo.shape)
    control = tl.DenseDictionary(random.standard_normal((128, 8, 8, 3)), -1)
    rival = restoration.denoise_wavelet(noisy, 20, channel_axis=-1, convert2ycbcr=True)
    errors = [np.std(tl.denoise(noisy, m, channel_axis=-1) - photo) for m in (model, control)]
    assert errors[0] < 0.725 * np.std(rival - photo) < errors[1]
    observed = random.random(photo.shape[:2]) < 0.5
    holed = photo * observed[..., None]
    rival = restoration.inpaint_biharmonic(holed, ~observed, channel_axis=-1)
    filled, other = (tl.inpaint(holed, observed, m, channel_axis=-1) for m in (model, control))
    assert np.std(filled - photo) < np.std(rival - photo) < np.std(other - photo)
    assert_array_equal(filled[observed], photo[observed])


@pytest.mark.parametrize(
    ("shape", "axis", "cause"),
    [
        ((20, 20), None, "image 1: give channel_axis"),
        ((20, 20, 4), -1, "3 channels, and the image 4"),
    ],
)
def test_restoration_refuses_other_channels(shape, axis, cause):
    with pytest.raises(ValueError, match=cause):
        tl.denoise(np.ones(shape), small().fit(IMAGES), 1, channel_axis=axis)


def test_a_mask_that_fits_both_the_images_and_the_channels_is_refused():
    images = np.random.default_rng(0).random((3, 3, 6, 6))
    with pytest.raises(ValueError, match="each image or for each channel"):
        tl.OSDL(4, channel_axis=1).fit(images, mask=images[0] < 0.9)


def test_a_base_too_large_to_fold_is_refused():
    with pytest.raises(ValueError, match="learn from their patches"):
        _ = tl.WaveletBasis((256, 256, 200), channel_axis=-1).factors
