import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import greedy, random_dictionary, smooth_images
from skimage import metrics

import trainlets as tl
from trainlets.images.quality import psnr, ssim
from trainlets.images.windows import Cover


def add_noise(image, sigma=25):
    return image + sigma * np.random.default_rng(0).standard_normal(image.shape)


def test_psnr_and_ssim_match_scikit_image(photo):
    clean, noisy = photo.astype(float), add_noise(photo)
    expected = metrics.structural_similarity(
        clean, noisy, data_range=255, gaussian_weights=True, use_sample_covariance=False
    )
    assert ssim(photo, noisy, 255) == pytest.approx(expected)
    expected = metrics.peak_signal_noise_ratio(clean, noisy, data_range=255)
    assert psnr(photo, noisy, 255) == pytest.approx(expected)


@given(st.integers(1, 9), st.integers(1, 9), st.integers(0, 20), st.integers(1, 5))
def test_windows_that_are_left_alone_give_the_image_back(height, width, extra, overlap):
    planes = np.random.default_rng(extra).random((2, height + extra, width + extra // 2))
    cover = Cover(planes.shape, (height, width), overlap)
    assert_allclose(cover.average(lambda rows: (rows, np.ones(len(rows))), planes), planes)


def test_a_whole_image_is_its_mean_plus_its_pursuit():
    dictionary, (image,) = random_dictionary((9, 11), 40, 8), smooth_images(1, (9, 11))
    atoms = dictionary.to_dense()
    expected = greedy(image.ravel() - image.mean(), atoms, 5, True) @ atoms + image.mean()
    assert_allclose(tl.reconstruct(image, dictionary, 5).ravel(), expected)


def test_more_atoms_rebuild_a_large_image_better(patch_model, photo):
    scores = [psnr(photo, tl.reconstruct(photo, patch_model, n), 255) for n in (1, 4, 16)]
    assert 20 < scores[0] < scores[1] - 3 < scores[2] - 6
    control = np.random.default_rng(0).standard_normal((128, 8, 8))
    assert psnr(photo, tl.reconstruct(photo, control, 4), 255) < scores[0]


@pytest.mark.parametrize("task", ["reconstruct", "denoise", "inpaint"])
def test_units_and_channel_order_change_nothing(task, patch_model, photo):
    colour = add_noise(np.dstack([photo, photo[::-1], photo[:, ::-1]])[:30, :40], 10)
    masks = [np.random.default_rng(1).random((30, 40)) < 0.7] * (task == "inpaint")
    expected = getattr(tl, task)(colour, *masks, patch_model, channel_axis=-1)
    found = getattr(tl, task)(np.moveaxis(colour, -1, 0) / 255, *masks, patch_model, channel_axis=0)
    assert_allclose(np.moveaxis(found, 0, -1) * 255, expected, atol=1e-3)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda model: tl.denoise(np.ones((5, 20)), model, 1), "smaller than the 8×8"),
        (lambda model: tl.denoise(np.ones((20, 20, 3)), model, 1), "channel_axis"),
        (lambda model: tl.reconstruct(np.full((9, 9), np.nan), model), "NaN"),
        (lambda model: tl.reconstruct(np.ones((9, 9)), tl.OSDL()), "has no atoms"),
    ],
)
def test_bad_input_names_its_cause(call, cause, patch_model):
    with pytest.raises(ValueError, match=cause):
        call(patch_model)


def test_random_patches_are_cut_from_every_image():
    images = [np.arange(30).reshape(5, 6), 100 + np.arange(24).reshape(3, 8)]
    windows = (np.lib.stride_tricks.sliding_window_view(image, (3, 4)) for image in images)
    possible = {tuple(patch) for view in windows for patch in view.reshape(-1, 12)}
    assert set(map(tuple, tl.RandomPatches(images, (3, 4), 300, 0)[:].reshape(-1, 12))) == possible
