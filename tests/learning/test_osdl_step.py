"""The fused step against a dense transcription of the report's Figure 1."""

import numpy as np
import pytest
import scipy.sparse
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from oracles import basis_matrix, greedy, keep_largest, keep_largest_overall, smooth_images

import trainlets as tl
from trainlets.kernels.device import get_device
from trainlets.kernels.layouts import Move, Rows
from trainlets.learning.steps import PublishedStep

SHAPE, N_ATOMS, NONZEROS, COUNT = (10, 12), 40, 9, 3


class RecordedStart(PublishedStep):
    def start(self, training):
        self.atoms = super().start(training)
        return self.atoms


def figure_1(phi, atoms, batches, threshold):
    """With signals and atoms as columns. Yields A, the unused atoms and the RMSE."""
    momentum = np.zeros_like(atoms)
    for batch in batches:
        y = (batch - batch.mean(axis=1, keepdims=True)).T
        x = np.transpose([greedy(signal, (phi @ atoms).T, COUNT) for signal in y.T])
        used = abs(x).sum(axis=1) > 0
        residual = y - phi @ atoms @ x
        gradient = -phi.T @ residual @ x.T
        step = np.linalg.norm(gradient) / np.linalg.norm(phi @ gradient @ x)
        momentum = 0.92 * momentum + step * gradient
        atoms = threshold((atoms - momentum * used).T).T
        yield atoms, ~used, np.sqrt(np.mean(residual**2))


@pytest.mark.parametrize("use_gram", [True, False])
@pytest.mark.parametrize("minimum", [None, 0, 1, 7])
def test_published_steps_match_figure_1(minimum, use_gram, device):
    def threshold(atoms):
        if minimum is None:
            return keep_largest(atoms, NONZEROS)
        return keep_largest_overall(atoms, N_ATOMS * NONZEROS, minimum)

    # Faint, so that old entries compete with new ones, and atoms that share a signal do not tie.
    batches = np.random.default_rng(0).uniform(0, 2, (6, 7, *SHAPE))
    rule, phi = RecordedStart(), basis_matrix(SHAPE, "db2")
    model = tl.OSDL(
        N_ATOMS, NONZEROS, COUNT, pursuit="omp", update=rule, data_range=255, wavelet="db2",
        thresholding="atomwise" if minimum is None else "global", min_atom_nonzeros=minimum,
        use_gram=use_gram, device=device, random_state=0,
    )  # fmt: skip
    model.partial_fit(batches[0])
    start = rule.atoms.toarray().T
    assert_allclose(np.linalg.norm(phi @ start, axis=0), 1)
    assert (np.count_nonzero(start, axis=0) == NONZEROS).all()
    for step, (atoms, unused, error) in enumerate(
        figure_1(phi, start, batches.reshape(6, 7, -1), threshold)
    ):
        if step:
            model.partial_fit(batches[step])
        assert 0 < unused.sum() < N_ATOMS
        assert model.history_["train_rmse"][-1] == pytest.approx(error)
        assert_allclose(
            model.dictionary_.to_dense() * model.atom_norms_[:, None], (phi @ atoms).T, atol=1e-6
        )


@given(
    st.integers(0, 999),
    st.integers(1, 150),
    st.sampled_from([np.float32, np.float64]),
    st.booleans(),
    st.booleans(),
)
def test_the_update_kernel_keeps_the_largest_entries(device, seed, length, dtype, ties, absorbs):
    rng, device = np.random.default_rng(seed), get_device(device)

    def draw(*shape, density=1.0):
        values = rng.integers(-2, 3, shape) if ties else rng.standard_normal(shape)
        return (values * (rng.random(shape) < density)).astype(dtype)

    atoms, memory = (
        draw(6, length, density=0.2) * dtype(10.0 ** rng.integers(-3, 3) if not ties else 1),
        draw(6, length, density=0.5),
    )
    move = Move(
        rng.choice([0, 0.5, 1], 6).astype(dtype),
        draw(40, 6, density=0.5),
        draw(40, length),
        rng.random(6) < 0.8,
    )
    counts = np.where(move.moved, rng.integers(0, length + 1, 6), np.count_nonzero(atoms, axis=1))
    remembered = memory * (atoms == 0) if absorbs else memory
    expected_memory = move.decay[:, None] * remembered + move.weights.T @ move.rows
    expected = keep_largest(atoms + expected_memory * move.moved[:, None], counts[:, None])

    rows = Rows(*map(device.upload, Rows.from_scipy(scipy.sparse.csr_array(atoms), dtype)))
    memory = device.upload(memory)
    found = device.update(rows, memory, Move(*map(device.upload, move[:4]), absorbs), counts)
    found = Rows(*map(device.download, found)).to_scipy(length).toarray()
    assert_allclose(device.download(memory), expected_memory + atoms * absorbs, atol=1e-4)
    assert_allclose(np.sort(abs(found)), np.sort(abs(expected)), atol=1e-4)
    assert_allclose(
        found, (atoms + expected_memory * move.moved[:, None]) * (found != 0), atol=1e-4
    )


@pytest.mark.parametrize("update", ["published", "adaptive"])
@pytest.mark.parametrize("pursuit", ["omp", "sp"])
def test_training_lowers_the_test_error(pursuit, update, device):
    images = smooth_images(330, (16, 16)).astype(np.float32)
    model = tl.OSDL(
        30,
        20,
        4,
        batch_size=30,
        n_sweeps=4,
        pursuit=pursuit,
        update=update,
        tests_per_sweep=10,
        device=device,
        random_state=0,
    )
    errors = model.fit(images[:300], test=images[300:]).history_["test_rmse"]
    assert errors[-1] < 0.9 * errors[0]
    rebuilt = model.inverse_transform(model.transform(images[300:]))
    assert np.sqrt(np.mean((rebuilt - images[300:]) ** 2)) == pytest.approx(errors[-1], rel=1e-3)
