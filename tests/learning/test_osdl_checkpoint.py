import signal
import subprocess
import sys

import numpy as np
import pytest
from oracles import smooth_images

import trainlets as tl
from trainlets.learning import checkpoint, loop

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
    monkeypatch.setattr("trainlets.learning.osdl.gram_pays", lambda *_: False)
    resumed = tl.OSDL(**settings, checkpoint=path, n_jobs=1).fit(IMAGES)
    assert len(steps) == 20 - 8 and resumed.use_gram_
    assert np.array_equal(resumed.dictionary_.to_dense(), unbroken.dictionary_.to_dense())
    assert np.array_equal(resumed.history_["train_rmse"], unbroken.history_["train_rmse"])


def test_a_checkpoint_from_other_settings_data_or_code_is_never_resumed(tmp_path, monkeypatch):
    path = tmp_path / "run.npz"
    model = tl.OSDL(**SETTINGS, checkpoint=path, checkpoint_interval=0).fit(IMAGES)
    saved = path.read_bytes()
    changed = IMAGES.copy()
    changed[57, 3, 3] += 1
    with pytest.raises(ValueError, match="other data;"):
        model.fit(changed)
    with pytest.raises(ValueError, match=r"other settings \(batch_size\)"):
        tl.OSDL(**SETTINGS | {"batch_size": 25}, checkpoint=path).fit(IMAGES)
    monkeypatch.setattr(checkpoint, "code_fingerprint", lambda module: "edited")
    with pytest.raises(ValueError, match="other code;"):
        model.fit(IMAGES)
    assert path.read_bytes() == saved
