"""Test error against training time: the defaults, the published settings, and two peers.

Order-recursive pursuit judges every dictionary, on people that training never saw.
"""

import warnings

import numpy as np
import pywt.data
import skimage.color
import skimage.data
from sklearn.exceptions import ConvergenceWarning

import trainlets as tl
from benchmarks.data import SIZES, load_sides, rmse
from benchmarks.measure import apart, clock
from benchmarks.steps import BATCH_SIZE, PUBLISHED
from trainlets.runtime.threads import count_threads
from trainlets.study.report.metrics import centre

# The peers' curves go on for this many times our training time.
_PATIENCE = 2
_LASSO_PENALTY = 100


def tasks(seen, unseen):
    """Training data, test data, and m, k and p."""
    n_atoms, _, count = size = SIZES["Experiment 1"]
    orl = load_sides(None)
    yield "faces, k = 98", (seen, unseen, size)
    yield "faces, k = 327", (seen, unseen, (n_atoms, 327, count))
    yield "ORL, m = 250, p = 27", (*orl, (250, 98, 27))
    photos = [pywt.data.aero(), pywt.data.ascent(), pywt.data.camera()]
    others = [255 * skimage.color.rgb2gray(skimage.data.astronaut())]
    sides = tl.RandomPatches(photos, 32, 20_000, 0), tl.RandomPatches(others, 32, 1000, 0)
    yield "32×32 patches, m = 1,024, k = 32, p = 32", (*sides, (1024, 32, 32))


def osdl_curve(train, test, size, settings):
    """Seconds and test errors, and the model."""
    model = tl.OSDL(*size, test_pursuit="ormp", tests_per_sweep=4, random_state=0, verbose=False)
    history = model.set_params(**settings).fit(train, test=test).history_
    tested = ~np.isnan(history["test_rmse"])
    return (history["seconds"][tested], history["test_rmse"][tested]), model


def compare(train, test, size, peers):
    """A curve for each learner, and the model that the defaults learn."""
    curves = {}
    for name, settings in {"published settings": PUBLISHED, "trainlets": {}}.items():
        (curves[name], model), _ = apart(osdl_curve, train, test, size, settings)
    budget = _PATIENCE * curves["trainlets"][0][-1]
    for name, learner in PEERS.items() if peers else ():
        curves[name], _ = apart(_peer_curve, learner, train, test, size, budget)
    return curves, model


def _peer_curve(learner, train, test, size, budget):
    """The peers start from examples, which already code unseen faces well."""
    signals, test, (n_atoms, _, count) = centre(train[:])[0], centre(test[:])[0], size
    random = np.random.default_rng(0)
    atoms = signals[np.resize(random.permutation(len(signals)), n_atoms)]
    atoms += random.standard_normal(atoms.shape, np.float32)
    atoms /= np.linalg.norm(atoms, axis=1, keepdims=True)
    step, points, total = learner(atoms, count), [], 0.0
    while True:
        points.append((total, rmse(test, tl.sparse_encode(test, atoms, count), atoms)))
        if total >= budget:
            return tuple(np.transpose(points))
        seconds, atoms = clock(step, signals[random.choice(len(signals), 4 * BATCH_SIZE)])
        total += seconds


def _spams(atoms, count):
    """With its own pursuit, and its default batch of 512."""
    import spams

    state = {"D": np.asfortranarray(atoms.T), "model": None}

    def step(batch):
        state["D"], state["model"] = spams.trainDL(
            batch.T, return_model=True, mode=spams.SPARSITY, lambda1=count, iter=1,
            batchsize=len(batch), numThreads=count_threads(None), verbose=False, **state,
        )  # fmt: skip
        return state["D"].T

    return step


def _scikit_learn(atoms, count):
    from sklearn.decomposition import MiniBatchDictionaryLearning

    warnings.simplefilter("ignore", ConvergenceWarning)
    model = MiniBatchDictionaryLearning(
        len(atoms), alpha=_LASSO_PENALTY, dict_init=atoms, random_state=0
    )
    return lambda batch: model.partial_fit(batch).components_


PEERS = {"SPAMS trainDL": _spams, "scikit-learn MiniBatch": _scikit_learn}
