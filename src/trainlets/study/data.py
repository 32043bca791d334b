"""The faces that each run trains on and is tested on."""

from trainlets.faces.splits import Split
from trainlets.faces.store import Faces, load_faces
from trainlets.study.plan import Run


def training_faces(split: Split, run: Run) -> Faces:
    available = split.n_train * (1 + run.mirror)
    return split.train(min(run.train, available) if run.train_at_most else run.train, run.mirror)


def unseen_faces(split: Split, run: Run, cfd: str | None) -> Faces:
    """Return the run's test faces: for Experiment 3 those of the store `cfd`, if there is one."""
    if not cfd or run.experiment != "experiment3":
        return split.test(run.test)
    return load_faces(cfd)
