"""What each experiment was run on: its parameter table, and the stamp on its figures."""

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from trainlets.faces.photos.public_collections import COLLECTIONS
from trainlets.faces.splits import Split
from trainlets.study.report.descriptions import describe_part
from trainlets.study.report.names import ALL_FACES, BOTH_EXPERIMENTS
from trainlets.study.report.parts import ROLES
from trainlets.study.report.plan import Experiment, Group, Run
from trainlets.study.report.train_test_faces import training_faces, unseen_faces

_SOURCES = {name: collection.title for name, collection in COLLECTIONS.items()}
_SOURCES |= {"megaface": "MegaFace", "utk": "UTKFace"}
PARAMETER_FILES = {Experiment.ONE: "fig05_parameters.csv", Experiment.TWO: "fig12_parameters.csv"}


def parameter_tables(runs: Sequence[Run], split: Split, cfd: str | None) -> dict[str, pd.DataFrame]:
    """The tables of Figures 5 and 12, by the names of their files."""
    return {
        file: parameter_table([run for run in runs if run.experiment == experiment], split, cfd)
        for experiment, file in PARAMETER_FILES.items()
    }


def parameter_table(runs: Sequence[Run], split: Split, cfd: str | None) -> pd.DataFrame:
    """Return a row per run, with its faces and every setting."""
    rows = []
    for run in runs:
        faces = {
            "train": len(training_faces(split, run)),
            "test": len(unseen_faces(split, run, cfd)),
        }
        pace = {"seeds": run.seeds, "threads": "one" if run.serial else "all"}
        if any(each.projected for each in runs):
            pace["clock"] = "projected" if run.projected else "measured"
        settings = run.settings | {role: describe_part(run.settings[role]) for role in ROLES}
        settings["n_sweeps"] = run.sweeps_over(faces["train"])
        gram = run.settings.get("use_gram")
        settings["use_gram"] = "automatic" if gram is None else "yes" if gram else "no"
        settings["clearing_subset"] = settings.get("clearing_subset") or settings["n_components"]
        rows.append({"group": run.group, "label": run.label} | faces | pace | settings)
    return pd.DataFrame(rows or {"group": [], "label": []}).convert_dtypes()


def describe_data(
    runs: Sequence[Run], split: Split, cfd: str | None, summary: Mapping[str, Any]
) -> dict[str, Any]:
    """Add to the face store's `summary` a sentence on each group's data, and its sizes."""
    source = ", ".join(_SOURCES.get(name, name) for name in summary["sources"])
    people = f" of {summary['people']:,} people" if summary["people"] else ", nobody named"
    stamps = {ALL_FACES: f"{source}: {summary['faces']:,} faces{people}"}
    sizes: dict[str, tuple[int, int]] = {}
    for run in runs:
        train, test = len(training_faces(split, run)), len(unseen_faces(split, run, cfd))
        notes = ["mirrored copies included"] * run.mirror
        notes += [f"{run.train - train:,} short of {run.train:,}"] * (train < run.train)
        tested = "of CFD" if cfd and run.experiment == Experiment.THREE else _held_out(split, test)
        sizes.setdefault(run.group, (run.settings["n_components"], train))
        counts = "m = {n_components:,}, k = {atom_nonzeros}, p = {n_nonzero_coefs}"
        stamps.setdefault(
            run.group,
            f"{source} · {counts.format_map(run.settings)}\n"
            f"{train:,} training faces{_aside(notes)}, {test:,} test faces {tested}",
        )
    if Group.TWO in sizes and Group.THREE in sizes:
        fewer = f"Experiment 2 trained on {sizes[Group.TWO][1]:,} of those faces"
        stamps[BOTH_EXPERIMENTS] = f"{stamps[Group.THREE]}\n{fewer}"
    return {"version": 1, **summary, "sizes": sizes, "stamps": stamps}


def _held_out(split: Split, test: int) -> str:
    named = split.count_named_tests(test)
    if named == test:
        return "of held-out people"
    return "held out by image" + _aside([f"{named:,} also by person"] * bool(named))


def _aside(notes: list[str]) -> str:
    return f" ({'; '.join(notes)})" if notes else ""
