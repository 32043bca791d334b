"""The adaptive update against a dense transcription of docs/methods.md."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import (
    basis_matrix,
    greedy,
    keep_largest,
    keep_largest_overall,
    smooth_images,
    wavelet_matrix,
)

import trainlets as tl

SHAPE, N_ATOMS, NONZEROS, COUNT, BATCH = (10, 12), 30, 6, 3, 9


def distinct(wavelets):
    kept = []
    for wavelet in wavelets.T:
        kept.append(not any(k and abs(wavelet @ w) > 0.9 for k, w in zip(kept, wavelets.T)))  # noqa: B905
    return kept


def transcription(batches, threshold):
    """Yields the unit atoms after each batch. `dense` is the copy that thresholding never cuts."""
    phi = basis_matrix(SHAPE)
    usable = np.outer(*(distinct(wavelet_matrix(side)) for side in SHAPE)).ravel()
    batches = batches - batches.mean(axis=2, keepdims=True)
    energy = usable * ((batches[0] @ phi) ** 2).sum(axis=0)
    atoms = np.eye(len(energy))[np.argsort(-energy)[:N_ATOMS]]
    dense, mean = atoms.copy(), 0
    for step, y in enumerate(batches):
        x = np.array([greedy(signal, atoms @ phi.T, COUNT, recursive=True) for signal in y])
        residual = y - x @ atoms @ phi.T
        misfit = (residual**2).sum(axis=1)
        w = ((misfit / misfit.mean() + 0.05) ** -0.7)[:, None]
        usage = (w * x**2).sum(axis=0)
        mean = mean + (usage - mean) / (step + 1)
        typical = np.median(mean) + 1e-4 * mean.mean()
        rate = 0.5 * np.sqrt(BATCH / N_ATOMS / (1 + step / 50))
        scale = np.maximum((mean + 0.02 * typical) ** 0.8 * typical**0.2, rate * usage)[:, None]
        share = rate * usage[:, None] / scale
        pull = 0.3 * share * np.sqrt(np.mean(residual**2) / scale) * np.sign(atoms)
        gradient = (w * x).T @ residual @ phi * usable
        rest = (1 - share) * dense * (atoms == 0) + rate * gradient / scale
        dense = atoms - pull + rest
        atoms = threshold(np.where(share > 0, dense, atoms))
        norms = np.linalg.norm(atoms @ phi.T, axis=1, keepdims=True)
        atoms, dense = atoms / norms, dense / norms
        yield atoms @ phi.T


@pytest.mark.parametrize("minimum", [None, 2])
def test_adaptive_steps_match_the_formulas(minimum, device):
    def threshold(atoms):
        if minimum is None:
            return keep_largest(atoms, NONZEROS)
        return keep_largest_overall(atoms, N_ATOMS * NONZEROS, minimum)

    batches = smooth_images(5 * BATCH, SHAPE).reshape(5, BATCH, -1)
    model = tl.OSDL(
        N_ATOMS, NONZEROS, COUNT, image_shape=SHAPE, min_atom_nonzeros=minimum, device=device,
        thresholding="atomwise" if minimum is None else "global",
    )  # fmt: skip
    for batch, atoms in zip(batches, transcription(batches, threshold), strict=True):
        assert_allclose(model.partial_fit(batch).dictionary_.to_dense(), atoms, atol=1e-7)


def test_the_defaults_beat_the_published_settings_on_unseen_images():
    images = smooth_images(1100, (24, 24)).astype(np.float32)

    def error(**settings):
        model = tl.OSDL(120, 24, 12, test_pursuit="ormp", random_state=0, **settings)
        return model.fit(images[:1000], test=images[1000:]).history_["test_rmse"][-1]

    assert error() < 0.97 * error(update="published", pursuit="omp")


def test_there_may_be_more_atoms_than_wavelets():
    model = tl.OSDL(400, 4, 2, n_sweeps=1, random_state=0).fit(smooth_images(50, (4, 4)))
    assert_allclose(np.linalg.norm(model.dictionary_.to_dense(), axis=1), 1)


@pytest.mark.parametrize(("batch_size", "n_sweeps", "value"), [(10, 1, 1e5), (100, 5, -1e12)])
def test_a_hot_pixel_costs_next_to_nothing(batch_size, n_sweeps, value, device):
    images = smooth_images(600, (8, 8)).astype(np.float32)
    hot = images[:400].copy()
    hot[0, 2, 5] = value
    model = tl.OSDL(32, 8, 4, batch_size=batch_size, n_sweeps=n_sweeps, device=device)

    def error(train):
        fits = (
            model.set_params(random_state=seed).fit(train, test=images[400:]) for seed in range(4)
        )
        return np.mean([fit.history_["test_rmse"][-1] for fit in fits])

    assert error(hot) < 1.05 * error(images[:400])
