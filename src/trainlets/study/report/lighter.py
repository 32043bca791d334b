"""The memory and the time of a training step, against the number of atoms."""

from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from multiprocessing import get_context

import numpy as np
import pandas as pd

from trainlets.runtime.memory import peak_memory
from trainlets.study.processor import processor_name
from trainlets.study.report.plan import Run
from trainlets.study.report.training import make_learner

_FEW_FACES = {"batch_size": 8}
_SMALL = {"n_components": 32, "n_nonzero_coefs": 4, **_FEW_FACES}


def measure_lighter(runs: Sequence[Run], faces: np.ndarray, threads: int) -> pd.DataFrame:
    """Train each run's first seed on `faces`, in a process of its own: a row for each."""
    by_size = sorted(runs, key=lambda run: run.settings["n_components"])
    largest = {run.label: run for run in by_size}.values()
    small = [_brief(run, _SMALL) for run in largest]
    # The compiler's own memory must not count, so it does its work in another process first. Large
    # runs have kernels of their own.
    _apart([*small, *(_brief(run, _FEW_FACES) for run in largest)], faces, threads)
    # Loaded once here, the kernels serve every point. One thread leaves no pool to a fork.
    for run in small:
        _measure(run, faces, 1)
    rows = []
    for run in runs:
        rows.append(_apart([run], faces[: run.train], threads))
        print(rows[-1], flush=True)
    return pd.DataFrame(rows)


def _brief(run: Run, changes: dict[str, int]) -> Run:
    return replace(run, settings=run.settings | changes, steps=1)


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
        "processor": processor_name(),
        "peak_mb": peak_memory() // 10**6,
        # The last, since the first also draws the atoms and meets every page of memory.
        "step_seconds": np.diff(learner.history_["seconds"], prepend=0)[-1],
    }
