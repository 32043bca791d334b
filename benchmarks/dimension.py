"""How often the default penalties find a subspace's dimension: `python -m benchmarks.dimension`.

Each fit has its own seed, its own scale between 1e-12 and 1e12, and float32 or float64 by turns.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from trainlets.learning.size_reducing import SizeReducingKSVD
from trainlets.study.slides_data import add_noise, planted_signals
from trainlets.study.slides_replacement import run_cases


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(1000, 1005))
    parser.add_argument("--dimensions", type=int, nargs="+", default=range(2, 11))
    parser.add_argument("--decibels", type=int, nargs="+", default=[0, 5, 10, 15, 20])
    parser.add_argument("--missing", type=float, nargs="+", default=[0, 0.5])
    parser.add_argument("--samples", type=int, default=2000)
    parser.add_argument("--features", type=int, default=50)
    parser.add_argument("--nonzeros", type=int, default=8)
    parser.add_argument("--out", help="also write each fit's result to this CSV file")
    args = parser.parse_args()

    def fit(seed, dimension, decibels, missing):
        random = np.random.default_rng([seed, dimension, decibels + 100, int(100 * missing)])
        clean, _ = planted_signals(random, args.samples, args.features, dimension, dimension)
        signals = add_noise(random, clean, decibels) * 10 ** random.uniform(-12, 12)
        model = SizeReducingKSVD(100, args.nonzeros, n_jobs=1, random_state=seed).fit(
            signals.astype(np.float32 if seed % 2 else np.float64),
            mask=random.random(signals.shape) >= missing,
        )
        row = {"seed": seed, "dimension": dimension, "decibels": decibels, "missing": missing}
        return pd.DataFrame([row | {"found": model.n_components_}])

    cases = product(args.seeds, args.dimensions, args.decibels, args.missing)
    fits = run_cases(fit, list(cases), None)
    if args.out:
        fits.to_csv(args.out, index=False)
    fits["right"] = fits["found"] == fits["dimension"]
    print(fits.pivot_table("right", ["missing", "decibels"], "dimension", "sum").to_string())
    print(f"{fits['right'].sum()} of {len(fits)} right")
    if not fits["right"].all():
        print(fits[~fits["right"]].drop(columns="right").to_string(index=False))


if __name__ == "__main__":
    main()
