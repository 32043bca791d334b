"""Files that release 0.1.0 wrote still open whole. See released/make_models.py."""

import json
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import trainlets as tl
from trainlets.learning.adaptive_step import AdaptiveStep
from trainlets.learning.steps import PublishedStep
from trainlets.learning.thresholding import AtomwiseThresholding

RELEASED = Path(__file__).parent / "released"
EXPECTED = dict(np.load(RELEASED / "expected.npz"))
IMAGES = EXPECTED["images"]
ROWS = IMAGES.reshape(len(IMAGES), -1)
PUBLISHED = {"update": "published", "pursuit": "sp", "thresholding": "global", "min_uses": 3}


@pytest.mark.parametrize("name", ["osdl", "ksvd", "size_reducing", "dictionary"])
def test_a_model_loses_nothing(name, tmp_path):
    tl.save(tl.load(RELEASED / f"{name}.npz"), tmp_path / "again.npz")
    then, now = (dict(np.load(p)) for p in (RELEASED / f"{name}.npz", tmp_path / "again.npz"))
    header = json.loads(str(then.pop("header"))) | {"version": 2}
    if name in ("ksvd", "size_reducing"):
        header["fitted"]["dict"]["atom_shape_"] = {"tuple": [ROWS.shape[1]]}
    if name != "dictionary":
        header["fitted"]["dict"]["channel_axis_"] = None
        # Settings that are newer than the file are at their defaults.
        defaults, given = getattr(tl, header["class"])().get_params(), header["settings"]["dict"]
        kept = defaults.keys() - {"checkpoint", "device", "n_jobs", "test_n_jobs"}
        header["settings"]["dict"] = {setting: defaults[setting] for setting in kept} | given
    assert json.loads(str(now.pop("header"))) == header
    np.testing.assert_equal(now, then)


@pytest.mark.parametrize("name", ["osdl", "ksvd", "size_reducing"])
def test_a_model_codes_as_it_did(name):
    codes = tl.load(RELEASED / f"{name}.npz").transform(ROWS[:5])
    assert_allclose(codes.toarray(), EXPECTED[f"{name}.codes"], atol=1e-7)


def test_a_model_goes_on_learning_as_it_did():
    model = tl.load(RELEASED / "osdl.npz").partial_fit(ROWS)
    assert_allclose(model.dictionary_.to_dense(), EXPECTED["osdl.continued"], atol=1e-8)


@pytest.mark.parametrize(("load", "suffix"), [(tl.load, "npz"), (tl.load_matlab, "mat")])
def test_a_dictionary_has_its_atoms(load, suffix):
    atoms = load(RELEASED / f"dictionary.{suffix}").to_dense()
    assert_allclose(atoms, EXPECTED["dictionary"], atol=1e-12)


def resume(name, folder, **settings):
    path = shutil.copy(RELEASED / f"checkpoint_{name}.npz", folder)
    settings = {"batch_size": 12, "n_sweeps": 3, "random_state": 0} | settings
    model = tl.OSDL(**settings, checkpoint=path, checkpoint_interval=0)
    model.fit(IMAGES, test=IMAGES[:4])
    with np.load(RELEASED / f"checkpoint_{name}.npz") as half:
        assert_array_equal(model.history_["seconds"][:6], half["history.seconds"])
    assert_allclose(model.dictionary_.to_dense(), EXPECTED[f"checkpoint_{name}"], atol=1e-8)
    return model


@pytest.mark.parametrize(("name", "settings"), [("default", {}), ("published", PUBLISHED)])
def test_a_checkpoint_ends_as_it_would_have(name, settings, tmp_path):
    model = resume(name, tmp_path, **settings)
    # The file is of the present version now.
    seconds = model.history_["seconds"]
    assert_array_equal(model.fit(IMAGES, test=IMAGES[:4]).history_["seconds"], seconds)


def test_a_checkpoint_ends_as_it_would_have_after_defaults_change(tmp_path, monkeypatch):
    monkeypatch.setattr(tl.OSDL.__init__, "__defaults__", (9, 4, 3))
    for name, value in {"wavelet": "haar", "pursuit": "sp", "data_range": 1}.items():
        monkeypatch.setitem(tl.OSDL.__init__.__kwdefaults__, name, value)
    monkeypatch.setattr(AdaptiveStep.__init__, "__defaults__", (0.1, 0.0))
    with pytest.warns(UserWarning, match="defaults that it had"):
        resume("default", tmp_path)


@pytest.mark.parametrize(
    "change",
    [{"random_state": 1}, {"n_components": 15}, {"min_uses": 1}, {"update": PublishedStep(0.5)}],
)
def test_a_checkpoint_still_knows_another_run(change, tmp_path):
    with pytest.raises(ValueError, match=f"other settings .*{next(iter(change))}"):
        resume("published", tmp_path, **PUBLISHED | change)


def test_a_part_that_was_recorded_by_name_alone_resumes_with_a_warning(tmp_path):
    threshold = partial(AtomwiseThresholding())
    with pytest.warns(UserWarning, match="by name alone"):
        resume("partial", tmp_path, update="published", thresholding=threshold)


def test_a_checkpoint_knows_its_part_as_an_object_too(tmp_path):
    resume("published", tmp_path, **PUBLISHED | {"update": PublishedStep(0.92)})
