import tracemalloc
from itertools import product

import numpy as np
import pytest
import pywt.data
from numpy.testing import assert_allclose, assert_array_equal
from oracles import random_dictionary, smooth_images
from scipy.linalg import solve_triangular
from skimage.restoration import inpaint_biharmonic

import trainlets as tl
from trainlets.images import tiles
from trainlets.images.quality import psnr
from trainlets.images.windows import window_taper
from trainlets.kernels.cpu import masked_windows as kernel
from trainlets.restoration import hole_atoms, inpainting, progress, rings, smooth
from trainlets.restoration.masked_coder import MaskedCoder, field_covariance

ROWS, COLUMNS = np.indices((64, 64))
RAILINGS = pywt.data.ascent()[270:366, 150:246].astype(float)


def scattered(shape, share):
    return np.random.default_rng(0).random(shape) < share


def outside(shape, *box):
    observed = np.ones(shape, bool)
    observed[box] = False
    return observed


def random_atoms(count=512, side=12):
    return np.random.default_rng(0).standard_normal((count, side, side))


def use_random_atoms(monkeypatch):
    monkeypatch.setattr(inpainting, "photo_atoms", lambda *_: random_atoms())


def predict_window(values, known, wanted, coder):
    """One flat window (channels, pixels), from the formulas. Also returns its weight."""
    atoms, covariance = coder.model.atoms.astype(float), field_covariance(coder.shape)
    relevance = coder.model.relevance[wanted].sum(axis=0) * known
    used = np.argsort(-relevance)[: min(known.sum(), kernel.MOST_PIXELS)]
    factor = np.linalg.cholesky(covariance[np.ix_(used, used)])
    means = values[:, used].mean(axis=1, keepdims=True)
    seen = solve_triangular(factor, atoms[:, used].T, lower=True)
    energies, fills = np.sum(seen**2, axis=0) + kernel.RIDGE, means + np.zeros(values.shape)
    for _ in range(kernel.MOST_STEPS):
        residuals = solve_triangular(factor, (values - fills)[:, used].T, lower=True).T
        correlations = residuals @ seen
        scores = coder.model.priors * np.sum(correlations**2, axis=0) / energies
        if scores[best := scores.argmax()] <= kernel.LEAST_SCORE * np.sum(residuals**2) / len(used):
            break
        fills += np.outer(kernel.DAMPING * correlations[:, best] / energies[best], atoms[best])
    fills += (values - fills)[:, used] @ np.linalg.solve(factor @ factor.T, covariance[used])
    return fills, len(used) ** 4.0


@pytest.mark.parametrize(
    ("shape", "channels", "share"), [((12, 12), 1, 0.8), ((7, 10), 3, 0.3), ((1, 5), 2, 0.5)]
)
def test_the_kernel_follows_the_formulas(shape, channels, share):
    planes = smooth_images(channels, (14, 15)).astype(np.float32)
    known = scattered((14, 15), share)
    wanted = ~known & (np.arange(15) > 2)
    coder = MaskedCoder(smooth_images(70, shape), 2, 1)
    reached, found = coder.predict(np.where(known, planes, np.nan), known, wanted)

    margins = [(side - 1, side - 1) for side in shape]
    planes = np.pad(planes, [(0, 0), *margins])
    known, wanted = np.pad(known, margins), np.pad(wanted, margins)
    totals, weights = np.zeros(planes.shape), np.zeros(known.shape)
    middle = tuple(slice(side // 6, side - side // 6) for side in shape)
    spans = (
        [slice(start, start + side) for start in range(0, size - side + 1, max(1, side // 2))]
        for size, side in zip(known.shape, shape, strict=True)
    )
    for box in product(*spans):
        if known[box].any() and wanted[box][middle].any():
            values = planes[:, *box].reshape(channels, -1)
            fills, trust = predict_window(values, known[box].ravel(), wanted[box].ravel(), coder)
            shares = trust * window_taper(shape) * wanted[box]
            totals[:, *box] += shares * fills.reshape(channels, *shape)
            weights[box] += shares
    assert_array_equal(np.pad(reached, margins), weights > 0)
    expected = totals[:, weights > 0] / weights[weights > 0]
    assert_allclose(found, expected, atol=1e-3 * planes.std())


@pytest.mark.parametrize(
    "observed", [scattered((96, 96), 0.2), np.indices((96, 96)).sum(axis=0) % 24 > 5]
)
def test_a_photos_own_atoms_beat_biharmonic_fill_and_random_ones_do_not(observed, monkeypatch):
    holed = np.where(observed, RAILINGS, np.nan)
    goal = psnr(RAILINGS, inpaint_biharmonic(RAILINGS * observed, ~observed), 255)
    filled = tl.inpaint(holed, observed)
    assert_array_equal(filled[observed], RAILINGS[observed])
    assert psnr(RAILINGS, filled, 255) > goal
    use_random_atoms(monkeypatch)
    assert psnr(RAILINGS, tl.inpaint(holed, observed), 255) < goal - 1


def test_a_models_atoms_beat_biharmonic_fill_and_random_ones_do_not(patch_model, photo):
    observed = scattered(photo.shape, 0.5)
    goal = psnr(photo, inpaint_biharmonic(photo * 1.0 * observed, ~observed), 255)
    learned, random = (tl.inpaint(photo, observed, m) for m in (patch_model, random_atoms(128, 8)))
    assert psnr(photo, learned, 255) > goal > psnr(photo, random, 255)


@pytest.mark.parametrize(
    "pattern",
    [
        np.sin(0.45 * ROWS + 0.78 * COLUMNS),
        COLUMNS % 5 < 2,
        (0.8 * ROWS - 0.6 * COLUMNS).clip(6, 7),
    ],
    ids=["waves", "bars", "edge"],
)
def test_stripes_and_edges_go_on_through_a_hole(pattern, monkeypatch):
    observed = outside((64, 64), slice(24, 40), slice(24, 40))
    colour = pattern[..., None] * np.array([1.0, -1, 0])

    def relative_error():
        filled = tl.inpaint(colour * observed[..., None], observed, channel_axis=-1)
        return (filled - colour)[~observed].std() / colour[~observed].std(axis=0).mean()

    assert relative_error() < 0.15
    use_random_atoms(monkeypatch)
    assert relative_error() > 0.3


def test_colour_atoms_lend_their_patterns():
    waves = np.stack([wave(0.9 * np.pi * COLUMNS) for wave in (np.sin, np.cos)])
    image, observed = waves[0, :30, :30, None] * [1, 2, 3], scattered((30, 30), 0.6)
    errors = [
        np.std(tl.inpaint(image, observed, tl.DenseDictionary(atoms, 1), channel_axis=-1) - image)
        for atoms in (
            np.stack([each, -each, 0 * each], axis=1)
            for each in (waves[:, :14, :14], random_atoms(2, 14))
        )
    ]
    assert errors[0] < 0.4 * errors[1]


@pytest.mark.parametrize(
    "model",
    [
        random_dictionary((24, 20), 30, 8),
        random_atoms(1100, 3),
        np.ones((2, 4, 4)),
        smooth_images(5, (1, 30)),
    ],
    ids=["large and sparse", "many", "constant", "one row"],
)
def test_any_atoms_fill_a_ramp(model):
    ramp = (ROWS + 2.0 * COLUMNS)[:30, :34]
    observed = scattered(ramp.shape, 0.7) & outside(ramp.shape, slice(9, 17), slice(9, 17))
    assert np.std(tl.inpaint(ramp * observed, observed, model, overlap=1) - ramp) < 1


def test_a_huge_hole_is_filled_smoothly():
    ramp = np.add.outer(np.arange(101.0), np.arange(131.0))
    observed = outside(ramp.shape, slice(8, -8), slice(8, -8))
    filled = tl.inpaint(ramp * observed, observed, overlap=2)
    assert np.abs(filled - ramp).max() < 0.15 * np.ptp(ramp)
    assert np.abs(np.diff(filled)).max() < 5


@pytest.mark.parametrize("model", [None, random_atoms(20, 6), smooth_images(30, (30, 30))])
def test_a_fill_stays_within_each_channels_observed_range(model):
    steep = np.minimum(COLUMNS, 20)[:30, :30] ** 3.0
    images = np.stack([[steep, -steep / 9], [steep / 5, steep + 7]])
    observed = outside((30, 30), slice(None), slice(19, None))
    filled = tl.inpaint(images, observed, model, channel_axis=1)
    assert_array_equal(filled.max(axis=(2, 3)), images[..., observed].max(axis=2))
    assert_array_equal(filled.min(axis=(2, 3)), images[..., observed].min(axis=2))


@pytest.mark.parametrize("shape", [(1, 2), (2, 1), (3, 5), (12, 12), (1, 90), (40, 45)])
def test_a_flat_image_of_any_size_is_filled_from_one_pixel(shape):
    image = np.ma.masked_all(shape, np.uint8)
    image[0, 0] = 7
    assert_array_equal(tl.inpaint(image), np.full(shape, 7, np.float32), strict=True)


def test_threads_units_and_neighbours_in_a_stack_change_nothing():
    images, observed = RAILINGS.reshape(2, 48, 96)[:, :, :40], scattered((2, 48, 40), 0.4)
    expected = tl.inpaint(images, observed, n_jobs=1)
    assert_array_equal(tl.inpaint(images[1], observed[1], n_jobs=3), expected[1])
    for unit, offset in (2.0**-200, 0), (1, 2.0**26):
        found = (tl.inpaint(images[0] * unit + offset, observed[0]) - offset) / unit
        assert np.std(found - expected[0]) < 0.02 * np.std(expected[0] - images[0])


def test_depths_are_right_across_tiles(monkeypatch):
    monkeypatch.setattr(tiles, "SIDE", 1)
    observed = scattered((130, 150), 0.001)
    offsets = np.indices(observed.shape)[..., None] - np.argwhere(observed).T[:, None, None]
    expected = np.abs(offsets).max(axis=0).min(axis=-1).clip(max=rings.LAST_DEPTH + 1)
    assert_array_equal(rings.measure_depths(observed), expected)


def test_tiles_leave_no_seams(monkeypatch):
    observed = scattered((96, 96), 0.5) & outside((96, 96), slice(42, 54), slice(42, 54))
    whole = psnr(RAILINGS, tl.inpaint(RAILINGS, observed), 255)
    monkeypatch.setattr(tiles, "SIDE", 1)
    assert psnr(RAILINGS, tl.inpaint(RAILINGS, observed), 255) == pytest.approx(whole, abs=0.3)


def test_a_large_photo_takes_little_more_memory_than_the_result(monkeypatch):
    monkeypatch.setattr(hole_atoms, "MOST_EXAMPLES", 500)
    tl.inpaint(RAILINGS[:30, :30], scattered((30, 30), 0.9))
    image = np.tile(RAILINGS.astype(np.float32), (30, 30))
    observed = outside(image.shape, slice(700, 740), slice(700, 740))
    tracemalloc.start()
    try:
        tl.inpaint(image, observed)
        assert tracemalloc.get_traced_memory()[1] < 3 * image.nbytes
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize("model", [None, random_atoms(9, 6), random_atoms(9, 40)])
def test_one_bar_runs_to_its_end(model, monkeypatch):
    bars = []

    class Bar(progress.tqdm):
        def __enter__(self):
            bars.append(self)
            return self

    monkeypatch.setattr(progress, "tqdm", Bar)
    observed = outside((40, 40), slice(20, None), slice(20, None))
    tl.inpaint(smooth_images(2, (40, 40)), observed, model, overlap=2, verbose=True)
    assert [bar.n for bar in bars] == [pytest.approx(1)]


def test_a_hole_in_a_whole_image_is_filled_from_the_atoms():
    random = np.random.default_rng(0)
    atoms = random.standard_normal((10, 16, 16))
    images = np.tensordot(random.standard_normal((4, 10)), atoms, 1) + 50
    observed = np.ones((16, 16), bool)
    observed[4:10, 5:12] = False
    right, other = (
        (tl.inpaint(images * observed, observed, each) - images)[:, ~observed].std()
        for each in (atoms, random.standard_normal(atoms.shape))
    )
    assert right < 0.5 * images.std() < other


def test_multigrid_gives_the_direct_solution(monkeypatch):
    missing, planes = np.zeros((40, 50), bool), smooth_images(2, (40, 50))
    missing[:25, 10:45] = True
    direct = smooth.Spline(missing).relax(planes)
    monkeypatch.setattr(smooth, "DIRECT_SIZE", 50)
    assert_allclose(smooth.Spline(missing).relax(planes), direct, atol=0.05)


@pytest.mark.parametrize(
    ("shape", "mask", "options", "cause"),
    [
        ((9, 9), np.zeros((9, 9)), {}, "no pixel"),
        ((9, 9), np.ones((9, 8)), {}, "mask's shape"),
        ((9, 9), None, {}, "mask is needed"),
        ((9, 9, 3), np.eye(9), {}, "channel_axis"),
        ((9, 9), np.eye(9), {"overlap": 0}, "overlap"),
        ((9, 9), np.eye(9), {"device": "tpu"}, "device"),
        ((9, 9), np.eye(9), {"model": random_atoms(2)}, "smaller than the 12×12"),
    ],
)
def test_bad_input_names_its_cause(shape, mask, options, cause):
    with pytest.raises(ValueError, match=cause):
        tl.inpaint(np.ones(shape), mask, **options)


@pytest.mark.parametrize("unit", [1e-200, 1e200])
def test_a_whole_image_is_filled_alike_in_extreme_units(unit):
    image, atoms = RAILINGS[:12, :12], random_atoms(20)
    observed = outside(image.shape, slice(3, 7), slice(4, 8))
    found = tl.inpaint(image * unit, observed, atoms) / unit
    assert_allclose(found, tl.inpaint(image, observed, atoms), rtol=1e-6)


def test_a_model_in_the_masks_place_is_named(patch_model):
    with pytest.raises(ValueError, match="model="):
        tl.inpaint(np.ma.masked_less(RAILINGS, 50), patch_model)
