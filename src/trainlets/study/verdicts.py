"""Claims, and the table of what was found for each."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import StrEnum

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


def judge_claims(claims: Iterable[Claim], tables: Tables) -> pd.DataFrame:
    """Measure each claim and its control, and return the rows of `claims.csv`."""
    return pd.DataFrame([vars(claim) | _judge(claim, tables) for claim in claims], columns=COLUMNS)


def leave_unjudged(claims: Iterable[Claim], reason: str) -> pd.DataFrame:
    row = vars(Finding("", Verdict.NOT_TESTABLE, note=reason)) | {"control": ""}
    return pd.DataFrame([vars(claim) | row for claim in claims], columns=COLUMNS)


def _judge(claim: Claim, tables: Tables) -> dict[str, object]:
    found = _measure(claim.measure, tables)
    notes = [found.note]
    if found.measured:
        notes.append(claim.note if isinstance(claim.note, str) else claim.note(tables))
    row = vars(found) | {"spread": float(f"{found.spread:.2g}"), "control": ""}
    row["note"] = " ".join(filter(None, notes))
    if claim.control and claim.control.measure:
        control = _measure(claim.control.measure, tables)
        words = f"{claim.control.words}: {control.measured or control.note}"
        return row | {"control": words, "control_verdict": control.verdict}
    if claim.control and found.measured:
        return row | {"control": claim.control.words, "control_verdict": found.verdict}
    return row


def _measure(measure: Measure, tables: Tables) -> Finding:
    try:
        return measure(tables)
    except NotTestable as reason:
        return Finding("", Verdict.NOT_TESTABLE, note=str(reason))
