"""A small run, from its row of settings to the tables of its figures."""

import logging
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import orthogonal_mp_gram

from trainlets.learning.osdl import OSDL
from trainlets.learning.steps import PublishedStep
from trainlets.study.report import evaluation, training
from trainlets.study.report.lighter import measure_lighter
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
    folders = {"model": folder / f"{run.seed}.npz", "checkpoints": folder / "checkpoints"}
    faces = [images(0, run.train).view(Images), images(1, run.test).view(Images)]
    return training.train_run(run, *faces, **folders, **options)


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    history = pd.concat(train(RUN.at_seed(seed), folder) for seed in (5, 6))
    return history, list(evaluation.load_trained([RUN], [folder / "5.npz", folder / "6.npz"]))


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


def test_a_part_gets_its_arguments(tmp_path, trained):
    part = {"update": {"name": "published", "momentum": 0.5}}
    errors = train(replace(RUN, settings=SETTINGS | part), tmp_path)["train_rmse"]
    alone = OSDL(**SETTINGS | {"update": PublishedStep(0.5)}, random_state=5).fit(images(0, 32))
    np.testing.assert_allclose(errors, alone.history_["train_rmse"])
    assert not np.allclose(errors, trained[0].query("seed == 5")["train_rmse"])


@pytest.mark.parametrize(
    ("changes", "steps"),
    [
        ({"n_sweeps": 3, "clearings_per_sweep": 2}, [3, 5, 7, 9]),
        ({"n_sweeps": 1, "clearings_per_sweep": 2}, [3]),
        ({"clearing": "keep"}, []),
        ({"update": "adaptive"}, []),
    ],
)
def test_the_history_marks_the_clearings_that_were_really_made(changes, steps, tmp_path):
    # Every atom is used too rarely, so each clearing shows in the atoms that it replaces.
    history = train(replace(RUN, settings=SETTINGS | {"min_uses": 999} | changes), tmp_path)
    assert list(history["step"][history["cleared"]]) == steps
    assert list(history["step"][history["replaced"] > 0]) == steps


def test_the_log_gives_the_step_the_error_and_the_time_left(tmp_path, caplog):
    with caplog.at_level(logging.INFO, "trainlets"):
        last = train(RUN, tmp_path).iloc[-1]
    assert caplog.messages[0].startswith("Step 1 of 8: RMSE ")
    errors = f"RMSE {last['train_rmse']:.4g}, test RMSE {last['test_rmse']:.4g}"
    assert caplog.messages[-1] == f"Step 8 of 8: {errors}; 0:00:00 left"


def test_the_measured_memory_of_a_gram_matrix_is_its_size():
    atoms = 6000
    large = SETTINGS | {"n_components": atoms, "thresholding": "atomwise"}
    runs = [replace(RUN, settings=large | {"use_gram": each}, steps=2) for each in (True, False)]
    # In a new process, since this one has threads, which a fork would leave behind.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        points = pool.submit(measure_lighter, runs, images(0, 32), 1).result()
    assert list(points["gram"]) == [True, False]
    assert -points["peak_mb"].diff().iloc[-1] == pytest.approx(4 * atoms**2 / 1e6, rel=0.2)


def test_a_killed_run_resumes_its_own_checkpoint_and_no_other(
    tmp_path, monkeypatch, trained, caplog
):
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
    for path in (tmp_path / "checkpoints").glob("*.npz"):
        with np.load(path) as checkpoint:
            saved.append(checkpoint["history.seconds"][0])
    with caplog.at_level(logging.INFO, "trainlets"):
        resumed = train(run, tmp_path)
    assert caplog.messages == ["Resuming from the checkpoint of step 8"]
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
