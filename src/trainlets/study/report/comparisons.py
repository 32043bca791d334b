"""The one rule by which the report's claims compare two sets of runs."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from trainlets.study.verdicts import Finding, all_of, judge, seed_spread

# The least difference that counts, as a share of the larger value. Errors and other means over
# many pixels are steady; times and counts are not.
STEADY = 0.01
NOISY = 0.1
DEVIATIONS = 2


def margin_in_words(floor: float) -> str:
    return f"by more than {DEVIATIONS} × the seeds' spread and more than {floor:.0%}"


@dataclass(frozen=True)
class Pair:
    """Two means, of which a claim says that the first is lower."""

    lower: float
    higher: float
    spread: float
    seeds: int

    def verdict(self, floor: float) -> str:
        least = floor * max(abs(self.lower), abs(self.higher))
        return judge(self.higher - self.lower, DEVIATIONS * self.spread, least)

    def __str__(self) -> str:
        return f"{self.lower:.4g} against {self.higher:.4g}"


def pair(
    table: pd.DataFrame,
    column: str,
    lower: Sequence[Hashable],
    higher: Sequence[Hashable],
    by: str | list[str] = "label",
) -> Pair:
    """Compare `column` between two sets of runs, which `by` names, in a row per run and seed.

    The spread is that of the runs compared; if none was repeated, that of the table's others.
    """
    runs = {name: rows.to_numpy() for name, rows in table.groupby(by)[column]}
    compared = [runs[name] for name in (*lower, *higher)]
    spread = seed_spread(*compared)
    if np.isnan(spread):
        spread = seed_spread(*runs.values())
    means = [values.mean() for values in compared]
    first, second = float(np.mean(means[: len(lower)])), float(np.mean(means[len(lower) :]))
    return Pair(first, second, spread, min(map(len, compared)))


def finding(measured: str, pairs: Iterable[Pair], verdict: str) -> Finding:
    """Report the largest spread and the fewest seeds among `pairs`."""
    pairs = list(pairs)
    spread = float(np.fmax.reduce([each.spread for each in pairs]))
    return Finding(measured, spread, min(each.seeds for each in pairs), verdict)


def all_lower(what: str, pairs: dict[str, Pair], floor: float) -> Finding:
    """Judge a claim that holds only if every one of the named `pairs` does."""
    measured = "; ".join(f"{each} {name}".strip() for name, each in pairs.items())
    verdict = all_of(each.verdict(floor) for each in pairs.values())
    return finding(f"{what} {measured}", pairs.values(), verdict)
