import signal
import subprocess
import sys

import numpy as np
import pytest
from oracles import smooth_images

import trainlets as tl
from trainlets.learning import loop
from trainlets.learning.adaptive_step import AdaptiveStep
from trainlets.learning.steps import PublishedStep

IMAGES = smooth_images(100, (12, 12)).astype(np.float32)
SETTINGS = {
    "n_components": 60,
    "atom_nonzeros": 10,
    "n_nonzero_coefs": 2,
    "batch_size": 20,
    "n_sweeps": 4,
    "min_uses": 2,
    "clearings_per_sweep": 2,
    "random_state": 0,
}

KILLED_RUN = """
import os, signal, sys
import numpy as np
import trainlets as tl
from trainlets.learning import loop

def die_at_step_8(training, *rest, take_step=loop.take_step):
    if training.steps_done == 8:
        os.kill(os.getpid(), signal.SIGKILL)
    return take_step(training, *rest)

loop.take_step = die_at_step_8
tl.OSDL(**{settings}, checkpoint=sys.argv[1], checkpoint_interval=0).fit(np.load(sys.argv[2]))
"""


@pytest.mark.parametrize("update", ["published", "adaptive"])
def test_a_killed_run_resumes_to_the_same_dictionary(update, tmp_path, monkeypatch):
    settings, path = (
        SETTINGS | {"update": update, "clearing": "worst"},
        tmp_path / "runs" / "run.npz",
    )
    unbroken = tl.OSDL(**settings).fit(IMAGES)
    assert unbroken.history_["replaced"][8:].any() and unbroken.use_gram_
    np.save(tmp_path / "images.npy", IMAGES)
    program = KILLED_RUN.format(settings=settings)
    killed = subprocess.run([sys.executable, "-c", program, path, tmp_path / "images.npy"])
    assert killed.returncode == -signal.SIGKILL

    steps, take_step = [], loop.take_step
    monkeypatch.setattr(loop, "take_step", lambda *args: steps.append(1) or take_step(*args))
    # With less memory at hand, the run must still use the Gram matrix that it began with.
    monkeypatch.setattr("trainlets.learning.settings.gram_pays", lambda *_: False)
    resumed = tl.OSDL(**settings, checkpoint=path, n_jobs=1).fit(IMAGES)
    assert len(steps) == 20 - 8 and resumed.use_gram_
    assert np.array_equal(resumed.dictionary_.to_dense(), unbroken.dictionary_.to_dense())
    assert np.array_equal(resumed.history_["train_rmse"], unbroken.history_["train_rmse"])


def fit(path, **settings):
    options = {"checkpoint": path, "checkpoint_interval": 0}
    return tl.OSDL(**SETTINGS | {"n_sweeps": 1} | options | settings).fit(IMAGES)


def is_resumed(model, first):
    """A run that started afresh would have another clock."""
    return np.array_equal(model.history_["seconds"], first.history_["seconds"])


def test_a_checkpoint_from_other_settings_or_data_is_never_resumed(tmp_path):
    path = tmp_path / "run.npz"
    model = fit(path)
    saved = path.read_bytes()
    changed = IMAGES.copy()
    changed[57, 3, 3] += 1
    for other in (changed, np.ma.masked_array(IMAGES, changed != IMAGES)):
        with pytest.raises(ValueError, match="other data;"):
            model.fit(other)
    for name, value in [
        ("batch_size", 25),
        ("batch_size", 128),
        ("atom_nonzeros", None),
        ("wavelet", "haar"),
        ("random_state", None),
        ("random_state", np.random.RandomState(1)),
    ]:
        with pytest.raises(ValueError, match=rf"other settings \({name}"):
            fit(path, **{name: value})
    assert path.read_bytes() == saved


def test_settings_count_as_used_and_not_as_spelt(tmp_path):
    path = tmp_path / "run.npz"
    first = fit(path)
    spelt = {"clearing": "keep", "min_atom_nonzeros": 8, "image_shape": [12, 12], "n_sweeps": 1.0}
    again = fit(path, **spelt, data_range=first.data_range_, random_state=np.random.RandomState(0))
    assert is_resumed(again, first)


def test_a_run_without_a_seed_resumes(tmp_path):
    first, again = (fit(tmp_path / "run.npz", random_state=None) for _ in range(2))
    assert is_resumed(again, first) and again.seed_ == first.seed_


def test_a_run_keeps_the_defaults_that_it_began_with(tmp_path, monkeypatch):
    path, unbroken = tmp_path / "run.npz", fit(None)

    def stop_at_step_2(training, *rest, take_step=loop.take_step):
        return 1 / 0 if training.steps_done == 2 else take_step(training, *rest)

    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(loop, "take_step", stop_at_step_2)
        fit(path)
    monkeypatch.setitem(tl.OSDL.__init__.__kwdefaults__, "pursuit", "sp")
    monkeypatch.setattr(AdaptiveStep.__init__, "__defaults__", (0.1, 0.0))
    for _ in range(2):
        with pytest.warns(UserWarning, match="defaults that it had"):
            resumed = fit(path)
        assert np.array_equal(resumed.dictionary_.to_dense(), unbroken.dictionary_.to_dense())


CELL = """
from functools import partial
from trainlets.learning.steps import PublishedStep
from trainlets.learning.thresholding import AtomwiseThresholding

SHARE = 0.5

def damp(weights, by=2):
    return weights / by * SHARE

class Step(PublishedStep):
    floor = 0

    def move(self, training, batch):
        move = super().move(training, batch)
        if self.floor < 5:
            move = move._replace(weights=damp(move.weights))
        return move

def scaled(factor, training, move):
    return AtomwiseThresholding()(training, move._replace(decay=move.decay * factor))

def clearing(count):
    return lambda training, signals: count

parts = dict(update=Step(0.9), thresholding=partial(scaled, 0.25), clearing=clearing(0))
"""


@pytest.mark.parametrize(
    ("old", "new", "culprit"),
    [
        (
            "        move = super",
            '        """Text."""\n\n        # Note.\n        move = super',
            None,
        ),
        ("damp(move.weights))", "damp(\n    move.weights,\n))", None),
        ("SHARE = 0.5", "SHARE = 0.6", "update"),
        ("by=2", "by=3", "update"),
        ("weights / by", "weights * by", "update"),
        ("floor = 0", "floor = 7", "update"),
        ("Step(0.9)", "Step(0.8)", "update"),
        ("0.25", "0.75", "thresholding"),
        ("decay * factor", "decay / factor", "thresholding"),
        ("clearing(0)", "clearing(1)", "clearing"),
    ],
)
def test_a_part_from_a_notebook_counts_by_its_code_and_values(old, new, culprit, tmp_path):
    def run_cell(source):
        exec(source, namespace := {"__name__": "__main__"})
        return fit(tmp_path / "run.npz", **namespace["parts"])

    assert old in CELL
    first = run_cell(CELL)
    if culprit is None:
        assert is_resumed(run_cell(CELL.replace(old, new)), first)
    else:
        with pytest.raises(ValueError, match=rf"other settings \({culprit}\)"):
            run_cell(CELL.replace(old, new))


@pytest.mark.parametrize(
    ("name", "spoil"),
    [
        ("indices", lambda indices: indices + 10**6),
        ("indptr", lambda indptr: indptr[::-1]),
        ("values", lambda values: values * np.nan),
        ("memory", lambda memory: memory[:, :-1]),
        ("notes.usage", lambda usage: usage.astype(str)),
        ("history.seconds", lambda seconds: seconds[:-1]),
        ("header", lambda text: str(text).replace('"settings"', '"sittings"')),
    ],
)
def test_a_damaged_checkpoint_is_refused(name, spoil, tmp_path):
    fit(path := tmp_path / "run.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {name: spoil(arrays[name])})
    with pytest.raises(ValueError, match=r"run\.npz is damaged"):
        fit(path)


def test_a_note_of_another_shape_does_not_crash_the_default_update():
    model = tl.OSDL(**SETTINGS | {"n_sweeps": 1}).fit(IMAGES)
    (name,) = model.notes_.keys() - {"usage"}
    model.notes_[name] = model.notes_[name][0].reshape(())
    assert model.partial_fit(IMAGES).notes_[name].ndim == 1


def test_a_checkpoint_cannot_choose_code_to_import(tmp_path):
    fit(path := tmp_path / "run.npz")
    arrays = dict(np.load(path))
    np.savez(path, **arrays | {"header": str(arrays["header"]).replace("ormp", "this:s")})
    with pytest.raises(ValueError, match=r"other settings \(pursuit\)"):
        fit(path)


def test_a_value_that_a_part_imports_as_it_runs_counts(tmp_path, monkeypatch):
    (tmp_path / "late_rate.py").write_text("RATE = 0.5")
    monkeypatch.syspath_prepend(tmp_path)

    class Late(AdaptiveStep):
        def move(self, training, batch):
            from late_rate import RATE

            move = super().move(training, batch)
            return move._replace(weights=RATE * move.weights)

    first = fit(path := tmp_path / "run.npz", update=Late())
    assert is_resumed(fit(path, update=Late()), first)
    monkeypatch.setattr("late_rate.RATE", 0.01)
    with pytest.raises(ValueError, match=r"settings \(update\)"):
        fit(path, update=Late())


@pytest.mark.parametrize("name", ["usage", "norms"])
def test_a_part_may_give_its_notes_any_name(name, tmp_path):
    class Counting(PublishedStep):
        def move(self, training, batch):
            training.notes[name] = training.notes.get(name, 0) + (batch.codes != 0).sum(0)
            return super().move(training, batch)

    first = fit(path := tmp_path / "run.npz", update=Counting())
    assert is_resumed(fit(path, update=Counting()), first)
    tl.save(first, tmp_path / "model.npz")
    assert np.array_equal(tl.load(tmp_path / "model.npz").notes_[name], first.notes_[name])
