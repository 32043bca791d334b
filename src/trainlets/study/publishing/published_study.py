"""From a published study's records back to the tables that figures and claims read."""

from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from trainlets.study.publishing import pictures
from trainlets.study.publishing.contents import (
    SLIDES,
    STUDY,
    Contents,
    baselines_path,
    lighter_path,
    run_path,
)
from trainlets.study.publishing.records import Record, read_record
from trainlets.study.report.data_summary import PARAMETER_FILES
from trainlets.study.report.evaluation import compression_curves
from trainlets.study.report.histories import summarise
from trainlets.study.report.names import PUBLISHED_RUN, Label, Table, next_atoms
from trainlets.study.report.plan import FACE_PIXELS, Experiment, Group, Run
from trainlets.study.report.published_similarity import beside_published
from trainlets.study.tables import read_table

_OF_DICTIONARIES = (Table.SIMILARITY, Table.NONZEROS, Table.ERRORS, Table.ATOMS, Table.USES)


class PublishedStudy:
    """A run counts once all of its seeds are there. Until then it is as if it had been dropped."""

    def __init__(self, folder: Path) -> None:
        self.config = read_table(folder / STUDY)["config"]
        self.contents = contents = Contents(self.config, folder)
        contents.check()
        self.records = {path: read_record(folder / path) for path in contents.published()}
        self.runs = {
            name: run
            for name, run in contents.runs.items()
            if all(run_path(run, seed) in self.records for seed in run.all_seeds)
        }
        self._lighter = [*map(lighter_path, contents.lighter_seeds)]
        self.lighter = contents.lighter * all(path in self.records for path in self._lighter)

    @cached_property
    def tables(self) -> dict[str, Any]:
        """By the stems of the files that the workflow would have written."""
        files = ["data.json", *PARAMETER_FILES.values()]
        tables = {Path(file).stem: read_table(self.contents.folder / file) for file in files}
        for experiment in Experiment:
            if runs := [run for run in self.runs.values() if run.experiment == experiment]:
                tables |= {kind.of(experiment): table for kind, table in self._of(runs).items()}
        if (similarity := tables.get(Table.SIMILARITY.of(Experiment.ONE))) is not None:
            tables["fig10_inner_products"] = beside_published(similarity)
        if self.lighter:
            points = pd.concat(self.records[path].tables["points"] for path in self._lighter)
            tables[Table.LIGHTER.of(Experiment.TWO)] = points.reset_index(drop=True)
        if SLIDES in self.records:
            tables |= {f"slides_{key}": each for key, each in self.records[SLIDES].tables.items()}
        return tables

    def provenance(self) -> Iterator[dict[str, object]]:
        for path, (about, *_) in self.records.items():
            # A run names the CPU that trained it, which need not be the one that published it.
            timed = [each for each in about["constants"].values() if "processor" in each]
            yield {
                "study": self.contents.name,
                "record": path,
                "commit": about["software"]["commit"],
                "processor": [*timed, about["machine"]][0]["processor"],
                "faces": about["faces"],
            }

    def _of(self, runs: Sequence[Run]) -> dict[Table, Any]:
        """The tables of one experiment's runs."""
        experiment, others = runs[0].experiment, list(self.runs.values())
        beside = [r for r in others if experiment == Experiment.BEYOND and r.name == PUBLISHED_RUN]
        tables: dict[Table, Any] = summarise(pd.concat(self._rows([*beside, *runs], "steps")), runs)
        # Figure 20 sets Experiment 2's pair beside Experiment 3's, on the same test faces.
        pair = [r for r in others if r.group == Group.TWO and r.label in (Label.SP, Label.OMP)]
        for kind in _OF_DICTIONARIES:
            joins = (experiment, kind) == (Experiment.THREE, Table.ERRORS)
            if rows := self._rows([*runs, *pair * joins], kind):
                tables[kind] = pd.concat(rows, ignore_index=True)
        if Table.ERRORS in tables and (baselines := self.records.get(baselines_path(experiment))):
            curves = compression_curves(tables[Table.ERRORS], baselines.tables["baselines"])
            tables[Table.COMPRESSION] = curves
        firsts = {run.label: self.records[run_path(run, run.seed)] for run in reversed(runs)}
        return tables | _pictures({key: each for key, each in firsts.items() if each.pictures})

    def _rows(self, runs: Sequence[Run], name: str) -> list[pd.DataFrame]:
        records = (self.records[run_path(run, seed)] for run in runs for seed in run.all_seeds)
        return [record.tables[name] for record in records if name in record.tables]


def _pictures(records: dict[str, Record]) -> dict[Table, Any]:
    """Join the pictures of the runs, which are given by label."""
    atoms: dict[str, np.ndarray] = {}
    rebuilt: dict[str, np.ndarray] = {}
    for label, (about, _, shown) in records.items():
        atoms[label] = shown[pictures.ATOMS]
        atoms[next_atoms(label)] = shown.get(pictures.NEXT_ATOMS, atoms[label][:0])
        faces, nonzeros = shown[pictures.REBUILT], np.array(about["rebuilt_nonzeros"])
        rebuilt |= {"originals": faces[:, 0], label: faces[:, 1:], "nonzeros": nonzeros}
        rebuilt["percent"] = 100 * nonzeros / FACE_PIXELS
    return {Table.ATOM_PICTURES: atoms, Table.RECONSTRUCTIONS: rebuilt} if records else {}
