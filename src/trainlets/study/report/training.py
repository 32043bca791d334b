"""Training one seed of a run."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trainlets.faces.store.reading import Faces
from trainlets.io.models import save
from trainlets.learning.osdl import OSDL
from trainlets.learning.part_registry import make_part
from trainlets.learning.settings import make_schedule
from trainlets.runtime.memory import peak_memory
from trainlets.study.report.parts import with_parts_made
from trainlets.study.report.plan import Run
from trainlets.study.report.training_code_hashes import learner_fingerprints


def make_learner(run: Run, n_faces: int, threads: int, **settings: Any) -> OSDL:
    """The learner for the run's first seed."""
    own = {"n_sweeps": run.sweeps_over(n_faces), "n_jobs": 1 if run.serial else threads}
    settings = with_parts_made(run.settings) | own | settings
    return OSDL(**settings, test_n_jobs=threads, random_state=run.seed)


def train_run(
    run: Run,
    train: Faces,
    test: Faces,
    *,
    model: Path,
    checkpoints: Path,
    threads: int = 1,
    device: str = "cpu",
    pacer: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Train the first seed of `run`, save it as `model`, and return a row per step.

    `pacer` is the history of the run whose time this one gets. A killed run resumes from the
    folder `checkpoints`, which is removed at the end.
    """
    learner = make_learner(run, len(train), threads, device=device)
    if pacer is not None:
        learner.max_time = float(pacer["seconds"].max())
    # A checkpoint from other settings, data or code has another name, and is never opened.
    code = learner_fingerprints(run, device)
    identity = (run, learner.max_time, train.fingerprint, test.fingerprint, code)
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    learner.checkpoint = str(checkpoints / f"{key}.npz")
    save(learner.fit(train, test=test), model)
    if checkpoints.exists():
        shutil.rmtree(checkpoints)

    about = {"group": run.group, "label": run.label, "seed": run.seed}
    about |= {"threads": learner.n_jobs, "device": device, "gram": learner.use_gram_}
    measures = {"cleared": _clearings(learner, len(train)), "peak_mb": peak_memory() // 10**6}
    return pd.DataFrame(about | learner.history_ | measures)


def _clearings(learner: OSDL, n_faces: int) -> np.ndarray:
    """Which steps began with a clearing, even one that found nothing to replace."""
    clearing = learner.clearing
    if clearing == "auto":
        clearing = getattr(make_part("update", learner.update), "clearing", "worst")
    schedule = make_schedule(learner.get_params(deep=False), n_faces, learner.n_sweeps, seed=0)
    due = [schedule.clears_after(step - 1) for step in learner.history_["step"]]
    return np.array(due) & (clearing != "keep")
