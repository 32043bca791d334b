"""The report's claims on its data (§4.1) and on Experiment 1 (§4.2)."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from trainlets.study.report.comparisons import (
    DEVIATIONS,
    NOISY,
    STEADY,
    Pair,
    all_lower,
    finding,
    margin_in_words,
    pair,
)
from trainlets.study.report.names import (
    ATOMWISE,
    CLEARS_ALL,
    CLEARS_SUBSET,
    GLOBAL,
    HIGH_MINIMUM,
    LOW_MINIMUM,
    Label,
    Table,
)
from trainlets.study.report.plan import Experiment, Group
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    INCONCLUSIVE,
    REPRODUCED,
    Claim,
    Finding,
    all_of,
    judge,
    seed_spread,
)

_BOTH_K = {"at the lower k": Group.LOW_K, "at the higher k": Group.HIGH_K}
_LARGER = {"": Group.LARGER}
_COLLECTION = 960_728
# The report calls its own differences insignificant; the largest of them is 0.017.
_INSIGNIFICANT = 0.02


class _Measure(NamedTuple):
    table: Table
    column: str
    words: str
    floor: float


_ERROR = _Measure(Table.RESULTS, "test_rmse", "test RMSE", STEADY)
_TIME = _Measure(Table.RESULTS, "seconds", "seconds", NOISY)
_LIKENESS = _Measure(
    Table.SIMILARITY, "highest_50", "mean of the 50 highest inner products", STEADY
)


def _pairs(
    tables: Tables,
    measure: _Measure,
    lower: Sequence[Label],
    higher: Sequence[Label],
    groups: Mapping[str, Group],
) -> dict[str, Pair]:
    table = tables[measure.table.of(Experiment.ONE)]
    return {
        words: pair(table[table["group"] == group], measure.column, lower, higher)
        for words, group in groups.items()
    }


def _lower(
    measure: _Measure,
    lower: Sequence[Label],
    higher: Sequence[Label],
    groups: Mapping[str, Group] = _BOTH_K,
) -> Callable[[Tables], Finding]:
    """Claim that the runs `lower` are below the runs `higher`, in each of `groups`."""
    return lambda tables: all_lower(
        measure.words, _pairs(tables, measure, lower, higher, groups), measure.floor
    )


def _collection_size(tables: Tables) -> Finding:
    faces = tables["data"]["faces"]
    verdict = REPRODUCED if faces >= _COLLECTION else INCONCLUSIVE
    return Finding(f"{faces:,} faces", math.nan, 1, verdict)


def _most_at_minimum(tables: Tables) -> Finding:
    table = tables[Table.NONZEROS.of(Experiment.ONE)]
    table = table[table["group"].isin(_BOTH_K.values()) & table["label"].isin(GLOBAL)]
    table = table.assign(at_least=table["atoms"] * (table["value"] == table["least"]))
    totals = table.groupby(["group", "label", "seed"])[["at_least", "atoms"]].sum()
    runs = (totals["at_least"] / totals["atoms"]).groupby(["group", "label"])
    spread, shares = seed_spread(*(values for _, values in runs)), runs.mean()
    verdict = all_of(judge(share - 0.5, DEVIATIONS * spread, STEADY) for share in shares)
    measured = f"{shares.min():.0%} to {shares.max():.0%} of the atoms, over D to G at both k"
    return Finding(measured, spread, int(runs.size().min()), verdict)


def _subset_matters_little(tables: Tables) -> Finding:
    pairs = _pairs(tables, _LIKENESS, CLEARS_ALL, CLEARS_SUBSET, _BOTH_K)
    gaps = {words: abs(each.higher - each.lower) for words, each in pairs.items()}
    verdict = all_of(
        judge(_INSIGNIFICANT - gap, DEVIATIONS * pairs[words].spread) for words, gap in gaps.items()
    )
    measured = "; ".join(f"{gap:.3f} {words}" for words, gap in gaps.items())
    return finding(f"a difference of {measured}", pairs.values(), verdict)


_AT_BOTH_K = f"{margin_in_words(STEADY)}, at both k."

CLAIMS = [
    Claim(
        "collection-size",
        "Report §4.1",
        "Cropping MegaFace, IMDB and WIKI gives about a million faces.",
        "960,728 faces",
        "The store holds at least as many. A smaller collection says nothing either way.",
        _collection_size,
    ),
    Claim(
        "new-beats-original",
        "Report §4.2, Figures 6 and 7",
        "The new implementation learns a substantially better dictionary than the original.",
        "B below A",
        f"B's final test RMSE is below A's {_AT_BOTH_K}",
        _lower(_ERROR, [Label.B], [Label.A]),
    ),
    Claim(
        "atomwise-beats-global",
        "Report §4.2, Figures 6 and 7",
        "Global hard thresholding falls behind atom-wise thresholding.",
        "B and C below D to G",
        f"The mean final test RMSE of B and C is below that of D to G {_AT_BOTH_K}",
        _lower(_ERROR, ATOMWISE, GLOBAL),
    ),
    Claim(
        "higher-minimum-is-better",
        "Report §4.2, Figures 6 and 7",
        "Global thresholding does better with a higher minimum per atom.",
        "F and G below D and E",
        f"The mean final test RMSE of F and G is below that of D and E {_AT_BOTH_K}",
        _lower(_ERROR, HIGH_MINIMUM, LOW_MINIMUM),
    ),
    Claim(
        "global-is-slower",
        "Report §4.2",
        "Choosing non-zeros across the dictionary takes longer than choosing them per atom.",
        "no figure given",
        f"B and C train in less time than D to G {margin_in_words(NOISY)}, at both k.",
        _lower(_TIME, ATOMWISE, GLOBAL),
    ),
    Claim(
        "full-clearing-beats-subset",
        "Report §4.2, Figures 6 and 7",
        "Clearing that inspects every atom does better than clearing a random subset.",
        "B, D and F below C, E and G",
        f"The mean final test RMSE of B, D and F is below that of C, E and G {_AT_BOTH_K}",
        _lower(_ERROR, CLEARS_ALL, CLEARS_SUBSET),
    ),
    Claim(
        "most-atoms-at-minimum",
        "Report §4.2, Figures 8 and 9",
        "Under global thresholding most atoms have the fewest non-zeros allowed.",
        "most atoms",
        f"In each of D to G, the share of atoms at the minimum exceeds a half {_AT_BOTH_K}",
        _most_at_minimum,
    ),
    Claim(
        "original-atoms-more-alike",
        "Report §4.2, Figure 10",
        "The original implementation leaves atoms more alike than the new one does.",
        "0.904 against 0.944 at k = 98; 0.868 against 0.927 at k = 327",
        f"The mean of the 50 highest inner products is lower over B to G than for A {_AT_BOTH_K}",
        _lower(_LIKENESS, ATOMWISE + GLOBAL, [Label.A]),
    ),
    Claim(
        "subset-atoms-more-alike",
        "Report §4.2, Figure 10",
        "Clearing a random subset leaves atoms more alike than clearing all.",
        "0.901 against 0.906 at k = 98; 0.864 against 0.872 at k = 327",
        "The mean of the 50 highest inner products is lower over B, D and F than over C, E and G "
        + _AT_BOTH_K,
        _lower(_LIKENESS, CLEARS_ALL, CLEARS_SUBSET),
    ),
    Claim(
        "subset-matters-little",
        "Report §4.2, Figure 10",
        "That difference in the atoms' similarity is not significant.",
        "0.005 at k = 98; 0.008 at k = 327",
        f"The difference is under {_INSIGNIFICANT} by more than {DEVIATIONS} × the seeds' spread, "
        "at both k.",
        _subset_matters_little,
    ),
    Claim(
        "atomwise-beats-global-larger",
        "Report §4.2, Figure 11",
        "With more faces and atoms, atom-wise thresholding still beats global thresholding.",
        "C below G",
        f"C's final test RMSE is below G's {margin_in_words(STEADY)}.",
        _lower(_ERROR, [Label.C], [Label.G], _LARGER),
    ),
]
