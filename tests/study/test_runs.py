"""A small run, from its row of settings to the tables of its figures."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import orthogonal_mp_gram

from trainlets.learning.osdl import OSDL
from trainlets.study.report import evaluation, training
from trainlets.study.report.plan import Group, Run

SETTINGS = {
    "n_components": 12,
    "atom_nonzeros": 10,
    "n_nonzero_coefs": 3,
    "batch_size": 8,
    "n_sweeps": 2,
    "pursuit": "omp",
    "update": "published",
    "thresholding": "global",
    "min_atom_nonzeros": 4,
    "sp_max_iter": 100,
    "sp_cg_iter": 30,
}
RUN = Run(Group.TWO, "OMP", SETTINGS, train=32, test=10, mirror=False, seed=5, seeds=2)


class Images(np.ndarray):
    fingerprint = "images"


def images(seed, count):
    noise = np.random.default_rng(seed).normal(size=(count, 16, 16))
    return np.clip(128 + 6 * noise.cumsum(1).cumsum(2), 0, 255).astype(np.uint8)


def train(run, folder, **options):
    folders = {"models": folder / "models", "checkpoints": folder / "checkpoints"}
    faces = [images(0, run.train).view(Images), images(1, run.test).view(Images)]
    return training.train_run(run, *faces, **folders, **options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    history = train(RUN, folder)
    return history, list(evaluation.load_trained([RUN], [folder / "models"]))


def test_each_seed_is_the_run_that_the_library_gives(trained):
    history, dictionaries = trained
    alone = OSDL(**SETTINGS, random_state=6).fit(images(0, 32), test=images(1, 10))
    np.testing.assert_allclose(
        dictionaries[1].dictionary.to_dense(), alone.dictionary_.to_dense(), atol=1e-6
    )
    np.testing.assert_allclose(history.query("seed == 6")["test_rmse"], alone.history_["test_rmse"])


def test_a_serial_run_takes_one_thread_and_a_paced_run_stops_in_time(tmp_path):
    pacer = pd.DataFrame({"seed": [0], "seconds": [1e-9]})
    history = train(replace(RUN, serial=True, seeds=1), tmp_path, threads=2, pacer=pacer)
    assert history[["threads", "step"]].to_numpy().tolist() == [[1, 1]]


def test_a_killed_run_resumes_its_own_checkpoint_and_no_other(tmp_path, monkeypatch, trained):
    def die(*_):
        raise KeyboardInterrupt

    run = replace(RUN, seeds=1, settings=SETTINGS | {"checkpoint_interval": 0})
    other = replace(run, settings=run.settings | {"n_sweeps": 1})
    with monkeypatch.context() as patch:
        patch.setattr(training, "save", die)
        for each in (other, run):
            with pytest.raises(KeyboardInterrupt):
                train(each, tmp_path)
    saved = []
    for path in (tmp_path / "checkpoints").iterdir():
        with np.load(path) as checkpoint:
            saved.append(checkpoint["history.seconds"][0])
    resumed = train(run, tmp_path)
    assert len(saved) == 2
    assert resumed["seconds"][0] in saved
    np.testing.assert_allclose(resumed["test_rmse"], trained[0].query("seed == 5")["test_rmse"])
    assert not (tmp_path / "checkpoints").exists()


def test_compression_and_reconstructions_match_scikit_learn(trained):
    first, faces = trained[1][0], images(1, 10)
    atoms = first.dictionary.to_dense().astype(float)
    rows = faces.reshape(10, -1) - faces.mean(axis=(1, 2))[:, None]
    errors = evaluation.compression([first], faces, [1, 4]).query("coder == 'omp'")
    for count, rmse in zip(errors["nonzeros"], errors["rmse"], strict=True):
        codes = orthogonal_mp_gram(atoms @ atoms.T, atoms @ rows.T, n_nonzero_coefs=count).T
        assert rmse == pytest.approx(np.sqrt(np.mean((rows - codes @ atoms) ** 2)), rel=1e-4)

    # With every atom allowed, any pursuit gives the projection on their span.
    pictures = evaluation.reconstructions([first], faces[:9], [1, 12])
    projected = faces.reshape(10, -1) - rows + rows @ np.linalg.pinv(atoms) @ atoms
    expected = np.clip(projected[:9], 0, 255).reshape(9, 16, 16)
    np.testing.assert_allclose(pictures["OMP"][:, -1], expected, atol=1)


def test_the_histograms_count_every_atom_and_every_use(trained):
    dictionaries = trained[1]
    nonzeros = evaluation.atom_structure(dictionaries)["nonzeros"].query("seed == 5")
    assert nonzeros["atoms"].sum() == 12
    assert nonzeros["atoms"] @ nonzeros["value"] == dictionaries[0].dictionary.coefficients.nnz
    portraits = evaluation.atom_portraits(dictionaries, images(1, 10), shown=9)
    assert portraits["uses"]["uses"].sum() == 10 * 3
    assert [len(atoms) for atoms in portraits["atom_pictures"].values()] == [9, 3]
