import pickle

import numpy as np
import pytest
import scipy.sparse
from interruptions import interrupted_after
from numpy.testing import assert_allclose, assert_array_equal
from oracles import keep_largest, smooth_images

import trainlets as tl
from trainlets.kernels.device import get_device
from trainlets.kernels.layouts import CoarseMemory, Move, Rows
from trainlets.learning.thresholding import AtomwiseThresholding

IMAGES = smooth_images(330, (16, 16)).astype(np.float32)


@pytest.fixture
def always_coarse(monkeypatch):
    monkeypatch.setattr("trainlets.learning.settings.COARSE_FROM", 0)


def learner(**settings):
    return tl.OSDL(40, 12, 5, batch_size=30, random_state=0, **settings)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("length", [7, 64, 203])
def test_what_an_atom_drops_is_kept_to_half_a_unit(length, dtype):
    random, device = np.random.default_rng(length), get_device("cpu")

    def draw(*shape):
        return random.standard_normal(shape).astype(dtype)

    atoms, units = keep_largest(draw(6, length), 3).astype(dtype), abs(draw(6)) / 100
    levels = random.integers(-127, 128, (6, length), np.int8)
    move = Move(abs(draw(6)), draw(9, 6), draw(9, length), np.ones(6, bool))
    whole = move.decay[:, None] * levels * units[:, None] * (atoms == 0)
    whole += atoms + move.weights.T @ move.rows
    kept = keep_largest(whole, 3)

    rows = Rows(*map(device.upload, Rows.from_scipy(scipy.sparse.csr_array(atoms), dtype)))
    memory = CoarseMemory(device.upload(levels), device.upload(units))
    found = device.update(rows, memory, Move(*map(device.upload, move[:4]), True), np.full(6, 3))
    assert_allclose(Rows(*map(device.download, found)).to_scipy(length).toarray(), kept, atol=1e-4)
    levels, units = map(device.download, memory)
    assert_allclose(units, abs(whole - kept).max(1) / 127, rtol=1e-4)
    assert abs((whole - kept) / units[:, None] - levels).max() < 0.501


def test_it_learns_as_well_as_an_exact_memory(monkeypatch):
    def error():
        models = (learner().set_params(random_state=seed) for seed in range(4))
        return np.mean(
            [m.fit(IMAGES[30:], test=IMAGES[:30]).history_["test_rmse"][-1] for m in models]
        )

    exact = error()
    monkeypatch.setattr("trainlets.learning.settings.COARSE_FROM", 0)
    coarse = error()
    assert coarse != exact and coarse == pytest.approx(exact, rel=0.01)


@pytest.mark.usefixtures("always_coarse")
def test_a_resumed_run_ends_as_an_unbroken_one(tmp_path, device):
    settings = {"checkpoint": tmp_path / "run.npz", "checkpoint_interval": 0, "n_sweeps": 1}
    with interrupted_after(4):
        learner(**settings).fit(IMAGES)
    assert np.load(settings["checkpoint"])["memory"].dtype == np.int8
    models = learner(**settings, device=device), learner(n_sweeps=1)
    resumed, unbroken = (model.fit(IMAGES).history_["train_rmse"] for model in models)
    # Another device goes on with an exact memory.
    assert_allclose(resumed, unbroken, rtol=0 if device == "cpu" else 0.03)


@pytest.mark.usefixtures("always_coarse")
def test_a_part_of_your_own_always_meets_a_dense_array():
    class Reader(AtomwiseThresholding):
        def __call__(self, training, move):
            seen.append(training.memory.copy())
            return super().__call__(training, move)

    seen, model = [], pickle.loads(pickle.dumps(learner().partial_fit(IMAGES[:30])))
    levels, units = model._memory
    model.set_params(thresholding=Reader()).partial_fit(IMAGES[30:60])
    assert levels.any()
    assert_array_equal(seen[0], levels * units[:, None])
