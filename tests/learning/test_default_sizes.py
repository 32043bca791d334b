"""Default sizes beat the DCT and PCA: a small version of `python -m benchmarks.defaults`."""

from math import inf

import numpy as np
import pytest

import trainlets as tl
from benchmarks import defaults
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.learning.default_sizes import (
    default_atom_nonzeros,
    default_atoms,
    default_code_nonzeros,
)

CASES = {
    "a few patches": lambda: defaults.photo_patches(16, 100, 1),
    "a few digits": lambda: defaults.digits(50),
    "ECG": lambda: defaults.ecg_windows(64),
    "tones": lambda: defaults.sums_of_tones(128, 1500, 1),
}


def sizes(shape, n_examples):
    basis = WaveletBasis(shape)
    n_atoms = round(default_atoms(basis, n_examples))
    nonzeros = default_atom_nonzeros(basis, n_examples, n_atoms)
    return n_atoms, round(nonzeros), round(default_code_nonzeros(basis, n_atoms))


@pytest.mark.parametrize("case", CASES)
def test_the_defaults_beat_every_baseline(case):
    _, errors = defaults.compare(*CASES[case](), seed=1)
    assert min(errors, key=errors.get) == "OSDL", errors


def test_the_baseline_keeps_each_examples_own_largest_terms():
    cosines = np.cos(np.pi * np.outer([3, 7], np.arange(16) + 0.5) / 16)
    signals = 5 + np.array([[2, 1], [1, 2]]) @ cosines
    assert defaults.dct_rmse(signals, 1) == pytest.approx(0.5**0.5)


@pytest.mark.parametrize("n_examples", [50, 5150, inf])
def test_faces_get_about_the_sizes_of_experiment_1(n_examples):
    assert sizes((128, 128), n_examples) == (1500, 96, 167)


def test_a_few_huge_images_get_atoms_that_fit_in_memory():
    assert sizes((4096, 4096), 10)[0] == 16


def test_a_checkpoint_keeps_the_count_that_its_fewer_atoms_allowed(tmp_path, monkeypatch):
    images = np.random.default_rng(0).random((30, 8, 8))
    model = tl.OSDL(n_nonzero_coefs=20, checkpoint=tmp_path / "run.npz", checkpoint_interval=0)
    with monkeypatch.context() as patch:
        patch.setattr("trainlets.learning.settings.default_atoms", lambda *_: 10)
        model.fit(images)
    with pytest.warns(UserWarning, match="defaults that it had"):
        assert model.fit(images).n_nonzero_coefs_ == 10
