"""Claims, and how a measurement becomes a verdict on one."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from trainlets.study.tables import Tables

REPRODUCED = "reproduced"
NOT_REPRODUCED = "not reproduced"
INCONCLUSIVE = "inconclusive"
COLUMNS = ["id", "source", "claim", "published", "measured", "spread", "seeds", "rule", "verdict"]


@dataclass(frozen=True)
class Finding:
    """What was measured for a claim. `spread` is NaN where no run was repeated."""

    measured: str
    spread: float
    seeds: int
    verdict: str


@dataclass(frozen=True)
class Claim:
    """A paper's statement, with the rule that judges it in words and as code."""

    id: str
    source: str
    claim: str
    published: str
    rule: str
    measure: Callable[[Tables], Finding]


def seed_spread(*groups: ArrayLike) -> float:
    """Pool the standard deviations of groups of repeats; NaN if no group has two."""
    repeats = [values for values in map(np.ravel, groups) if len(values) > 1]
    if not repeats:
        return math.nan
    squares = sum(np.sum((values - values.mean()) ** 2) for values in repeats)
    return math.sqrt(squares / sum(len(values) - 1 for values in repeats))


def judge(gain: float, spread: float, floor: float = 0.0) -> str:
    """Judge a difference that the claim says is positive.

    It counts, either way, only beyond both the seeds' `spread` and `floor`.
    """
    margin = np.fmax(spread, floor)
    if gain > margin:
        return REPRODUCED
    return NOT_REPRODUCED if gain < -margin else INCONCLUSIVE


def holds(condition: bool) -> str:
    """Judge a statement that is plainly true or false."""
    return REPRODUCED if condition else NOT_REPRODUCED


def all_of(verdicts: Iterable[str]) -> str:
    """Judge a claim with several parts: one that fails sinks it, and all must hold."""
    found = set(verdicts)
    if NOT_REPRODUCED in found:
        return NOT_REPRODUCED
    return REPRODUCED if found == {REPRODUCED} else INCONCLUSIVE


def judge_claims(claims: Iterable[Claim], tables: Tables) -> pd.DataFrame:
    """Measure each claim, and return the rows of `claims.csv`."""
    rows = [vars(claim) | vars(claim.measure(tables)) for claim in claims]
    frame = pd.DataFrame(rows, columns=COLUMNS)
    return frame.assign(spread=[float(f"{spread:.2g}") for spread in frame["spread"]])
