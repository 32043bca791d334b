"""The noise level that a sparse fit implies."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from trainlets.ksvd.sweep import TrainingSignals
from trainlets.pursuit.encode import sparse_encode

# Enough hidden entries for an estimate within about 1%, and few enough to leave the codes alike.
HIDDEN_ENTRIES = 4000
HIDDEN_SHARE = 0.08


def estimate_noise(
    signals: TrainingSignals,
    atoms: np.ndarray,
    codes: csr_array,
    residual: np.ndarray,
    n_nonzero_coefs: int,
    random: np.random.RandomState,
    **options: Any,
) -> float:
    """The noise's standard deviation per entry, in the signals' own units.

    The residual understates it, since the codes fit some of the noise. When every signal may use
    every atom, counting the fitted numbers corrects that. Choosing among atoms fits more than any
    count shows, so then some entries are hidden and predicted. Least squares overstates the noise
    there by the factor by which it understates it elsewhere: the geometric mean is fair.
    """
    n_samples, n_features = residual.shape
    error = signals.rmse(residual)
    if len(atoms) <= n_nonzero_coefs:
        fitted = codes.nnz + len(atoms) * max(n_features - len(atoms), 0)
        return error / np.sqrt(max(1 - fitted / signals.n_observed, 0.1))

    count = HIDDEN_ENTRIES / HIDDEN_SHARE * n_samples / signals.n_observed
    rows = random.permutation(n_samples)[: int(count) + 1]
    values = signals.values[rows]
    seen = np.ones(values.shape, bool) if signals.mask is None else signals.observed[rows] > 0
    hidden = seen & (random.random_sample(values.shape) < HIDDEN_SHARE)
    blind_codes = sparse_encode(
        values, atoms, n_nonzero_coefs, mask=seen & ~hidden, n_jobs=signals.threads, **options
    )
    # Absolute errors, because a few signals lose their support and would swamp a sum of squares.
    predicted = np.abs(values - blind_codes @ atoms)[hidden].sum()
    fitted = np.abs(residual[rows][hidden]).sum()
    return error * float(np.sqrt(np.clip(predicted / fitted, 1, 10))) if fitted > 0 else error
