"""The lasso against SPAMS's, which follows the path of solutions to the same objective."""

from dataclasses import replace
from functools import partial

import numpy as np

from benchmarks import coders, coding
from benchmarks.data import centred

# For pixels of 0 to 255. They give about as many non-zeros as the other races have.
PATCH_ALPHA, FACE_ALPHA = 6.0, 100.0
_TOLERANCE = 1e-4


def spams(case):
    import spams

    atoms, options = np.asfortranarray(case.dense().T), case.options
    settings = {"lambda1": options["alpha"], "pos": options["positive"], "numThreads": case.threads}
    return lambda signals, _: spams.lasso(signals.T, atoms, lambda2=0.0, mode=2, **settings).T


def races(seen, unseen, dictionary, repeats):
    """Whole calls, Gram matrix included. `dictionary` is of Experiment 1's size."""
    cases = {
        "patches": (coding.patch_case(seen, unseen, 8, 256, 8, 20_000), PATCH_ALPHA),
        "faces": (coding.Case(partial(centred, unseen, 512), dictionary, None), FACE_ALPHA),
    }
    for name, (case, alpha) in cases.items():
        for positive in (False, True):
            options = {"method": "lasso", "alpha": alpha, "positive": positive}
            posed = replace(case, count=None, options=options)
            makers = {"trainlets": coders.trainlets, "SPAMS": spams}
            if name == "faces":
                makers["trainlets, dense atoms"] = coders.trainlets_dense
            results = {key: coding.time_coder(make, posed, repeats) for key, make in makers.items()}
            ours, theirs = results["trainlets"].error, results["SPAMS"].error
            if not abs(ours / theirs - 1) <= _TOLERANCE:
                coding.disagreements.append(f"SPAMS's objective is {theirs}, and ours {ours}")
            signals = posed.signals()[:128]
            size = coders.trainlets(posed)(signals, None).nnz / len(signals)
            yield f"{name}{', non-negative' * positive}: {size:.0f} non-zeros", results
