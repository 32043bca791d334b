"""Ways to make atoms from nothing: for a start, or to replace cleared ones."""

import numpy as np
import scipy.sparse

from trainlets.dictionary.resident import ResidentSparse
from trainlets.kernels.layouts import Rows
from trainlets.learning.training_state import Training
from trainlets.pursuit.coder import Coder


def random_atoms(training: Training, count: int) -> scipy.sparse.csr_array:
    """Unit atoms with Gaussian entries at random places."""
    generator, basis = training.generator("random atoms"), training.basis
    length, size = basis.wavelets.n_wavelets, training.atom_nonzeros
    places = np.array([generator.choice(length, size, replace=False) for _ in range(count)])
    values = generator.standard_normal(places.size)
    atoms = Rows(np.arange(count + 1) * size, places.ravel(), values).to_scipy(length)
    return basis.download(ResidentSparse(basis, basis.upload(atoms)).atoms)


def cosine_atoms(training: Training, count: int) -> scipy.sparse.csr_array:
    """Unit tones for 1-D signals, evenly spaced in frequency: in turn a cosine and a sine."""
    order, times = np.arange(count)[:, None], np.arange(training.basis.wavelets.n_features)
    tones = np.cos(2 * np.pi * ((order + 1) / (count + 1) / 2 * times + order % 2 / 4))
    tones -= tones.mean(axis=1, keepdims=True)
    tones /= np.linalg.norm(tones, axis=1, keepdims=True)
    return wavelet_codes(training, tones.astype(training.basis.dtype))


def wavelet_codes(training: Training, signals: np.ndarray) -> scipy.sparse.csr_array:
    """Atoms that look like the signals, at the signals' own norms: their OMP codes over Φ."""
    basis, device = training.basis, training.device
    length = basis.wavelets.n_wavelets
    wavelets = ResidentSparse(
        basis,
        basis.upload(scipy.sparse.eye_array(length, format="csr")),
        device.upload(np.ones(length, basis.dtype)),
    )
    coder = Coder(wavelets, training.atom_nonzeros, method="omp", use_gram=False)
    return coder.transform(signals)
