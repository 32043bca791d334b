"""Finding a run's rows in the tables, or saying that the study lacks them."""

from collections.abc import Callable, Iterable

import pandas as pd

from trainlets.study.report.names import Table
from trainlets.study.report.plan import Group, RunName, experiment_of
from trainlets.study.tables import Tables
from trainlets.study.verdicts import NotTestable

# Atoms and training faces.
_REPORTS_SIZES = {
    Group.LOW_K: (1500, 5150),
    Group.LARGER: (4000, 20_556),
    Group.TWO: (7000, 35_000),
    Group.THREE: (7000, 960_728),
}


def rows_of(tables: Tables, kind: Table, run: RunName) -> pd.DataFrame:
    table = tables.get(kind.of(experiment_of(run.group)))
    if table is not None:
        rows = table[(table["group"] == run.group) & (table["label"] == run.label)]
        if len(rows):
            return rows
    raise NotTestable(f"This study has no {kind} of the run {run}.")


def by_seed(tables: Tables, kind: Table, run: RunName, column: str) -> pd.Series:
    return rows_of(tables, kind, run).set_index("seed")[column]


def clocks_note(tables: Tables, kind: Table, runs: Iterable[RunName]) -> str:
    """Say which of the runs' clocks are projected, if they may be compared at all."""
    rows = pd.concat([rows_of(tables, kind, run) for run in runs])
    processors = sorted({name for cell in rows["processor"] for name in cell.split(" and ")})
    if len(processors) > 1:
        raise NotTestable(f"Its runs were timed on unlike processors: {'; '.join(processors)}.")
    projected = rows["label"][rows["projected"]].unique() if "projected" in rows else []
    return " ".join(f"The clock of {label} is projected." for label in projected)


def sizes_note(group: Group, more: str = "") -> Callable[[Tables], str]:
    """A note that says where the group's sizes are not the report's, and then `more`."""

    def note(tables: Tables) -> str:
        theirs = _REPORTS_SIZES[group]
        ours = tuple(tables["data"]["sizes"].get(group, theirs))
        sizes = "Run with {:,} atoms on {:,} faces; the report had {:,} on {:,}. "
        return (sizes.format(*ours, *theirs) * (ours != theirs) + more).strip()

    return note
