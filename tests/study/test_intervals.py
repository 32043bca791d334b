"""The rule that turns paired seeds into a verdict."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from trainlets.study.intervals import Comparison, Equality, conclude, interval
from trainlets.study.verdicts import Verdict, all_of, any_of

REPRODUCED, NOT_REPRODUCED, INCONCLUSIVE, _ = Verdict


def compare(first, second, floor=0.01, kind=Comparison):
    return kind(pd.Series(first, dtype=float), pd.Series(second, dtype=float), floor)


def rates(kind, gain, seeds, trials=600):
    """How often each verdict comes, when the true gain is known and the seeds share much noise."""
    random = np.random.default_rng(seeds)
    second = 100 + random.normal(0, 0.5, (trials, seeds))
    first = second - 100 * gain + random.normal(0, 0.3, (trials, seeds))
    verdicts = [compare(*pair, kind=kind).verdict for pair in zip(first, second, strict=True)]
    return pd.Series(verdicts).value_counts(normalize=True).reindex(list(Verdict), fill_value=0)


@pytest.mark.parametrize("count", [3, 4, 10])
def test_the_interval_is_that_of_a_t_test(count):
    values = np.random.default_rng(count).normal(size=count)
    expected = stats.ttest_1samp(values, 0).confidence_interval(0.95)
    assert interval(values)[1:] == pytest.approx(tuple(expected))


@pytest.mark.parametrize("seeds", [3, 10])
def test_a_gain_that_is_just_the_floor_is_called_each_way_one_time_in_forty(seeds):
    found = rates(Comparison, 0.01, seeds, trials=1500)
    assert found[[REPRODUCED, NOT_REPRODUCED]].tolist() == pytest.approx([0.025] * 2, abs=0.012)


def test_an_equality_that_just_fails_is_accepted_at_most_one_time_in_forty():
    assert rates(Equality, 0.01, 10)[REPRODUCED] < 0.04


@pytest.mark.parametrize(("gain", "right"), [(0.015, REPRODUCED), (0.005, NOT_REPRODUCED)])
def test_more_seeds_make_the_right_verdict_more_likely(gain, right):
    assert rates(Comparison, gain, 3)[right] < 0.6 < 0.95 < rates(Comparison, gain, 10)[right]


@pytest.mark.parametrize(
    ("kind", "first", "verdict"),
    [
        (Comparison, [9.23, 10.21, 11.22], REPRODUCED),
        (Comparison, [10.22, 11.23, 12.21], NOT_REPRODUCED),
        (Comparison, [11.2, 12.3, 13.2], NOT_REPRODUCED),
        (Comparison, [9.0, 11.5, 12.0], INCONCLUSIVE),
        (Comparison, [1.0, 2.0], INCONCLUSIVE),
        (Equality, [10.22, 11.23, 12.21], REPRODUCED),
        (Equality, [9.23, 10.21, 11.22], NOT_REPRODUCED),
        (Equality, [11.2, 12.3, 13.2], NOT_REPRODUCED),
        (Equality, [9.0, 11.5, 12.0], INCONCLUSIVE),
        (Equality, [10.23, 11.23], INCONCLUSIVE),
    ],
)
def test_a_verdict_follows_the_paired_differences_and_not_the_seeds_spread(kind, first, verdict):
    assert compare(first, [10.23, 11.23, 12.23], kind=kind).verdict == verdict


def test_seeds_are_paired_by_their_number_and_not_their_place():
    first = pd.Series({7: 70.0, 2: 2.0, 1: 1.0, 3: 3.0})
    found = conclude("Error", {"": Comparison(first, pd.Series({1: 2.0, 2: 3.0, 3: 4.0}), 0.01)})
    assert found.measured == "Error: 2 against 3, a gain of 33.3% [33.3%, 33.3%]"
    assert (found.seeds, found.verdict) == (3, REPRODUCED)


def test_counts_that_are_all_zero_show_no_gain():
    assert compare([0, 0, 0], [0, 0, 0]).verdict == NOT_REPRODUCED


def test_a_claim_of_several_parts_needs_them_all_or_any_one():
    assert all_of([REPRODUCED, REPRODUCED]) == any_of([NOT_REPRODUCED, REPRODUCED]) == REPRODUCED
    assert all_of([REPRODUCED, INCONCLUSIVE]) == all_of([]) == INCONCLUSIVE
    assert any_of([NOT_REPRODUCED, INCONCLUSIVE]) == INCONCLUSIVE
    assert all_of([REPRODUCED, INCONCLUSIVE, NOT_REPRODUCED]) == NOT_REPRODUCED
    assert any_of([NOT_REPRODUCED] * 2) == NOT_REPRODUCED
