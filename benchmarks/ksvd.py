"""Time an iteration of each K-SVD update against dictlearn.

Both learn 256 atoms from the same 2,048 patches and the same start, with 8 non-zeros and textbook
OMP. dictlearn always works in float64, so that is the precision of the race. It codes with Numba.
"""

from functools import partial
from statistics import median

import numpy as np

from benchmarks.measure import Result, apart, clock
from trainlets.ksvd.fixed_size import KSVD
from trainlets.ksvd.replacement import atoms_from_signals
from trainlets.ksvd.sweep import TrainingSignals
from trainlets.study.slides.data import patch_pool

NAMES = {"aksvd": "AK-SVD", "ksvd": "K-SVD", "sgk": "SGK", "nsgk": "NSGK"}
ITERATIONS = 10


def compare(repeats):
    entrants = {
        "trainlets": ("trainlets", "float64"),
        "trainlets, float32": ("trainlets", "float32"),
        "dictlearn": ("dictlearn", "float64"),
    }
    for update, name in NAMES.items():
        results = {}
        for label, (library, dtype) in entrants.items():
            (seconds, error), megabytes = apart(_time, library, update, dtype, repeats)
            results[label] = Result(seconds, error, megabytes)
        yield f"{name} iteration", results


def _time(library, update, dtype, repeats):
    """Median seconds per iteration, and the RMSE after the last one."""
    random = np.random.RandomState(0)
    patches = random.permutation(patch_pool(None, 8, 2048))[:2048].astype(dtype)
    # A start from the data keeps the atoms in use; an unused atom would cost nobody any time.
    start = atoms_from_signals(TrainingSignals(patches, None, 1), 256, random)
    if library == "trainlets":
        make = partial(KSVD, update=update, replacement="keep")
    else:
        from dictlearn import DictionaryLearning

        make = partial(DictionaryLearning, 256, fit_algorithm=update, replace_unused_atoms="no")
    make = partial(make, n_nonzero_coefs=8, dict_init=start)
    make(max_iter=1).fit(patches)
    seconds, errors = zip(*(_iteration(make, patches) for _ in range(repeats)), strict=True)
    return median(seconds), errors[0]


def _iteration(make, patches):
    """Subtract a one-iteration fit, so that set-up and dictlearn's extra coding are left out."""
    (short, _), (long, model) = (clock(make(max_iter=n).fit, patches) for n in (1, 1 + ITERATIONS))
    return (long - short) / ITERATIONS, float(model.error_[-1])
