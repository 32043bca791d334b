"""The faces that each run trains on and is tested on."""

from collections.abc import Mapping
from typing import Any

from trainlets.faces.splits import Split
from trainlets.faces.store.reading import Faces, load_faces
from trainlets.study.report.plan import Experiment, Run, faces_needed, plan_runs


def check_enough(split: Split, config: Mapping[str, Any]) -> None:
    """Raise unless every run of the study has its faces.

    Each job asks for itself. As a rule of its own, a change to one run's needs would retrain all.
    """
    train, test = faces_needed(plan_runs(config).values())
    split.train(train)
    split.test(test)


def training_faces(split: Split, run: Run) -> Faces:
    available = split.n_train * (1 + run.mirror)
    return split.train(min(run.train, available) if run.train_at_most else run.train, run.mirror)


def unseen_faces(split: Split, run: Run, cfd: str | None) -> Faces:
    """Return the run's test faces: for Experiment 3 those of the store `cfd`, if there is one."""
    if not cfd or run.experiment != Experiment.THREE:
        return split.test(run.test)
    return load_faces(cfd)
