"""A `numpy.ma` mask means what `mask` does, with the opposite sign."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import greedy, smooth_images

import trainlets as tl
from trainlets.images.quality import psnr, ssim
from trainlets.restoration.noise import estimate_noise

rng = np.random.default_rng(0)
IMAGES = smooth_images(60, (6, 6))
ROWS, ATOMS = IMAGES.reshape(60, -1), rng.standard_normal((50, 36))
SEEN, ALSO_SEEN = rng.random((2, *ROWS.shape)) < 0.85
PHOTO = smooth_images(1, (64, 64))[0]
LEARNERS = {
    "OSDL": lambda: tl.OSDL(10, 6, 3, n_sweeps=2, random_state=0),
    "KSVD": lambda: tl.KSVD(10, 3, max_iter=2, random_state=0),
    "SizeReducingKSVD": lambda: tl.SizeReducingKSVD(10, 3, max_iter=2, random_state=0),
}


def hide(values, seen, fill=1e36):
    return np.ma.masked_array(np.where(seen, values, fill), ~seen)


class MasksOnReading:
    """As a netCDF variable does."""

    shape, dtype = ROWS.shape, ROWS.dtype

    def __getitem__(self, index):
        return hide(ROWS, SEEN)[index]

    def __array__(self, dtype=None, copy=None):
        return hide(ROWS, SEEN).data


@pytest.mark.parametrize("signals", [hide(ROWS, SEEN), list(hide(ROWS, SEEN)), MasksOnReading()])
@pytest.mark.parametrize("mask", [None, ALSO_SEEN, ALSO_SEEN[0]], ids=["none", "each", "shared"])
def test_coding_sees_what_both_masks_observe(signals, mask, device):
    codes = tl.sparse_encode(signals, ATOMS, 3, mask=mask, device=device).toarray()
    seen = SEEN if mask is None else SEEN & mask
    expected = [greedy(y[s], ATOMS[:, s], 3, True) for y, s in zip(ROWS, seen, strict=True)]
    assert_allclose(codes, expected, atol=1e-8)


@pytest.mark.parametrize("n_signals", [1, 2])
def test_a_fully_hidden_signal_gets_an_empty_code_in_any_batch(n_signals, device):
    seen = np.array([[False] * 36, [True] * 36])[:n_signals]
    for signals, mask in [(ROWS[:n_signals], seen), (hide(ROWS[:n_signals], seen), None)]:
        codes = tl.sparse_encode(signals, ATOMS, 3, mask=mask, device=device)
        assert np.diff(codes.indptr).tolist() == [0, 3][:n_signals]


@pytest.mark.parametrize("make", LEARNERS.values(), ids=LEARNERS)
def test_learners_see_what_both_masks_observe(make):
    model = make()
    expected = make().fit_transform(ROWS, mask=SEEN & ALSO_SEEN).toarray()
    assert_array_equal(model.fit_transform(hide(ROWS, SEEN), mask=ALSO_SEEN).toarray(), expected)
    assert_array_equal(model.fit_transform(MasksOnReading(), mask=ALSO_SEEN).toarray(), expected)
    assert model.transform(hide(ROWS[:1], np.zeros((1, 36), bool))).nnz == 0


def test_streams_and_test_data_are_masked_too():
    model = LEARNERS["OSDL"]().fit(MasksOnReading(), test=hide(ROWS, ALSO_SEEN))
    errors = model.inverse_transform(model.transform(ROWS, mask=ALSO_SEEN)) - ROWS
    assert_allclose(model.history_["test_rmse"][-1], np.sqrt(np.mean(errors[ALSO_SEEN] ** 2)))
    expected = LEARNERS["OSDL"]().fit(ROWS, mask=SEEN).partial_fit(ROWS, mask=SEEN).dictionary_
    assert_array_equal(
        model.partial_fit(hide(ROWS, SEEN)).dictionary_.to_dense(), expected.to_dense()
    )


def test_patches_carry_their_masks():
    seen = np.random.default_rng(1).random(PHOTO.shape) < 0.99
    patches, plain, masks = (
        tl.RandomPatches([image], 6, 40, random_state=0)
        for image in (hide(PHOTO, seen), PHOTO, seen)
    )
    assert_array_equal(patches[:].mask, ~masks[:])
    models = LEARNERS["OSDL"]().fit(patches), LEARNERS["OSDL"]().fit(plain, mask=masks[:])
    assert_array_equal(*(model.dictionary_.to_dense() for model in models))
    assert patches.fingerprint != tl.RandomPatches([hide(PHOTO, seen).data], 6, 40, 0).fingerprint


@pytest.mark.parametrize("share", [0.98, 0.6])
def test_restoration_never_reads_what_is_hidden(share):
    random, model = np.random.default_rng(1), LEARNERS["OSDL"]().fit(IMAGES)
    seen, noisy = random.random(PHOTO.shape) < share, PHOTO + random.normal(0, 20, PHOTO.shape)
    assert_array_equal(tl.inpaint(hide(PHOTO, seen), None, model), tl.inpaint(PHOTO, seen, model))
    assert estimate_noise(hide(noisy, seen)) == pytest.approx(20, rel=0.2)
    for restored in (
        tl.denoise(hide(noisy, seen), model),
        tl.reconstruct(hide(PHOTO, seen), model),
    ):
        assert_array_equal(restored.mask, ~seen)
        assert (restored - PHOTO).std() < 10


def test_restoration_honours_a_source_that_masks_on_reading():
    model = LEARNERS["OSDL"]().fit(IMAGES)
    for restore in (tl.denoise, tl.reconstruct, lambda image, m: tl.inpaint(image, None, m)):
        assert_array_equal(restore(MasksOnReading(), model), restore(hide(ROWS, SEEN), model))
    with pytest.raises(ValueError, match="masked array"):
        model.dictionary_.correlate(MasksOnReading())


def test_inpainting_keeps_the_observed_channels_of_a_pixel():
    colour, model = np.dstack([PHOTO] * 3), LEARNERS["OSDL"]().fit(IMAGES)
    seen = np.random.default_rng(1).random(colour.shape) < 0.95
    filled = tl.inpaint(hide(colour, seen), np.ones((64, 64), bool), model, channel_axis=-1)
    assert_array_equal(filled[seen], colour[seen])
    assert np.std((filled - colour)[~seen]) < 5


def test_quality_is_measured_on_the_observed_pixels():
    seen = np.random.default_rng(1).random(PHOTO.shape) < 0.8
    assert psnr(hide(PHOTO, seen), np.where(seen, PHOTO + 25.5, 0), 255) == pytest.approx(20)
    assert ssim(hide(PHOTO, seen), PHOTO * seen, 255) == pytest.approx(1)


@pytest.mark.parametrize(
    "call",
    [
        lambda holed: tl.sparse_encode(ROWS, holed),
        lambda holed: tl.sparse_encode(ROWS, ROWS, weights=holed[:, 0]),
        lambda holed: tl.KSVD(dict_init=holed).fit(ROWS),
        lambda holed: tl.WaveletBasis((6, 6)).analyze(holed),
        lambda holed: tl.reconstruct(PHOTO, holed),
    ],
)
def test_a_mask_is_refused_where_it_has_no_meaning(call):
    with pytest.raises(ValueError, match="masked array"):
        call(hide(ROWS, SEEN))


@pytest.mark.parametrize("fill", [1e20, 1e36, -3.4e38])
@pytest.mark.parametrize("share", [0, 0.5])
def test_a_fill_value_without_a_mask_is_refused(fill, share):
    rows = np.tile(ROWS, (20, 1)).astype(np.float32)
    rows[np.random.default_rng(1).random(rows.shape) < share] = rows[1, 3] = fill
    calls = [make().fit for make in LEARNERS.values()]
    calls += [tl.OSDL(10, update="published").fit, lambda image: tl.denoise(image, ATOMS)]
    for call in calls:
        with pytest.raises(ValueError, match="fill value; mark missing values with a mask"):
            call(rows)
