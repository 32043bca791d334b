"""Each library's pursuit as `make(case) -> code(signals, masks)`, on the same threads."""

import warnings
from dataclasses import replace

import numpy as np
import scipy.sparse

import trainlets as tl


def trainlets(case, **changes):
    options = {"max_error": case.max_error, "n_jobs": case.threads, **case.options, **changes}
    if case.gram_apart:
        # Built once: the noise in a large matrix's time would swamp what is left after subtracting.
        coder = tl.SparseCoder(case.dictionary, case.count, **options)
        return lambda signals, masks: coder.transform(signals, mask=masks)
    return lambda signals, masks: tl.sparse_encode(
        signals, case.dictionary, case.count, mask=masks, **options
    )


def trainlets_dense(case):
    return trainlets(replace(case, dictionary=case.dense()))


def trainlets_coder(case):
    coder = tl.SparseCoder(case.dictionary, case.count, n_jobs=case.threads)
    return lambda signals, _: coder.transform(signals)


def spams(case):
    import spams

    atoms = np.asfortranarray(case.dense().T)
    options = {"L": case.count, "eps": (case.max_error or 0) ** 2, "numThreads": case.threads}
    # Unless it is given this, SPAMS ends its codes early at random.
    options["lambda1"] = 0.0

    def code(signals, masks):
        if masks is None:
            return spams.omp(signals.T, atoms, **options).T
        return spams.ompMask(signals.T, atoms, masks.T, **options).T

    return code


def scikit_learn(case, n_jobs):
    """Its pursuit holds the GIL, so it takes more cores only as processes."""
    from sklearn.decomposition import sparse_encode

    warnings.filterwarnings("ignore", "Orthogonal matching pursuit ended prematurely")
    atoms, gram = case.dense(), case.gram()
    return lambda signals, _: sparse_encode(
        signals, atoms, gram=gram(), algorithm="omp", n_nonzero_coefs=case.count,
        n_jobs=min(n_jobs, len(signals)), check_input=False,
    )  # fmt: skip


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
