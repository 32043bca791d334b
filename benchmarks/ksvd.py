"""Time an iteration of each K-SVD update against dictlearn: `python -m benchmarks.ksvd`.

Both learn 256 atoms from the same 2,048 patches and the same start, with 8 non-zeros and textbook
OMP. dictlearn always works in float64, and codes with Numba.
"""

import time
from functools import partial
from statistics import median

import dictlearn
import numpy as np

from trainlets.learning.ksvd import KSVD
from trainlets.learning.replacement import atoms_from_signals
from trainlets.learning.sweep import TrainingSignals
from trainlets.study.slides_data import patch_pool

NAMES = {"aksvd": "AK-SVD", "ksvd": "K-SVD", "sgk": "SGK", "nsgk": "NSGK"}
ITERATIONS = 5


def rows(repeats=5, updates=tuple(NAMES), dtype=np.float32, photos=None):
    """Median seconds per iteration, and the RMSE after the last one, for us and for dictlearn."""
    random = np.random.RandomState(0)
    patches = random.permutation(patch_pool(photos, 8, 2048))[:2048].astype(dtype)
    # A start from the data keeps the atoms in use; an unused atom would cost nobody any time.
    start = atoms_from_signals(TrainingSignals(patches, None, 1), 256, random)
    shared = {"n_nonzero_coefs": 8, "dict_init": start}
    found = []
    for update in updates:
        ours = partial(KSVD, update=update, replacement="keep", **shared)
        peer = partial(
            dictlearn.DictionaryLearning,
            256,
            fit_algorithm=update,
            replace_unused_atoms="no",
            **shared,
        )
        for make in (ours, peer):
            make(max_iter=1).fit(patches)
        runs = [(*_iteration(ours, patches), *_iteration(peer, patches)) for _ in range(repeats)]
        fields = ("seconds", "error", "peer_seconds", "peer_error")
        medians = dict(zip(fields, map(median, zip(*runs, strict=True)), strict=True))
        found.append({"name": f"{NAMES[update]} iteration"} | medians)
    return found


def _iteration(make, patches):
    """Subtract a one-iteration fit, so that set-up and dictlearn's extra coding are left out."""
    seconds = []
    for count in (1, 1 + ITERATIONS):
        begin = time.perf_counter()
        model = make(max_iter=count).fit(patches)
        seconds.append(time.perf_counter() - begin)
    return (seconds[1] - seconds[0]) / ITERATIONS, float(model.error_[-1])


def main():
    print("| Work | Type | trainlets | dictlearn | Ratio | Our RMSE | Its RMSE |")
    print("|---|---|---|---|---|---|---|")
    for dtype, updates in (("float32", tuple(NAMES)), ("float64", ("aksvd",))):
        for row in rows(updates=updates, dtype=dtype):
            ours, peer = row["seconds"], row["peer_seconds"]
            print(
                f"| {row['name']} | {dtype} | {1000 * ours:.1f} ms | {1000 * peer:.0f} ms "
                f"| {peer / ours:.0f}× | {row['error']:.6f} | {row['peer_error']:.6f} |"
            )


if __name__ == "__main__":
    main()
