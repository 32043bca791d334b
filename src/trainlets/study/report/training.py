"""Training one run, seed by seed."""

import hashlib
import shutil
from pathlib import Path
from typing import Any

import pandas as pd

from trainlets.faces.store.reading import Faces
from trainlets.io.models import save
from trainlets.learning.osdl import OSDL
from trainlets.study.report.plan import Run
from trainlets.study.report.training_code_hashes import learner_fingerprints


def train_run(
    run: Run,
    train: Faces,
    test: Faces,
    *,
    models: Path,
    checkpoints: Path,
    threads: int = 1,
    device: str = "cpu",
    pacer: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Train `run`, save a model per seed in `models`, and return a row per seed and step.

    `pacer` is the history of the run whose time this one gets. A killed run resumes from
    `checkpoints`; that folder is removed once every seed is done.
    """
    settings: dict[str, Any] = {**run.settings, "device": device}
    settings["n_jobs"] = 1 if run.serial else threads
    if pacer is not None:
        settings["max_time"] = float(pacer.groupby("seed")["seconds"].max().mean())
    # A checkpoint from other settings, data or code has another name, and is never opened.
    code = learner_fingerprints(run, device)
    identity = (run.settings, settings.get("max_time"), train.fingerprint, test.fingerprint, code)
    key = hashlib.sha256(repr(identity).encode()).hexdigest()[:16]

    histories = []
    for seed in range(run.seed, run.seed + run.seeds):
        model = OSDL(
            **settings,
            test_n_jobs=threads,
            checkpoint=str(checkpoints / f"{key}-seed{seed}.npz"),
            random_state=seed,
        ).fit(train, test=test)
        save(model, models / f"seed{seed}.npz")
        about = {"group": run.group, "label": run.label, "seed": seed}
        about |= {"threads": settings["n_jobs"], "device": device}
        histories.append(pd.DataFrame(about | model.history_))
        print(histories[-1].dropna(subset="test_rmse").to_string(index=False), flush=True)
    if checkpoints.exists():
        shutil.rmtree(checkpoints)
    return pd.concat(histories, ignore_index=True)
