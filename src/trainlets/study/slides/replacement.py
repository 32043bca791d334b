"""The slides' main experiment: every update with every replacement, on patches."""

from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd

from trainlets.ksvd.fixed_size import KSVD, Replacement, Update
from trainlets.ksvd.replacement import REPLACEMENTS
from trainlets.ksvd.sweep import RULES
from trainlets.runtime.threads import count_threads, parallel_for


def run_replacement(
    settings: Mapping[str, Any], pool: np.ndarray, n_jobs: int | None = None
) -> pd.DataFrame:
    """A row per run, size, update, replacement and iteration.

    A run's patches from `pool` and its Gaussian start serve every update and replacement.
    """

    def learn(run: int, atoms: int, update: Update, replacement: Replacement) -> pd.DataFrame:
        random = np.random.default_rng(run)
        patches = pool[random.permutation(len(pool))[: settings["patches"]]]
        model = KSVD(
            n_nonzero_coefs=settings["nonzeros"],
            update=update,
            replacement=replacement,
            max_iter=settings["iterations"],
            dict_init=random.standard_normal((atoms, patches.shape[1])),
            n_jobs=1,
            random_state=run,
        ).fit(patches)
        case = {"run": run, "atoms": atoms, "update": update, "replacement": replacement}
        history = {
            "rmse": model.error_.round(8),
            "unused": model.unused_,
            "revived": model.revived_,
        }
        return pd.DataFrame(case | {"iteration": np.arange(model.n_iter_) + 1} | history)

    cases = product(range(settings["runs"]), settings["atoms"], RULES, REPLACEMENTS)
    return run_cases(learn, list(cases), n_jobs)


def run_cases(
    experiment: Callable[..., pd.DataFrame], cases: Sequence[tuple], n_jobs: int | None
) -> pd.DataFrame:
    """Join the tables of all cases. A thread takes whole cases, since a sweep is serial."""
    tables = {}

    def run(index: int, _: int) -> None:
        tables[index] = experiment(*cases[index])

    parallel_for(run, len(cases), 1, count_threads(n_jobs))
    return pd.concat([tables[index] for index in range(len(cases))], ignore_index=True)
