"""The report's claims on what SP saves by holding no Gram matrix (§3.1, §4.3)."""

from functools import partial

from trainlets.study.intervals import NOISY, Comparison, conclude
from trainlets.study.report.claims.lookup import clocks_note, rows_of
from trainlets.study.report.claims.rivals import OUR_CODE
from trainlets.study.report.names import Label, Table
from trainlets.study.report.plan import Experiment, Group, RunName
from trainlets.study.tables import Tables
from trainlets.study.verdicts import Claim, Control, Finding, NotTestable, own_control

_REPORTS_ATOMS = 7000


def _sp_needs_less(tables: Tables, column: str, what: str, rival: Label) -> Finding:
    runs = [RunName(Group.LIGHTER, label) for label in (Label.SP, rival)]
    sides = [rows_of(tables, Table.LIGHTER, run) for run in runs]
    sp, other = (rows.pivot(index="seed", columns="atoms", values=column) for rows in sides)
    parts = {
        f"at {atoms:,} atoms": Comparison(sp[atoms], other[atoms], NOISY)
        for atoms in sp
        if atoms >= _REPORTS_ATOMS
    }
    if not parts:
        raise NotTestable(f"This study measures no dictionary of {_REPORTS_ATOMS:,} atoms or more.")
    is_time = column == "step_seconds"
    return conclude(what, parts, note=clocks_note(tables, Table.LIGHTER, runs) if is_time else "")


def _nonzeros(tables: Tables, more: str) -> str:
    first = tables[Table.LIGHTER.of(Experiment.TWO)].iloc[0]
    ours = first["atom_nonzeros"], first["n_nonzero_coefs"]
    sizes = "Run with k = {} and p = {}; the report had 491 and 655. ".format(*ours)
    return sizes * (ours != (491, 655)) + more


_memory = partial(_sp_needs_less, column="peak_mb", what="Peak MB, SP against OMP")

CLAIMS = [
    Claim(
        "sp-is-lighter",
        "Report §3.1 and §4.3",
        "Low memory is SP's fundamental advantage over OMP.",
        "no figure given",
        "From the report's 7,000 atoms up, training by SP with no Gram matrix peaks at over 10% "
        "less memory than by OMP with one.",
        partial(_memory, rival=Label.OMP_PARALLEL),
        Control(
            "With no Gram matrix in either", partial(_memory, rival=Label.OMP_NO_GRAM_PARALLEL)
        ),
        partial(
            _nonzeros,
            more="The peak is the whole process's, with its dense momentum. A null control agrees "
            "with the report, which puts the saving down to the Gram matrix.",
        ),
    ),
    Claim(
        "no-gram-saves-time",
        "Report §3.1",
        "SP saves much computation by not keeping the Gram matrix up to date.",
        "no figure given",
        "From the report's 7,000 atoms up, a step by SP takes over 10% less time without the "
        "matrix than with it.",
        partial(
            _sp_needs_less,
            column="step_seconds",
            what="Seconds a step, without against with",
            rival=Label.SP_GRAM,
        ),
        own_control("the Gram matrix"),
        partial(_nonzeros, more=OUR_CODE),
    ),
]
