"""The time of a whole OSDL step."""

from functools import partial
from statistics import median

import numpy as np

import trainlets as tl
from benchmarks.data import SIZES, Shifted
from benchmarks.measure import Result, apart

BATCH_SIZE = 128
PUBLISHED = {"update": "published", "pursuit": "omp"}
VARIANTS = {
    "defaults": {},
    "defaults, exact pursuit": {"pursuit": "ormp"},
    "published": PUBLISHED,
    "published, global thresholding": PUBLISHED | {"thresholding": "global"},
    "published, SP": PUBLISHED | {"pursuit": "sp"},
}


def train(faces, size, steps, **settings):
    model = tl.OSDL(*size, batch_size=BATCH_SIZE, n_sweeps=1, random_state=0, verbose=False)
    return model.set_params(**settings).fit(Shifted(faces, steps * BATCH_SIZE))


def time_steps(faces, name):
    """Each variant's median step, and the dictionary that the defaults learn in 40 steps."""
    results = {}
    for variant, settings in VARIANTS.items():
        steps = 8 if settings and name == "Experiment 2" else 40
        model, megabytes = apart(partial(train, **settings), faces, SIZES[name], steps)
        seconds = median(np.diff(model.history_["seconds"])[steps // 2 - 1 :])
        results[variant] = Result(seconds, model.history_["train_rmse"][-1], megabytes)
        if not settings:
            dictionary = model.dictionary_
    return results, dictionary
