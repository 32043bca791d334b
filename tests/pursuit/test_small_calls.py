"""The one kernel for small dense dictionaries, and the shortcut by which a coder reaches it."""

import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import trainlets as tl
from trainlets.pursuit import small
from trainlets.pursuit.shortcut import find_shortcut

RANDOM = np.random.default_rng(0)
ATOMS = RANDOM.standard_normal((70, 20)) * RANDOM.uniform(0.1, 9, (70, 1))
SIGNALS = RANDOM.standard_normal((300, 20)) * (RANDOM.random((300, 1)) < 0.8)
OPTIONS = [
    {},
    {"method": "omp"},
    {"max_error": RANDOM.uniform(0, 6, 300)},
    {"ridge": 3.0},
    {"weights": RANDOM.uniform(0, 50, 70), "min_score": RANDOM.uniform(0, 60, 300)},
]


@pytest.mark.parametrize("mask", [None, RANDOM.random((300, 20)) < 0.8], ids=["whole", "masked"])
@pytest.mark.parametrize("options", OPTIONS, ids=lambda options: ",".join(options))
def test_the_kernel_agrees_with_the_general_path(options, mask, monkeypatch):
    signals = SIGNALS if mask is None else np.where(mask, SIGNALS, np.nan)
    with monkeypatch.context() as patch:
        patch.setattr("trainlets.pursuit.blocks._pursue_block", None)
        codes = tl.sparse_encode(signals, ATOMS, 5, mask=mask, **options)
    codes.check_format()
    monkeypatch.setattr(small, "MOST_ELEMENTS", 0)
    expected = tl.sparse_encode(signals, ATOMS, 5, mask=mask, **options)
    assert_allclose(codes.toarray(), expected.toarray(), atol=1e-9)


@pytest.mark.parametrize("spread", [1, 0.02], ids=["distinct atoms", "alike atoms"])
def test_float32_drafts_meet_every_bound_with_the_atoms_of_float64(spread):
    random = np.random.default_rng(1)
    atoms = np.float32(ATOMS[0] + spread * ATOMS)
    signals = random.standard_normal((3000, 20), np.float32)
    bounds = np.linalg.norm(signals, axis=1) * 10 ** random.uniform(-3, 0.1, 3000)
    codes = tl.sparse_encode(signals, atoms, max_error=bounds)
    codes.check_format()
    assert (np.linalg.norm(signals - codes @ np.float64(atoms), axis=1) <= bounds).all()
    exact = tl.sparse_encode(np.float64(signals), atoms, max_error=bounds)
    assert codes.dtype == np.float32 and codes.nnz == pytest.approx(exact.nnz, rel=0.003)


@pytest.fixture
def coder():
    coder = tl.SparseCoder(ATOMS.copy(), 5)
    coder.transform(SIGNALS[:1])
    assert find_shortcut(coder, SIGNALS[:9])
    return coder


def test_a_signal_has_one_code_whatever_comes_with_it(coder):
    whole = coder.transform(SIGNALS).toarray()
    with ThreadPoolExecutor(4) as pool:
        parts = list(pool.map(coder.transform, np.split(SIGNALS, [1, 2, 9, 40, 41, 100])))
    for part in parts:
        part.check_format()
    assert_array_equal(np.concatenate([part.toarray() for part in parts]), whole)


@pytest.mark.parametrize(
    "change",
    [
        {"n_nonzero_coefs": 2},
        {"method": "sp"},
        {"max_error": 3.0},
        {"ridge": 9.0},
        {"min_score": 2.0},
        {"weights": np.arange(70)},
        {"dictionary": ATOMS[::-1]},
    ],
    ids=lambda change: ",".join(change),
)
def test_a_changed_setting_is_obeyed(coder, change):
    before = coder.transform(SIGNALS[:9]).toarray()
    after = coder.set_params(**change).transform(SIGNALS[:9]).toarray()
    fresh = tl.SparseCoder(ATOMS, 5).set_params(**change)
    assert_array_equal(after, fresh.transform(SIGNALS[:9]).toarray())
    assert not np.allclose(before, after)


def test_a_subclass_is_obeyed_every_time():
    class Doubling(tl.SparseCoder):
        def transform_path(self, X, counts, **options):
            return super().transform_path(2 * X, counts, **options)

    coder = Doubling(ATOMS, 5)
    assert_array_equal(*(coder.transform(SIGNALS[:9]).toarray() for _ in range(2)))


def test_fit_takes_up_edited_atoms(coder):
    before = coder.transform(SIGNALS[:9]).toarray()
    coder.dictionary *= 2
    assert_allclose(coder.fit().transform(SIGNALS[:9]).toarray(), before / 2)


def test_other_input_is_still_checked(coder):
    with pytest.raises(ValueError, match="NaN"):
        coder.transform(np.full((1, 20), np.nan))
    with pytest.raises(ValueError, match="20 values are expected"):
        coder.transform(np.ones((1, 21)))
    assert coder.transform(np.float32(SIGNALS[:9])).dtype == np.float32
    for scale in (1e-200, 1e200):
        codes = coder.transform(SIGNALS[:9] * scale).toarray() / scale
        assert_allclose(codes, coder.transform(SIGNALS[:9]).toarray(), atol=1e-9)


def test_a_result_shares_nothing_with_the_next(coder):
    first = coder.transform(SIGNALS[:9])
    expected = first.toarray()
    first.data[:], first.indices[:], first.indptr[:] = 0, 0, 0
    first.resize(2, 2)
    assert_array_equal(coder.transform(SIGNALS[:9]).toarray(), expected)
    assert_array_equal(pickle.loads(pickle.dumps(coder)).transform(SIGNALS[:9]).toarray(), expected)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_the_first_of_equal_atoms_is_taken(dtype):
    signals, atoms = SIGNALS.astype(dtype), np.tile(ATOMS[:7], (10, 1)).astype(dtype)
    assert tl.sparse_encode(signals, atoms, 1).indices.max() == 6
