"""How well `KSVD`'s defaults learn, beside other settings: `python -m benchmarks.ksvd_defaults`.

Patches: 256 atoms and 8 non-zeros, fitted to 2,048 patches and tested on 4,096 others. Planted:
1,500 signals of length 20, each 3 of 50 atoms; one is recovered at an inner product above 0.99.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

import trainlets as tl
from trainlets.study.slides.data import add_noise, patch_pool, planted_signals
from trainlets.study.slides.replacement import run_cases

SETTINGS = {
    "defaults": {},
    "post": {"replacement": "post"},
    "worst": {"replacement": "worst"},
    "omp": {"pursuit": "omp"},
    "ksvd": {"update": "ksvd", "pursuit": "ormp"},
    "sgk": {"update": "sgk", "pursuit": "ormp"},
    "nsgk": {"update": "nsgk", "pursuit": "ormp"},
    "Gaussian start": {},
}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1000, 1010))
    parser.add_argument("--settings", nargs="+", choices=SETTINGS, default=list(SETTINGS))
    args = parser.parse_args()
    pool = patch_pool(None, 8, 6144)

    def measure(name, seed):
        random = np.random.default_rng(seed)
        train, test = np.split(random.permutation(pool)[:6144], [2048])
        clean, atoms = planted_signals(random, 1500, 20, 50, 3)
        planted = {level: add_noise(random, clean, level).astype(np.float32) for level in (20, 10)}

        def fit(signals, n_atoms, nonzeros):
            start = random.standard_normal((n_atoms, signals.shape[1]))
            options = SETTINGS[name] | ({"dict_init": start} if name == "Gaussian start" else {})
            return tl.KSVD(n_atoms, nonzeros, n_jobs=1, random_state=seed, **options).fit(signals)

        model = fit(train, 256, 8)
        errors = test - tl.sparse_encode(test, model.components_, 8, n_jobs=1) @ model.components_
        row = {"setting": name, "training RMSE": model.error_[-1]}
        row["test RMSE"] = np.sqrt(np.mean(errors**2))
        for level, signals in planted.items():
            overlaps = np.abs(atoms @ fit(signals, 50, 3).components_.T)
            row[f"recovered, {level} dB"] = np.mean(overlaps.max(axis=1) > 0.99)
        return pd.DataFrame([row])

    fits = run_cases(measure, list(product(args.settings, args.seeds)), None)
    print(fits.groupby("setting", sort=False).mean().round(5).to_string())


if __name__ == "__main__":
    main()
