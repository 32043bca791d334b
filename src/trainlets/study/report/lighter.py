"""The memory and the time of a training step, against the number of atoms."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd

from trainlets.runtime.memory import peak_memory
from trainlets.study.report.plan import Run
from trainlets.study.report.training import make_learner

_SMALL = {"n_components": 32, "n_nonzero_coefs": 4, "batch_size": 8}


def measure_lighter(runs: Sequence[Run], faces: np.ndarray, threads: int) -> pd.DataFrame:
    """Train each run's first seed on `faces`, in a process of its own: a row for each."""
    small = [_small(run) for run in {run.label: run for run in runs}.values()]
    # The compiler's own memory must not count, so it does its work in another process first.
    _apart(small, faces, threads)
    # Loaded once here, the kernels serve every point. One thread leaves no pool to a fork.
    for run in small:
        _measure(run, faces, 1)
    rows = []
    for run in runs:
        rows.append(_apart([run], faces[: run.train], threads))
        print(rows[-1], flush=True)
    return pd.DataFrame(rows)


def _small(run: Run) -> Run:
    return replace(run, settings=run.settings | _SMALL, steps=1)


def _apart(runs: Sequence[Run], faces: np.ndarray, threads: int) -> dict[str, object]:
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        return [pool.submit(_measure, run, faces, threads).result() for run in runs][-1]


def _measure(run: Run, faces: np.ndarray, threads: int) -> dict[str, object]:
    learner = make_learner(run, len(faces), threads).fit(faces)
    return {
        "group": run.group,
        "label": run.label,
        "seed": run.seed,
        "atoms": run.settings["n_components"],
        **{name: run.settings[name] for name in ("atom_nonzeros", "n_nonzero_coefs")},
        "gram": learner.use_gram_,
        "threads": learner.n_jobs,
        "peak_mb": peak_memory() // 10**6,
        # The last, since the first also draws the atoms and meets every page of memory.
        "step_seconds": np.diff(learner.history_["seconds"], prepend=0)[-1],
    }
