"""The one rule for both papers: a 95% interval of the difference between paired seeds."""

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import stdtrit

from trainlets.study.verdicts import Finding, Verdict, all_of

FEWEST_SEEDS = 3
# The least difference that counts, as a share of the larger mean. Errors and other means over
# many pixels are steady; times, memory and counts are not.
STEADY = 0.01
NOISY = 0.1
_MOST_PARTS_SHOWN = 3


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def interval(values: np.ndarray) -> Interval:
    """Student's 95% interval of the mean. With too few values its ends are NaN."""
    count = len(values)
    if count < FEWEST_SEEDS:
        return Interval(float(values.mean()) if count else math.nan, math.nan, math.nan)
    half = stdtrit(count - 1, 0.975) * values.std(ddof=1) / math.sqrt(count)
    return Interval(values.mean(), values.mean() - half, values.mean() + half)


@dataclass(frozen=True)
class Comparison:
    """Two values for each seed, of which a claim says that the first is lower by over `floor`."""

    first: pd.Series
    second: pd.Series
    floor: float
    # Half the width of the interval of a single seed, if other runs have lent one.
    margin: float = math.nan

    @cached_property
    def pairs(self) -> pd.DataFrame:
        return pd.DataFrame({"first": self.first, "second": self.second}).dropna()

    @property
    def differences(self) -> pd.Series:
        return self.pairs["second"] - self.pairs["first"]

    @cached_property
    def gain(self) -> Interval:
        """By how much the first is lower, as a share of the larger mean."""
        found = interval(self.differences.to_numpy() / (self.pairs.mean().abs().max() or 1))
        if math.isnan(self.margin):
            return found
        return Interval(found.mean, found.mean - self.margin, found.mean + self.margin)

    @property
    def margin_of_one(self) -> float:
        """The margin that these seeds would give to the gain of a single seed."""
        return (self.gain.high - self.gain.mean) * math.sqrt(len(self.pairs))

    @property
    def verdict(self) -> Verdict:
        if self.gain.low > self.floor:
            return Verdict.REPRODUCED
        return Verdict.NOT_REPRODUCED if self.gain.high < self.floor else Verdict.INCONCLUSIVE

    def __str__(self) -> str:
        first, second = (f"{float(f'{mean:.4g}'):,g}" for mean in self.pairs.mean())
        mean, low, high = (f"{share:z.1%}" for share in self.gain)
        ends = "" if math.isnan(self.gain.low) else f" [{low}, {high}]"
        return f"{first} against {second}, a gain of {mean}{ends}"


class Equality(Comparison):
    """Two values for each seed, of which a claim says that they are within `floor`."""

    @property
    def verdict(self) -> Verdict:
        _, low, high = self.gain
        if -self.floor < low and high < self.floor:
            return Verdict.REPRODUCED
        apart = low > self.floor or high < -self.floor
        return Verdict.NOT_REPRODUCED if apart else Verdict.INCONCLUSIVE


def conclude(
    what: str,
    parts: Mapping[str, Comparison],
    combine: Callable[[Iterable[Verdict]], Verdict] = all_of,
    note: str = "",
) -> Finding:
    """Judge a claim by its `parts`, each named by where it was measured."""
    verdicts = [part.verdict for part in parts.values()]
    shown, tally = list(parts), ""
    if len(parts) > _MOST_PARTS_SHOWN:
        ranked = sorted(parts, key=lambda name: parts[name].gain.mean)
        shown = [ranked[0], ranked[-1]]
        held, failed = map(verdicts.count, (Verdict.REPRODUCED, Verdict.NOT_REPRODUCED))
        tally = f" holds in {held} of {len(parts)} cases and fails in {failed}. The extremes:"
    measured = "; ".join(f"{parts[name]} {name}".strip() for name in shown)
    seeds = min(len(part.pairs) for part in parts.values())
    lacks_interval = any(math.isnan(part.gain.low) for part in parts.values())

    def with_margin(margin: float, words: str) -> Finding:
        lent = {name: replace(part, margin=margin) for name, part in parts.items()}
        return conclude(what, lent, combine, f"{words} {note}")

    return Finding(
        f"{what}:{tally} {measured}",
        combine(verdicts),
        seeds,
        float(np.fmax.reduce([part.differences.std() for part in parts.values()])),
        (f"An interval needs {FEWEST_SEEDS} paired seeds. " * lacks_interval + note).strip(),
        float(np.max([part.margin_of_one for part in parts.values()])),
        with_margin,
    )
