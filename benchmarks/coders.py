"""Each library's pursuit as `make(case) -> code(signals, masks)`, on the same threads."""

import warnings

import numpy as np
import scipy.sparse

import trainlets as tl


def trainlets(case, **changes):
    options = {"max_error": case.max_error, "n_jobs": case.threads, **case.options, **changes}
    return lambda signals, masks: tl.sparse_encode(
        signals, case.dictionary, case.count, mask=masks, **options
    )


def spams(case):
    import spams

    atoms = np.asfortranarray(case.dense().T)
    options = {"L": case.count, "eps": (case.max_error or 0) ** 2, "numThreads": case.threads}

    def code(signals, masks):
        if masks is None:
            return spams.omp(signals.T, atoms, **options).T
        return spams.ompMask(signals.T, atoms, masks.T, **options).T

    return code


def scikit_learn(case):
    from sklearn.linear_model import orthogonal_mp_gram

    warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
    atoms, gram = case.dense(), case.gram()
    count, tolerance = (None, case.max_error**2) if case.max_error else (case.count, None)

    def code(signals, _):
        norms = np.vecdot(signals, signals)
        return orthogonal_mp_gram(
            gram(), atoms @ signals.T, n_nonzero_coefs=count, tol=tolerance, norms_squared=norms
        ).T.reshape(len(signals), -1)

    return code


def dictlearn(case):
    import dictlearn

    atoms, gram = case.dense(), case.gram()
    return lambda signals, _: dictlearn.sparse_encode(
        signals, atoms, n_nonzero_coefs=case.count, gram=gram()
    )


def numpy_sp(case):
    """The report's Figure 3 in plain NumPy, with 30 conjugate gradient steps on Gram blocks."""
    atoms, gram = case.dense(), case.gram()()

    def largest(values):
        return np.argpartition(-abs(values), case.count)[: case.count]

    def solve(support, target):
        block, residual = gram[np.ix_(support, support)], target[support]
        x, direction, squared = np.zeros_like(residual), residual, residual @ residual
        for _ in range(30):
            product = block @ direction
            stride = squared / (direction @ product)
            x, residual = x + stride * direction, residual - stride * product
            previous, squared = squared, residual @ residual
            direction = residual + squared / previous * direction
        return x, x @ (target[support] + residual)

    def pursue(target):
        support = largest(target)
        x, explained = solve(support, target)
        while True:
            union = np.union1d(support, largest(target - x @ gram[support]))
            trial = np.sort(union[largest(solve(union, target)[0])])
            trial_x, better = solve(trial, target)
            if not better > explained:
                return np.bincount(support, x, len(gram))
            support, x, explained = trial, trial_x, better

    return lambda signals, _: scipy.sparse.csr_array(list(map(pursue, signals @ atoms.T)))
