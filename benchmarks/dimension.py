"""How often the default penalties find a subspace's dimension: `python -m benchmarks.dimension`.

Each fit has its own seed, its own scale between 1e-12 and 1e12, and float32 or float64 by turns.
"""

import argparse
from itertools import product

import numpy as np
import pandas as pd

from trainlets.ksvd.size_reducing import SizeReducingKSVD
from trainlets.study.slides.data import add_noise, planted_signals
from trainlets.study.slides.replacement import run_cases

BASE = {
    "dimension": 6,
    "decibels": 10,
    "samples": 2000,
    "features": 50,
    "missing": 0.0,
    "atoms": 100,
    "nonzeros": 8,
    # The ratio of the noisiest feature's standard deviation to the quietest's.
    "uneven": 1,
}
RANGE = [
    {"missing": missing, "decibels": decibels, "dimension": dimension}
    for missing, decibels, dimension in product((0.0, 0.5), range(0, 21, 5), range(2, 11))
]
LIMITS = [
    {"atoms": None, "nonzeros": None},
    {"atoms": None, "nonzeros": None, "missing": 0.5},
    *({"decibels": decibels} for decibels in (-10, -15, 60)),
    *({"decibels": decibels, "missing": 0.5} for decibels in (-5, -10, 60)),
    *({"missing": missing} for missing in (0.7, 0.8, 0.9)),
    *({"samples": samples} for samples in (100, 30)),
    *({"samples": samples, "missing": 0.5} for samples in (200, 100)),
    *({"features": features} for features in (16, 10)),
    *({"features": features, "missing": 0.5} for features in (24, 16)),
    *({"dimension": dimension} for dimension in (15, 20)),
    {"dimension": 20, "nonzeros": 20},
    *({"uneven": uneven} for uneven in (1.5, 3)),
]


def find_dimension(seed, changes):
    case = argparse.Namespace(**BASE | changes)
    random = np.random.default_rng([seed, *repr(changes).encode()])
    clean, _ = planted_signals(random, case.samples, case.features, case.dimension, case.dimension)
    noise = add_noise(random, clean, case.decibels) - clean
    signals = clean + noise * np.geomspace(case.uneven**-0.5, case.uneven**0.5, case.features)
    model = SizeReducingKSVD(case.atoms, case.nonzeros, n_jobs=1, random_state=seed).fit(
        (signals * 10 ** random.uniform(-12, 12)).astype(np.float32 if seed % 2 else np.float64),
        mask=random.random(signals.shape) >= case.missing,
    )
    label = ", ".join(f"{name}={value}" for name, value in changes.items())
    found = {"found": model.n_components_, "right": model.n_components_ == case.dimension}
    return pd.DataFrame([vars(case) | {"case": label, "seed": seed} | found])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=range(3000, 3003))
    parser.add_argument("--limits", action="store_true", help=f"push {BASE} until it fails")
    args = parser.parse_args()
    cases = product(args.seeds, LIMITS if args.limits else RANGE)
    fits = run_cases(find_dimension, list(cases), None)
    if args.limits:
        print(fits.groupby("case", sort=False).agg({"right": "sum", "found": list}).to_string())
        return
    print(fits.pivot_table("right", ["missing", "decibels"], "dimension", "sum").to_string())
    print(f"{fits['right'].sum()} of {len(fits)} right")
    for miss in fits[~fits["right"]].itertuples():
        print(f"seed {miss.seed}, {miss.case}: found {miss.found}")


if __name__ == "__main__":
    main()
