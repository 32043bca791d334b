"""The slides' experiments on size reduction, with calibrated penalties and with the defaults.

The slides give neither data nor penalties. The calibrated ones were chosen to give their numbers.
"""

from collections.abc import Mapping
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trainlets.ksvd.fixed_size import KSVD
from trainlets.ksvd.size_reducing import SizeReducingKSVD
from trainlets.study.slides.data import add_noise, planted_signals
from trainlets.study.slides.replacement import run_cases

FIRST_SIZE = 100
REDUCING_ITERATIONS = 20
PLAIN_ITERATIONS = 30
TRUE_ATOMS = 50
TRUE_DIMENSION = 4
# This makes the error of the rank-4 SVD the slides' 0.268.
SUBSPACE_NOISE = 0.28
PENALTIES = ("calibrated", "default")


def run_shrinking(runs: int, n_jobs: int | None = None) -> pd.DataFrame:
    """Shrink 100 atoms and go on with AK-SVD, beside AK-SVD alone at the size that was reached."""
    return run_cases(_shrink, list(product(range(runs), PENALTIES)), n_jobs)


def run_subspace(runs: int, n_jobs: int | None = None) -> pd.DataFrame:
    """Find a subspace from all entries and from half of them, with 8 and with 4 non-zeros."""
    return run_cases(
        _find_subspace, list(product(range(runs), PENALTIES, (0, 0.5), (8, 4))), n_jobs
    )


def _shrink(run: int, penalties: str) -> pd.DataFrame:
    random = np.random.default_rng(run)
    clean, _ = planted_signals(random, 1500, 20, TRUE_ATOMS, 3)
    signals = add_noise(random, clean, 20).astype(np.float32)
    start = random.standard_normal((FIRST_SIZE, signals.shape[1]))
    calibrated = {"group_penalty": 1.0, "popularity": 0.1}
    reducer = _reducer(penalties, 3, start, run, calibrated).fit(signals)

    def plain(atoms: np.ndarray, iterations: int) -> KSVD:
        options: dict[str, Any] = {"update": "aksvd", "replacement": "post", "n_jobs": 1}
        return KSVD(None, 3, max_iter=iterations, dict_init=atoms, **options).fit(signals)

    size, total = reducer.n_components_, REDUCING_ITERATIONS + PLAIN_ITERATIONS
    # The control starts with as many atoms, and is cut to the same size with no penalty.
    whole = plain(start, REDUCING_ITERATIONS)
    uses = np.bincount(whole.transform(signals).indices, minlength=FIRST_SIZE)
    pruned = plain(whole.components_[np.argsort(-uses, kind="stable")[:size]], PLAIN_ITERATIONS)
    history = {
        "iteration": np.arange(total) + 1,
        "reducing": np.arange(total) < REDUCING_ITERATIONS,
        "atoms": np.append(reducer.sizes_, [size] * PLAIN_ITERATIONS),
        "rmse": np.append(reducer.error_, plain(reducer.components_, PLAIN_ITERATIONS).error_),
        "plain_rmse": plain(start[:size], total).error_,
        "pruned_rmse": np.append(whole.error_, pruned.error_),
    }
    case = {"run": run, "penalties": penalties, "true_atoms": TRUE_ATOMS}
    return pd.DataFrame(case | history).round(6)


def _find_subspace(run: int, penalties: str, missing: float, nonzeros: int) -> pd.DataFrame:
    random = np.random.default_rng(run)
    clean, _ = planted_signals(random, 2000, 50, TRUE_DIMENSION, TRUE_DIMENSION)
    signals = (clean + SUBSPACE_NOISE * random.standard_normal(clean.shape)).astype(np.float32)
    mask = random.random(signals.shape) >= missing
    start = random.standard_normal((FIRST_SIZE, signals.shape[1]))
    calibrated = {"group_penalty": 4.0, "popularity": 1.0, "min_score": 0.17 if missing else 0.28}
    reducer = _reducer(penalties, nonzeros, start, run, calibrated)

    rows = []
    for model in reducer.staged_fit(signals, mask=mask):
        codes = model.transform(signals, mask=mask if missing else None)
        squares = (signals - model.inverse_transform(codes)).astype(np.float64) ** 2
        rows.append((model.n_iter_, model.n_components_, squares.mean(), squares[mask].mean()))
    table = pd.DataFrame(rows, columns=["iteration", "atoms", "rmse", "observed_rmse"])
    table[["rmse", "observed_rmse"]] **= 0.5
    tail = np.linalg.svd(signals, compute_uv=False)[TRUE_DIMENSION:]
    case = {"run": run, "penalties": penalties, "missing": missing, "nonzeros": nonzeros}
    truth = {"true_atoms": TRUE_DIMENSION, "svd_rmse": float(np.sqrt(tail @ tail / signals.size))}
    return pd.DataFrame(case | truth | dict(table)).round(6)


def _reducer(
    penalties: str, nonzeros: int, start: np.ndarray, run: int, calibrated: Mapping[str, float]
) -> SizeReducingKSVD:
    chosen: dict[str, Any] = {**calibrated, "ridge": 1e-3, "merge": False}
    return SizeReducingKSVD(
        n_nonzero_coefs=nonzeros,
        max_iter=REDUCING_ITERATIONS,
        tol=0,
        dict_init=start,
        n_jobs=1,
        random_state=run,
        **(chosen if penalties == "calibrated" else {}),
    )
