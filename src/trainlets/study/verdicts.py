"""Claims, and the table of what was found for each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from enum import StrEnum
from typing import NamedTuple

import pandas as pd

from trainlets.study.tables import Tables

COLUMNS = [
    *("id", "source", "claim", "published", "measured", "spread", "seeds", "rule", "verdict"),
    *("control", "control_verdict", "note"),
]


class Verdict(StrEnum):
    REPRODUCED = "reproduced"
    NOT_REPRODUCED = "not reproduced"
    INCONCLUSIVE = "inconclusive"
    NOT_TESTABLE = "not testable here"


class NotTestable(Exception):
    """The study cannot bear the claim, for the reason given."""


@dataclass(frozen=True)
class Finding:
    """What was measured for a claim. `spread` is NaN where no run was repeated."""

    measured: str
    verdict: Verdict
    seeds: int = 0
    spread: float = math.nan
    note: str = ""
    # What its seeds can lend to a study of one seed: the widest margin of its parts.
    margin: float = math.nan
    # Judges it again within such a margin, and with the words that say so.
    with_margin: Callable[[float, str], "Finding"] | None = field(default=None, compare=False)


class Lender(NamedTuple):
    """Another study, whose seeds give the margins for runs that have only one."""

    name: str
    tables: Tables


Measure = Callable[[Tables], Finding]


@dataclass(frozen=True)
class Control:
    """The comparison with all else made equal. Without a `measure`, the claim's own is that."""

    words: str
    measure: Measure | None = None


@dataclass(frozen=True)
class Claim:
    """A paper's statement, with the rule that judges it in words and as code."""

    id: str
    source: str
    claim: str
    published: str
    rule: str
    measure: Measure
    control: Control | None = None
    # What a reader must know to weigh the verdict.
    note: str | Callable[[Tables], str] = ""


def own_control(difference: str) -> Control:
    return Control(f"The same comparison: its runs differ only in {difference}")


def all_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Judge a claim with several parts: one that fails sinks it, and all must hold."""
    found = set(verdicts)
    if Verdict.NOT_REPRODUCED in found:
        return Verdict.NOT_REPRODUCED
    return Verdict.REPRODUCED if found == {Verdict.REPRODUCED} else Verdict.INCONCLUSIVE


def any_of(verdicts: Iterable[Verdict]) -> Verdict:
    """Judge a claim that needs only one of its parts."""
    found = set(verdicts)
    if Verdict.REPRODUCED in found:
        return Verdict.REPRODUCED
    return Verdict.NOT_REPRODUCED if found == {Verdict.NOT_REPRODUCED} else Verdict.INCONCLUSIVE


def judge_claims(
    claims: Iterable[Claim], tables: Tables, lender: Lender | None = None
) -> pd.DataFrame:
    """Measure each claim and its control, and return the rows of `claims.csv`."""
    rows = [vars(claim) | _judge(claim, tables, lender) for claim in claims]
    return pd.DataFrame(rows, columns=COLUMNS)


def leave_unjudged(claims: Iterable[Claim], reason: str) -> pd.DataFrame:
    row = vars(Finding("", Verdict.NOT_TESTABLE, note=reason)) | {"control": ""}
    return pd.DataFrame([vars(claim) | row for claim in claims], columns=COLUMNS)


def _judge(claim: Claim, tables: Tables, lender: Lender | None) -> dict[str, object]:
    found = _measure(claim.measure, tables, lender)
    notes = [found.note]
    if found.measured:
        notes.append(claim.note if isinstance(claim.note, str) else claim.note(tables))
    row = vars(found) | {"spread": float(f"{found.spread:.2g}"), "control": ""}
    row["note"] = " ".join(filter(None, notes))
    if claim.control and claim.control.measure:
        control = _measure(claim.control.measure, tables, lender)
        said = ". ".join(filter(None, [control.measured, control.note]))
        words = f"{claim.control.words}: {said}"
        return row | {"control": words, "control_verdict": control.verdict}
    if claim.control and found.measured:
        return row | {"control": claim.control.words, "control_verdict": found.verdict}
    return row


def _measure(measure: Measure, tables: Tables, lender: Lender | None = None) -> Finding:
    try:
        found = measure(tables)
    except NotTestable as reason:
        return Finding("", Verdict.NOT_TESTABLE, note=str(reason))
    if lender and found.with_margin and found.seeds == 1 and found.verdict == Verdict.INCONCLUSIVE:
        lent = _measure(measure, lender.tables)
        if math.isfinite(lent.margin):
            words = f"One seed: the margin is borrowed from the {lent.seeds} of {lender.name}."
            return found.with_margin(lent.margin, words)
    return found
