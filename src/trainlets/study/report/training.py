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
from trainlets.learning.schedule import Schedule
from trainlets.learning.settings import make_schedule
from trainlets.runtime.atomic_files import atomic_write
from trainlets.runtime.memory import peak_memory
from trainlets.study.processor import processor_name
from trainlets.study.report.parts import with_parts_made
from trainlets.study.report.plan import Run
from trainlets.study.report.projection import TIMED, TimingStep, projected_seconds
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
    learned = run.quick_way if run.projected else run
    learner = make_learner(learned, len(train), threads, device=device)
    own_threads, own_gram = 1 if run.serial else threads, run.settings.get("use_gram")
    if run.projected:
        n_steps = _schedule(learner, len(train)).n_steps
        learner.update = TimingStep(n_steps, run.projected, own_threads, own_gram)
    if pacer is not None:
        learner.max_time = float(pacer["seconds"].max())
    # A checkpoint from other settings, data or code has another name, and is never opened.
    code = learner_fingerprints(run, device)
    identity = (run, learner.max_time, train.fingerprint, test.fingerprint, code)
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]
    learner.checkpoint = str(checkpoints / f"{key}.npz")
    processor = _processors_so_far(checkpoints / f"{key}.txt")
    learner.fit(train, test=test)
    if run.projected:
        learner.update, timed = run.settings["update"], learner.notes_.pop(TIMED)
    save(learner, model)
    shutil.rmtree(checkpoints)

    about = {"group": run.group, "label": run.label, "seed": run.seed}
    about |= {"threads": own_threads, "device": device, "gram": learner.use_gram_}
    about |= {"processor": processor, "projected": bool(run.projected)}
    measures = {"cleared": _clearings(learner, len(train)), "peak_mb": peak_memory() // 10**6}
    history = pd.DataFrame(about | learner.history_ | measures)
    if not run.projected:
        return history
    return history.assign(
        quick_seconds=history["seconds"],
        quick_threads=threads,
        quick_gram=learner.use_gram_,
        timed_seconds=timed,
        seconds=projected_seconds(history, timed),
        gram=learner.use_gram_ if own_gram is None else own_gram,
        # The process held the run and its copy, so its peak is that of neither setting.
        peak_mb=np.nan,
    )


def _processors_so_far(file: Path) -> str:
    """Name every model of CPU that has had the run, since a resumed clock is of them all."""
    resumes = file.exists() and file.with_suffix(".npz").exists()
    earlier = file.read_text().splitlines() if resumes else []
    names = sorted({*earlier, processor_name()})
    with atomic_write(file) as written:
        written.write("\n".join(names).encode())
    return " and ".join(names)


def _schedule(learner: OSDL, n_faces: int) -> Schedule:
    return make_schedule(learner.get_params(deep=False), n_faces, learner.n_sweeps, seed=0)


def _clearings(learner: OSDL, n_faces: int) -> np.ndarray:
    """Which steps began with a clearing, even one that found nothing to replace."""
    clearing = learner.clearing
    if clearing == "auto":
        clearing = getattr(make_part("update", learner.update), "clearing", "worst")
    schedule = _schedule(learner, n_faces)
    due = [schedule.clears_after(step - 1) for step in learner.history_["step"]]
    return np.array(due) & (clearing != "keep")
