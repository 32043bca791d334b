"""How the claims of Experiments 2 and 3 compare a run of SP with one of OMP."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from trainlets.study.intervals import NOISY, STEADY, Comparison, conclude
from trainlets.study.report.claims.lookup import clocks_note, rows_of
from trainlets.study.report.names import Coder, Label, Table
from trainlets.study.report.plan import Group, RunName
from trainlets.study.tables import Tables
from trainlets.study.verdicts import Control, Finding, Measure, NotTestable

OUR_CODE = "Times are those of our code. The authors' Matlab may rank the pursuits otherwise."


class Rivals(NamedTuple):
    sp: RunName
    omp: RunName

    @classmethod
    def as_raced(cls, group: Group) -> "Rivals":
        return cls(RunName(group, Label.SP), RunName(group, Label.OMP))

    @classmethod
    def controlled(cls, group: Group) -> "Rivals":
        return cls(RunName(group, Label.SP_GRAM), RunName(group, Label.OMP_PARALLEL))

    def ordered(self, sp_first: bool) -> tuple[RunName, RunName]:
        return (self.sp, self.omp) if sp_first else (self.omp, self.sp)


def with_control(
    group: Group, measure: Callable[..., Finding], **options: Any
) -> tuple[Measure, Control]:
    """A measure of the report's pair of runs, and the same of the pair that controls it."""
    raced, controlled = (
        partial(measure, rivals=rivals, **options)
        for rivals in (Rivals.as_raced(group), Rivals.controlled(group))
    )
    return raced, Control("With the same sweeps, clearings, threads and Gram matrix", controlled)


def per(tables: Tables, run: RunName, amount: str, unit: str) -> pd.Series:
    """One column of the run's results over another, by seed."""
    rows = rows_of(tables, Table.RESULTS, run).set_index("seed")
    if not rows[unit].all():
        raise NotTestable(f"The run {run} is too short to have {unit}.")
    return rows[amount] / rows[unit]


def sp_is_quicker(tables: Tables, rivals: Rivals) -> Finding:
    sp, omp = (per(tables, run, "seconds", "sweeps") for run in rivals)
    note = clocks_note(tables, Table.RESULTS, rivals)
    return conclude("Seconds a sweep, SP against OMP", {"": Comparison(sp, omp, NOISY)}, note=note)


def atoms_measure_lower(
    tables: Tables, rivals: Rivals, column: str, what: str, sp_first: bool
) -> Finding:
    first, second = (
        rows_of(tables, Table.ATOMS, run).set_index("seed")[column]
        for run in rivals.ordered(sp_first)
    )
    return conclude(f"{what}, {in_order(sp_first)}", {"": Comparison(first, second, NOISY)})


def in_order(sp_first: bool) -> str:
    return "SP's against OMP's" if sp_first else "OMP's against SP's"


def by_count(
    tables: Tables,
    run: RunName,
    coder: Coder,
    column: str = "rmse",
    within: tuple[float, float] = (0, np.inf),
) -> pd.DataFrame:
    """A row per seed, and a column per count of non-zeros `within` times those of training."""
    rows = rows_of(tables, Table.ERRORS, run)
    rows = rows[(rows["coder"] == coder) & rows["of_training"].between(*within, inclusive="right")]
    if rows.empty:
        raise NotTestable("This study codes the faces at no ratio in that range.")
    return rows.pivot(index="seed", columns="nonzeros", values=column)


def on_average(first: pd.DataFrame, second: pd.DataFrame) -> Comparison:
    """Compare geometric means over the counts, so that each count weighs the same."""
    means = [np.exp(np.log(side).mean(axis=1)) for side in (first, second)]
    return Comparison(means[0], means[1], STEADY)


def compresses_better(
    tables: Tables,
    rivals: Rivals,
    coder: Coder,
    sp_first: bool,
    within: tuple[float, float] = (0, np.inf),
) -> Finding:
    sides = [by_count(tables, run, coder, within=within) for run in rivals.ordered(sp_first)]
    return conclude(f"Mean test RMSE, {in_order(sp_first)}", {"": on_average(*sides)})
