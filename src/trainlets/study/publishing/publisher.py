"""Turning a study's finished jobs into records."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trainlets.faces.splits import Split
from trainlets.faces.store.overview import SAMPLES
from trainlets.faces.store.reading import Faces
from trainlets.runtime.types import PathLike
from trainlets.study.provenance import provenance
from trainlets.study.publishing import pictures
from trainlets.study.publishing.contents import (
    STUDY,
    Contents,
    baselines_path,
    run_path,
    without_folders,
)
from trainlets.study.publishing.records import VERSION, Record, write_record
from trainlets.study.report import evaluation
from trainlets.study.report.data_summary import describe_data, parameter_tables
from trainlets.study.report.figures import SAMPLES_FIGURE
from trainlets.study.report.names import Label, is_coded, next_atoms
from trainlets.study.report.plan import Experiment, Group, Run, coefficient_counts
from trainlets.study.report.train_test_faces import check_enough, training_faces, unseen_faces
from trainlets.study.tables import read_table, write_table


@dataclass(frozen=True)
class Publisher:
    """`root` is the workflow's folder, and `orl` the only faces that pictures are made of."""

    contents: Contents
    root: Path
    split: Split
    orl: Faces
    threads: int = 1

    def describe(self, summary: Mapping[str, Any]) -> None:
        """Write the study's settings and data. Raise if its records are of other faces."""
        config, folder = self.contents.config, self.contents.folder
        check_enough(self.split, config)
        for path, record in self.contents.published().items():
            if record["split"] != self._split_hash:
                raise ValueError(
                    f"{folder / path} was made from another split of the faces, so no new run "
                    "could be compared with it. Give the same photos, or choose another name"
                )
        runs = list(self.contents.runs.values())
        paths = ("photos", "megaface", "tables")
        shown: dict[str, Any] = {key: without_folders(config[key]) for key in paths}
        shown["faces"] = config["faces"] | {"models": without_folders(config["faces"]["models"])}
        shown["slides"] = self.contents.settings["slides"]
        shown["publish"] = config["publish"] | {"folder": None}
        write_table(describe_data(runs, self.split, None, summary), folder / "data.json")
        for file, table in parameter_tables(runs, self.split, None).items():
            write_table(table, folder / file)
        write_table({"version": VERSION, "config": {**config, **shown}}, folder / STUDY)
        if Experiment.ONE in config["publish"]["parts"]:
            figure = pictures.crediting_orl(SAMPLES_FIGURE, "Cropped as the study's photos were")
            samples = {"samples": read_table(self.orl.path / SAMPLES)}
            pictures.draw_compactly(figure, samples, config["scale"], folder.parents[1] / "figures")

    def publish_tables(self, path: str, tables: Mapping[str, pd.DataFrame]) -> None:
        self._write(path, Record({}, tables))

    def publish_baselines(self, experiment: str) -> None:
        first = self.contents.coded(experiment)[0]
        train = training_faces(self.split, first)[: self._evaluation["pca_faces"]]
        faces = np.asarray(unseen_faces(self.split, first, None))
        table = evaluation.baseline_curves(train, faces, self._counts)
        self.publish_tables(baselines_path(experiment), {"baselines": table})

    def publish_runs(
        self, runs: Sequence[Run], seed: int, histories: Sequence[PathLike], models: Sequence[str]
    ) -> None:
        """Measure one seed's dictionaries, which are too large to keep, and publish the runs."""
        measured: dict[str, Record] = {}
        for run, history, model in zip(runs, histories, models, strict=True):
            source = measured.get(run.same_run_as or "") or self._measure(run, seed, model)
            measured[run.label] = source
            tables = {"steps": read_table(history), **source.tables}
            tables = {name: table.assign(label=run.label) for name, table in tables.items()}
            shown = {file: source.pictures[file] for file in source.pictures if _has_pictures(run)}
            self._write(run_path(run, seed), Record(source.about, tables, shown))

    def _measure(self, run: Run, seed: int, model: str) -> Record:
        (loaded,) = evaluation.load_trained([run.at_seed(seed)], [model])
        trained = [replace(loaded, run=run)]
        if run.experiment == Experiment.ONE:
            structure = evaluation.atom_structure(trained)
            return Record({}, {name: table for name, table in structure.items() if len(table)})
        if not is_coded(run):
            return Record({}, {})
        faces = np.asarray(unseen_faces(self.split, run, None))
        options = {"n_jobs": self.threads, "device": self.contents.config["device"]}
        tables: dict[str, Any] = evaluation.atom_portraits(
            trained, faces, self._evaluation["atoms_shown"], **options
        )
        atoms = tables.pop("atom_pictures")
        tables["errors"] = evaluation.compression(trained, faces, self._counts, **options)
        tables = {name: table for name, table in tables.items() if len(table)}
        if seed != run.seed or not _has_pictures(run):
            return Record({}, tables)
        rebuilt = evaluation.reconstructions(trained, np.asarray(self.orl), self._counts, **options)
        shown = {
            pictures.ATOMS: pictures.halved(atoms[run.label]),
            pictures.REBUILT: np.hstack([rebuilt["originals"][:, None], rebuilt[run.label]]),
        }
        if run.name == (Group.TWO, Label.SP) and len(following := atoms[next_atoms(run.label)]):
            shown[pictures.NEXT_ATOMS] = pictures.halved(following)
        return Record({"rebuilt_nonzeros": rebuilt["nonzeros"].tolist()}, tables, shown)

    def _write(self, path: str, record: Record) -> None:
        made = provenance(self.root, {}, {})
        about = {"software": made["software"], "machine": made["machine"]}
        about |= {"faces": self.split.faces.fingerprint, "split": self._split_hash}
        about |= {"settings": self.contents.settings[path]} | record.about
        write_record(self.contents.folder / path, record._replace(about=about))

    @property
    def _evaluation(self) -> Mapping[str, Any]:
        return self.contents.config["evaluation"]

    @property
    def _counts(self) -> list[int]:
        return coefficient_counts(self._evaluation["percentages"])

    @property
    def _split_hash(self) -> str:
        """Of who is on which side, and not of the pixels, which another CPU may round apart."""
        sides = [side.tolist() for side in (self.split.train_indices, self.split.test_indices)]
        return hashlib.sha256(repr(sides).encode()).hexdigest()[:16]


def _has_pictures(run: Run) -> bool:
    """The report pictures only its own pair."""
    return run.group in (Group.TWO, Group.THREE) and run.label in (Label.SP, Label.OMP)
