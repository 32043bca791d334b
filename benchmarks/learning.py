"""Test error against training time: the defaults, and the published settings.

Order-recursive pursuit judges every dictionary, on people that training never saw.
"""

import numpy as np
import pywt.data
import skimage.color
import skimage.data

import trainlets as tl
from benchmarks.data import SIZES, load_sides
from benchmarks.measure import apart
from benchmarks.steps import PUBLISHED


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


def compare(train, test, size):
    """A curve for each learner, and the model that the defaults learn."""
    curves = {}
    for name, settings in {"published settings": PUBLISHED, "trainlets": {}}.items():
        (curves[name], model), _ = apart(osdl_curve, train, test, size, settings)
    return curves, model
