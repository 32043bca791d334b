"""Ways to make atoms from nothing: for a start, or to replace cleared ones."""

import numpy as np
import scipy.sparse

from trainlets.dictionary.resident import ResidentSparse, unit_rows
from trainlets.kernels.layouts import Codes
from trainlets.learning.training import Training
from trainlets.pursuit.methods import Goal, MatchingPursuit, pose


def random_atoms(training: Training, count: int) -> scipy.sparse.csr_array:
    """Unit atoms with Gaussian entries at random places."""
    generator, basis = training.generator("random atoms"), training.basis
    length, size = basis.wavelets.n_wavelets, training.atom_nonzeros
    places = np.array([generator.choice(length, size, replace=False) for _ in range(count)])
    atoms = Codes(places, generator.standard_normal(places.shape)).to_scipy(length)
    return basis.download(ResidentSparse(basis, basis.upload(atoms)).atoms)


def wavelet_codes(training: Training, signals: np.ndarray) -> scipy.sparse.csr_array:
    """Atoms that look like the signals, at the signals' own norms: their OMP codes over Φ."""
    basis, device = training.basis, training.device
    length = basis.wavelets.n_wavelets
    wavelets = ResidentSparse(
        basis,
        basis.upload(scipy.sparse.eye_array(length, format="csr")),
        device.upload(np.ones(length, basis.dtype)),
    )
    count, size = (
        min(training.atom_nonzeros, signals.shape[1]),
        max(1, device.block_elements // length),
    )
    parts = []
    for start in range(0, len(signals), size):
        unit, norms = unit_rows(signals[start : start + size], basis.dtype, "signals")
        goal = Goal([count], np.full(len(unit), -1.0), np.zeros(len(unit)))
        problem = pose(wavelets, device.upload(unit), use_gram=False)
        places, values = map(device.download, MatchingPursuit(False)(wavelets, problem, goal)[0])
        parts.append(Codes(places, values * norms[:, None]).to_scipy(length))
    return scipy.sparse.vstack(parts, format="csr")
