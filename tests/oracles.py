"""Slow twins of the kernels, written straight from the formulas."""

import numpy as np
import pywt
import scipy.sparse

import trainlets as tl


def wavelet_matrix(length, wavelet="sym4"):
    """The cropped wavelets as columns, by one inverse transform for each."""
    if length == 1:
        return np.ones((1, 1))
    depth = int(np.ceil(np.log2(length))) + 1
    edges = [2**level for level in range(depth)]
    columns = [
        pywt.waverec(np.split(impulse, edges), wavelet, "periodization")
        for impulse in np.eye(2**depth)
    ]
    start = (2**depth - length) // 2
    cropped = np.transpose(columns)[start : start + length]
    norms = np.linalg.norm(cropped, axis=0)
    return cropped[:, norms > 0] / norms[norms > 0]


def basis_matrix(shape, wavelet="sym4"):
    """Φ, of shape (n_features, n_wavelets)."""
    height, width = (1, *shape)[-2:]
    return np.kron(wavelet_matrix(height, wavelet), wavelet_matrix(width, wavelet))


def random_dictionary(shape, n_atoms, nonzeros, seed=0, dtype=np.float64):
    rng, basis = np.random.default_rng(seed), tl.WaveletBasis(shape)
    coefficients = np.zeros((n_atoms, basis.n_wavelets), dtype)
    for row in coefficients:
        row[rng.choice(len(row), nonzeros, replace=False)] = rng.standard_normal(nonzeros)
    return tl.SparseDictionary(basis, scipy.sparse.csr_array(coefficients))


def smooth_images(n, shape, seed=0):
    """Random walks in both directions, on the scale of 8-bit pixels."""
    walks = np.random.default_rng(seed).standard_normal((n, *shape)).cumsum(1).cumsum(2)
    return (walks - walks.min()) * 255 / np.ptp(walks)


def greedy(signal, atoms, count, recursive=False, weights=1.0, ridge=0.0, min_score=0.0):
    """OMP by a new least squares at every step. A ridge is extra features."""
    atoms = np.hstack([atoms, np.sqrt(ridge) * np.eye(len(atoms))]) if ridge else atoms
    signal = np.pad(signal, (0, atoms.shape[1] - len(signal)))
    support, code = [], np.zeros(len(atoms))
    for _ in range(count):
        outside = atoms
        if recursive and support:
            span = np.linalg.qr(atoms[support].T)[0]
            outside = atoms - atoms @ span @ span.T
        norms = np.linalg.norm(outside, axis=1)
        scores = (
            weights * abs(atoms @ (signal - code @ atoms)) / np.where(norms > 1e-6, norms, np.inf)
        )
        scores[support] = 0
        if scores.max() <= max(min_score, 1e-12):
            break
        support.append(scores.argmax())
        code[support] = np.linalg.lstsq(atoms[support].T, signal)[0]
    return code


def shortlist(signal, atoms, count, ends, lengths):
    """For unit atoms, by projections in the signal's own space."""
    support, known = [], np.ones(len(atoms))

    def outside(vectors):
        basis = np.linalg.qr(atoms[support].T)[0]
        return vectors - vectors @ basis @ basis.T

    def scores(which):
        gains = (atoms[which] @ outside(signal)) ** 2 / np.maximum(known[which], 1e-9)
        return gains * ~np.isin(which, support)

    for end, length in zip(ends, lengths, strict=True):
        listed = np.argsort(-scores(np.arange(len(atoms))))[:length]
        while True:
            known[listed] = (outside(atoms[listed]) ** 2).sum(1)
            if len(support) >= min(end, count):
                break
            support.append(listed[scores(listed).argmax()])
    return np.bincount(support, np.linalg.lstsq(atoms[support].T, signal)[0], len(atoms))


def cgls(matrix, target, iterations):
    x, residual = np.zeros(matrix.shape[1]), target.copy()
    gradient = direction = matrix.T @ residual
    for _ in range(iterations):
        image = matrix @ direction
        stride = gradient @ gradient / (image @ image)
        x, residual = x + stride * direction, residual - stride * image
        previous, gradient = gradient, matrix.T @ residual
        direction = gradient + (gradient @ gradient) / (previous @ previous) * direction
    return x


def subspace_pursuit(signal, atoms, count, cg_iter=None, max_iter=100):
    """The report's Figure 3, for unit atoms."""

    def largest(values):
        return np.sort(np.argsort(-abs(values))[:count])

    def solve(support):
        if cg_iter:
            return cgls(atoms[support].T, signal, cg_iter)
        return np.linalg.pinv(atoms[support].T) @ signal

    def residual(support):
        return signal - solve(support) @ atoms[support]

    support = largest(atoms @ signal)
    for _ in range(max_iter):
        union = np.union1d(support, largest(atoms @ residual(support)))
        pruned = union[largest(solve(union))]
        if np.linalg.norm(residual(pruned)) >= np.linalg.norm(residual(support)):
            break
        support = pruned
    code = np.zeros(len(atoms))
    code[support] = solve(support)
    return code


def keep_largest(matrix, count):
    """Atom-wise hard thresholding, for atoms as rows."""
    ranks = np.argsort(np.argsort(-abs(matrix), axis=1, kind="stable"), axis=1)
    return np.where(ranks < count, matrix, 0)


def keep_largest_overall(matrix, budget, minimum):
    sizes = np.where(keep_largest(matrix, minimum) != 0, np.inf, abs(matrix))
    return matrix * (keep_largest(sizes.reshape(1, -1), budget).reshape(matrix.shape) != 0)
