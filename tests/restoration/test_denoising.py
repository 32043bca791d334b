import io
import tracemalloc
from itertools import product

import numpy as np
import pytest
import pywt.data
import skimage.data
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from oracles import smooth_images
from PIL import Image
from skimage.restoration import denoise_nl_means

import trainlets as tl
from trainlets.images import tiles
from trainlets.images.quality import psnr
from trainlets.kernels.cpu import groups as kernel
from trainlets.restoration import denoising, noise, noisy_atoms, progress

RAILINGS = pywt.data.ascent()[250:378, 140:268].astype(float)
PORTRAIT = skimage.data.astronaut()[20:148, 150:278]


def add_noise(image, sigma=25):
    return image + sigma * np.random.default_rng(0).standard_normal(image.shape)


def random_atoms(*shape):
    return np.random.default_rng(0).standard_normal(shape)


def learned_and_random(monkeypatch, score):
    learned = score()
    monkeypatch.setattr(
        noisy_atoms, "learn_atoms", lambda _, start, *__: random_atoms(*start.shape)
    )
    return learned, score()


def rival_score(clean, noisy, sigma, **options):
    """Non-local means at the best of a few strengths."""
    found = (denoise_nl_means(noisy, h=h * sigma, sigma=sigma, **options) for h in (0.4, 0.6, 0.8))
    return max(score(clean, each) for each in found)


def score(clean, found):
    return float(psnr(clean.reshape(1, -1), found.reshape(1, -1), 255))


@pytest.mark.parametrize("sigma", [25, None])
def test_a_photos_own_atoms_lead_non_local_means_by_more_than_random_ones(monkeypatch, sigma):
    noisy = add_noise(RAILINGS)
    found = learned_and_random(monkeypatch, lambda: score(RAILINGS, tl.denoise(noisy, None, sigma)))
    assert found[0] > rival_score(RAILINGS, noisy, 25) + 2 > found[1]


def test_a_models_atoms_lead_non_local_means_by_more_than_random_ones(patch_model, photo):
    noisy, control = add_noise(photo), random_atoms(128, 8, 8)
    learned, random = (score(photo, tl.denoise(noisy, each, 25)) for each in (patch_model, control))
    assert learned > rival_score(photo, noisy, 25) + 1.3 > random


def test_the_noise_of_a_colour_jpeg_is_found_and_removed(monkeypatch):
    file = io.BytesIO()
    noisy = add_noise(PORTRAIT, 15).clip(0, 255).astype(np.uint8)
    Image.fromarray(noisy).save(file, "JPEG", quality=92)
    saved = np.asarray(Image.open(file))
    learned, random = learned_and_random(
        monkeypatch, lambda: score(PORTRAIT, tl.denoise(saved, channel_axis=-1))
    )
    assert learned > score(PORTRAIT, saved) + 4 > random


def test_each_stage_earns_its_place(monkeypatch):
    noisy, scores = add_noise(RAILINGS), []
    for count in (2, 1, 0):
        monkeypatch.setattr(denoising, "PASSES", denoising.PASSES[:count])
        scores.append(score(RAILINGS, tl.denoise(noisy, sigma=25)))
    monkeypatch.setattr(noisy_atoms, "ROUNDS", 0)
    scores.append(score(RAILINGS, tl.denoise(noisy, sigma=25)))
    assert np.diff(scores).max() < -0.1


@pytest.mark.parametrize("sigma", [1e-9, 0.01, 1, 5])
def test_atoms_that_fit_nothing_do_not_wipe_out_a_faintly_noisy_photo(sigma):
    noisy = add_noise(RAILINGS, sigma)
    assert np.std(tl.denoise(noisy, random_atoms(2, 16, 16), sigma) - RAILINGS) < 1.02 * sigma


def test_the_noise_level_is_found_for_each_image():
    images = np.stack([add_noise(smooth_images(1, (200, 200))[0], s) for s in (10, 40)])
    assert_allclose(noise.estimate_noise(images), [10, 40], rtol=0.05)


@pytest.mark.parametrize("axis", [0, -1])
def test_a_large_photos_noise_is_measured_on_bands_from_all_over(monkeypatch, axis):
    monkeypatch.setattr(noise, "_MOST_PIXELS", 30_000)
    image = add_noise(np.zeros((1000, 90, 3)), 7)
    image[:400] = 0
    assert noise.estimate_noise(np.moveaxis(image, -1, axis), channel_axis=axis) == pytest.approx(
        7, rel=0.04
    )


@pytest.mark.parametrize(("sigma", "with_model"), [(None, True), (20, True), (None, False)])
def test_a_gray_photo_stored_as_colour_is_denoised_as_gray(patch_model, photo, sigma, with_model):
    noisy, model = add_noise(photo, 20), patch_model if with_model else None
    thrice = tl.denoise(np.dstack([noisy] * 3), model, sigma, channel_axis=-1)
    assert_allclose(thrice, np.dstack([tl.denoise(noisy, model, sigma)] * 3), atol=1e-3)


def test_a_coloured_mark_on_a_gray_photo_stays_and_changes_nothing_else():
    noisy = np.dstack([add_noise(RAILINGS[:64, :64], 20)] * 3)
    noisy[5:9, 5:9, 0] += 90
    for sigma in (20, None):
        found = tl.denoise(noisy, sigma=sigma, channel_axis=-1)
        assert_allclose(np.diff(found), np.diff(noisy), atol=1e-9)
        assert np.std((found[..., 0] - RAILINGS[:64, :64])[16:]) < 10


def test_a_clean_drawing_has_no_noise():
    rows, columns = np.indices((100, 100))
    drawing = 200.0 * (np.hypot(rows - 40, columns - 50) < 30) + 50 * (rows > 2 * columns)
    assert_array_equal(tl.denoise(drawing), drawing)


def test_an_opaque_alpha_channel_stays_opaque():
    rgba = np.dstack([add_noise(PORTRAIT[:40, :40]), np.full((40, 40), 255)])
    assert (tl.denoise(rgba, channel_axis=-1)[..., 3] == 255).all()


@pytest.mark.parametrize(("unit", "hot"), [(1, 1e8), (1e35, 0), (1e-30, 0)])
def test_float32_copes_with_a_hot_pixel_and_with_any_units(unit, hot):
    noisy = add_noise(RAILINGS[:64, :64], 20) * unit
    noisy[0, 0] += hot
    found = tl.denoise(noisy.astype(np.float32), sigma=20 * unit) / unit
    assert np.std((found - RAILINGS[:64, :64])[16:]) < 10


def test_a_noise_level_beyond_float32_smooths_and_does_not_crash():
    found = tl.denoise(RAILINGS[:40, :40].astype(np.float32), sigma=1e39)
    assert found.std() < RAILINGS[:40, :40].std()
    groups, guide = np.empty((1, 4, 2), np.int32), np.full((9, 41), np.nan, np.float32)
    kernel.find_groups(groups, guide, np.array([[2, 3]]), 3, 3)
    assert (groups == [2, 3]).all()


def test_neither_threads_nor_the_rest_of_a_stack_change_an_image():
    images = add_noise(np.stack([RAILINGS[:80, :50], RAILINGS[48:, 50:100]])).astype(np.float32)
    assert_array_equal(tl.denoise(images, n_jobs=3)[1], tl.denoise(images[1], n_jobs=1))


@settings(max_examples=25)
@given(st.integers(1, 40), st.integers(2, 40), st.sampled_from([1, 3, 5]))
def test_any_shape_of_noise_gets_fainter(height, width, channels):
    noisy = add_noise(np.full((height, width, channels), 1e6), 3)
    found = tl.denoise(noisy, sigma=3, channel_axis=-1)
    assert found.std(axis=(0, 1)).mean() < noisy.std(axis=(0, 1)).mean()
    assert np.abs(found - 1e6).max() < 15


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: tl.denoise(PORTRAIT), "channel_axis=-1"),
        (lambda: tl.denoise(RAILINGS, 25), "sigma=25"),
        (lambda: tl.denoise(RAILINGS, overlap=0), "overlap"),
        (lambda: tl.denoise(RAILINGS * np.nan, sigma=1), "NaN"),
    ],
)
def test_bad_input_names_its_cause(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()


@given(st.integers(1, 60), st.integers(1, 60), st.integers(0, 4))
def test_tiles_see_their_margins_as_they_were(height, width, margin):
    planes = np.random.default_rng(0).random((2, height, width))
    before = planes.copy()

    def negate(given, tile):
        assert_array_equal(given, before[:, *tile.padded])
        return -given

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(tiles, "SIDE", 9)
        tiles.rewrite_in_tiles(planes, margin, negate)
    assert_array_equal(planes, -before)


def test_tiles_leave_no_seams(monkeypatch):
    noisy = add_noise(RAILINGS)
    whole = tl.denoise(noisy, sigma=25)
    monkeypatch.setattr(tiles, "SIDE", 96)
    seams = np.logical_or.outer(*[abs(np.arange(128) - 63.5) < 2] * 2)
    errors = [np.std((found - RAILINGS)[seams]) for found in (tl.denoise(noisy, sigma=25), whole)]
    assert errors[0] == pytest.approx(errors[1], rel=0.03)


def test_memory_grows_only_by_the_result(monkeypatch, patch_model):
    monkeypatch.setattr(tiles, "SIDE", 96)
    noisy, peaks = add_noise(np.zeros((960, 48, 3))).astype(np.float32), []
    for rows in (20, 288, 960):
        tracemalloc.start()
        tl.denoise(noisy[:rows], patch_model, 25, channel_axis=-1, overlap=1, n_jobs=1)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] - peaks[1] < 1.5 * noisy[288:].nbytes


@pytest.mark.parametrize("task", [tl.denoise, tl.reconstruct])
def test_a_call_with_several_stages_fills_one_bar(monkeypatch, patch_model, task):
    bars = []

    class Recorded(progress.tqdm):
        def __init__(self, **options):
            super().__init__(**options, file=io.StringIO())
            self.steps = []
            bars.append(self)

        def update(self, amount):
            self.steps.append(amount)
            super().update(amount)

    monkeypatch.setattr(progress, "tqdm", Recorded)
    images = add_noise(np.stack([RAILINGS[:40, :40]] * 2))
    task(np.ma.masked_array(images, random_atoms(*images.shape) > 1), patch_model, verbose=True)
    (bar,) = bars
    # The last step only rounds the bar off.
    assert min(bar.steps) >= 0 and sum(bar.steps[:-1]) == pytest.approx(1)


@given(st.integers(1, 45), st.integers(1, 45), st.integers(1, 6), st.integers(1, 6))
def test_groups_are_the_nearest_windows_in_the_search(tops, lefts, height, width):
    random = np.random.default_rng(tops)
    image = random.standard_normal((tops + height - 1, lefts + width - 1), np.float32)
    windows = np.lib.stride_tricks.sliding_window_view(image, (height, width))
    firsts = random.integers([tops, lefts], size=(3, 2))
    groups = np.empty((3, min(5, tops * lefts), 2), np.int32)
    kernel.find_groups(groups, np.pad(image, ((0, 0), (0, kernel.SEARCH))), firsts, height, width)
    for first, group in zip(firsts, groups, strict=True):
        top, left = np.minimum(first - 16, [tops - 32, lefts - 32]).clip(0)
        distances = np.sum((windows - windows[*first]) ** 2, axis=(2, 3))
        nearest = np.sort(distances[top : top + 32, left : left + 32], axis=None)[: len(group)]
        assert_allclose(np.sort(distances[*group.T]), nearest, atol=1e-4)
        assert first.tolist() in group.tolist()


@pytest.mark.parametrize(("size", "contrast"), [*product([1, 7, 33], [0, 3])])
def test_a_groups_noise_follows_its_formula(size, contrast):
    random = np.random.default_rng(size)
    noisy, pilot = random.standard_normal((2, 20, 23), np.float32)
    pilot *= contrast
    groups = random.integers([17, 19], size=(4, size, 2)).astype(np.int32)
    taper, found = random.random((4, 5), np.float32), np.zeros((2, 20, 23), np.float32)
    kernel.add_group_noise(*found, noisy, pilot, groups, taper, 0.7)
    expected = np.zeros(found.shape)
    for group in groups:
        boxes = [np.s_[top : top + 4, left : left + 5] for top, left in group]
        rows, pilots = (np.array([a[box].ravel() for box in boxes], float) for a in (noisy, pilot))
        rows, pilots = rows - rows.mean(), pilots - pilots.mean()
        mix = np.linalg.solve(pilots @ pilots.T + 0.7 * 20 * np.eye(size), pilots @ pilots.T)
        for box, row, weights in zip(boxes, rows - mix @ rows, mix, strict=True):
            weight = taper / (1 / size + weights @ weights)
            expected[:, *box] += weight * row.reshape(4, 5), weight
    assert_allclose(found, expected, rtol=2e-3, atol=5e-3)
