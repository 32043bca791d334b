"""The slides' claims, and the rules that judge them."""

import math
from functools import partial

import numpy as np
import pandas as pd

from trainlets.study.slides.final_errors import final_errors, summarise
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    INCONCLUSIVE,
    REPRODUCED,
    Claim,
    Finding,
    all_of,
    holds,
    judge,
    seed_spread,
)

CLASSIC = ["ksvd", "aksvd", "sgk"]
IN_EVERY_CELL = "in every case, by more than the spread of the runs' paired differences"


def _errors(tables: Tables) -> pd.DataFrame:
    """Final errors, with a column per strategy and a row per size, update and run."""
    final = final_errors(tables["replacement"])
    return final.pivot(index=["atoms", "update", "run"], columns="strategy", values="rmse")


def _lower(low: pd.Series, high: pd.Series) -> Finding:
    """Judge `low < high` in each case; the last level of their index is the run."""
    gaps = high - low
    cases = [case for _, case in gaps.groupby(level=gaps.index.names[:-1])]
    verdicts = [judge(case.mean(), seed_spread(case)) for case in cases]
    return Finding(
        f"{low.mean():.4f} against {high.mean():.4f} on average; "
        f"lower in {verdicts.count(REPRODUCED)} of {len(cases)} cases",
        seed_spread(*cases),
        len(cases[0]),
        all_of(verdicts),
    )


def _better_of(errors: pd.DataFrame, first: str, second: str) -> pd.Series:
    means = errors.groupby(level=["atoms", "update"]).transform("mean")
    return errors[first].where(means[first] <= means[second], errors[second])


def _substitution_matters(tables: Tables) -> Finding:
    errors = _errors(tables)
    return _lower(errors["Post"], errors["None"])


def _worst_signals_win(tables: Tables) -> Finding:
    errors = _errors(tables)
    return _lower(_better_of(errors, "Worst", "Post"), _better_of(errors, "None", "Random"))


def _random_beats_none(tables: Tables) -> Finding:
    errors = _errors(tables).query("update != 'nsgk'")
    return _lower(errors["Random"], errors["None"])


def _post_wins_when_large(tables: Tables) -> Finding:
    errors = _errors(tables).query("atoms == atoms.max()")
    return _lower(errors["Post"], errors["Worst"])


def _nsgk_copes_best(tables: Tables) -> Finding:
    errors = _errors(tables)["None"].unstack("update")
    return _lower(errors["nsgk"], errors[CLASSIC].min(axis=1))


def _updates_agree(tables: Tables) -> Finding:
    errors = _errors(tables)[["None", "Random", "Worst", "Post"]].stack().unstack("update")[CLASSIC]
    cells = errors.groupby(level=["atoms", "strategy"])
    gaps = cells.mean().max(axis=1) / cells.mean().min(axis=1) - 1
    spreads = (cells.std() / cells.mean()).mean(axis=1)
    # Only a gap over the limit needs to clear the runs' spread.
    verdicts = [
        REPRODUCED if gap <= 0.03 else judge(0.03 - gap, spread)
        for gap, spread in zip(gaps, spreads, strict=True)
    ]
    measured = f"at most {gaps.max():.1%} apart"
    return Finding(measured, spreads.mean(), int(cells.size().max()), all_of(verdicts))


def _digits(tables: Tables) -> Finding:
    table = summarise(tables["replacement"])
    ratios = (table["mean"] / table["published"]).dropna()
    measured = f"{ratios.min():.2f} to {ratios.max():.2f} times the published values"
    return Finding(
        measured if len(ratios) else "not run at the slides' sizes",
        table["spread"].mean(),
        int(table["runs"].max()),
        INCONCLUSIVE,
    )


def _never_picked_up(tables: Tables) -> Finding:
    kept = tables["replacement"].query("replacement == 'keep'")
    returns = kept.groupby(["atoms", "update", "run"])["revived"].sum()
    return Finding(
        f"kept atoms came back {returns.mean():.0f} times a fit, "
        f"in {(returns > 0).sum()} of {len(returns)} fits",
        seed_spread(*(case for _, case in returns.groupby(level=["atoms", "update"]))),
        kept["run"].nunique(),
        holds(returns.sum() == 0) if kept["unused"].any() else INCONCLUSIVE,
    )


def _last(table: pd.DataFrame, penalties: str = "calibrated") -> pd.DataFrame:
    return table[
        (table["iteration"] == table["iteration"].max()) & (table["penalties"] == penalties)
    ]


def _shrunken_size(tables: Tables) -> Finding:
    sizes, default = (_last(tables["shrinking"], p)["atoms"] for p in ("calibrated", "default"))
    measured = f"{sizes.mean():.1f} atoms ({default.mean():.1f} with the default penalties)"
    return Finding(measured, seed_spread(sizes), len(sizes), INCONCLUSIVE)


def _good_start(tables: Tables) -> Finding:
    final = _last(tables["shrinking"]).set_index(["penalties", "run"])
    return _lower(final["rmse"], final["plain_rmse"])


def _arrivals(table: pd.DataFrame, penalties: str) -> pd.Series:
    """The iteration from which each fit stays at the true dimension; infinite if it ends off it."""
    rows = table[table["penalties"] == penalties]
    wrong = rows["iteration"].where(rows["atoms"] != rows["true_atoms"], 0)
    last_wrong = wrong.groupby([rows["nonzeros"], rows["run"]]).max()
    return (last_wrong + 1.0).where(last_wrong < rows["iteration"].max(), math.inf)


def _dimension_found(tables: Tables, missing: bool, limit: int) -> Finding:
    table = tables["subspace"][(tables["subspace"]["missing"] > 0) == missing]
    arrivals, default = _arrivals(table, "calibrated"), _arrivals(table, "default")
    found = arrivals[np.isfinite(arrivals)]
    measured = "; ".join(
        f"{name} penalties: {np.isfinite(values).sum()} of {len(values)} fits"
        + (f", median iteration {values.median():g}" if np.isfinite(values.median()) else "")
        for name, values in (("calibrated", arrivals), ("default", default))
    )
    in_time = (
        len(found) >= 0.9 * len(arrivals) and arrivals.groupby("nonzeros").median().max() <= limit
    )
    return Finding(measured, seed_spread(found), table["run"].nunique(), holds(in_time))


def _svd_error(tables: Tables) -> Finding:
    errors = _last(tables["subspace"]).query("missing == 0").groupby("run")["svd_rmse"].first()
    return Finding(f"{errors.mean():.4f}", seed_spread(errors), len(errors), INCONCLUSIVE)


def _near_svd(tables: Tables) -> Finding:
    final = _last(tables["subspace"]).query("missing == 0")
    excess = (final["rmse"] / final["svd_rmse"] - 1).groupby(final["nonzeros"])
    means = final.groupby("nonzeros")["rmse"].mean()
    return Finding(
        ", ".join(f"{means[s]:.4f} (s = {s})" for s in means.index[::-1]),
        seed_spread(*(case for _, case in final.groupby("nonzeros")["rmse"])),
        final["run"].nunique(),
        all_of(judge(0.015 - case.mean(), seed_spread(case)) for _, case in excess),
    )


_TABLE, _SIZE = "Slides, RMSE table", "Slides, size reduction"
_FOUND = "With calibrated penalties, 90% of fits end at 4 atoms, at a median iteration of at most"
CLAIMS = [
    Claim(
        "slides-substitution-matters",
        _TABLE,
        "Substituting unused atoms has a significant impact on the error.",
        "Post 0.0160 against None 0.0264 on average",
        f"Post is below None at each size and update: {IN_EVERY_CELL}.",
        _substitution_matters,
    ),
    Claim(
        "slides-worst-signals-win",
        _TABLE,
        "Replacing unused atoms with the worst represented signals is the best approach.",
        "true of all 12 rows",
        f"The better of Worst and Post is below the better of None and Random: {IN_EVERY_CELL}.",
        _worst_signals_win,
    ),
    Claim(
        "slides-random-beats-none",
        _TABLE,
        "Random replacement is better than none for K-SVD, AK-SVD and SGK.",
        "0.0229 against 0.0281 on average",
        f"Random is below None at each size and update: {IN_EVERY_CELL}.",
        _random_beats_none,
    ),
    Claim(
        "slides-post-wins-when-large",
        _TABLE,
        "With the largest dictionary, Post is better than Worst.",
        "0.0113 against 0.0138 on average, at 512 atoms",
        f"Post is below Worst for each update: {IN_EVERY_CELL}.",
        _post_wins_when_large,
    ),
    Claim(
        "slides-nsgk-copes-best",
        _TABLE,
        "Without replacement NSGK has the lowest error.",
        "0.0213 against 0.0280 on average",
        f"Under None, which keeps atoms only for NSGK, it is below the rest: {IN_EVERY_CELL}.",
        _nsgk_copes_best,
    ),
    Claim(
        "slides-updates-agree",
        _TABLE,
        "K-SVD, AK-SVD and SGK reach nearly the same error.",
        "at most 2.4% apart",
        "Their means are within 3% in every cell; an excess counts only beyond the runs' spread.",
        _updates_agree,
    ),
    Claim(
        "slides-table-values",
        _TABLE,
        "The 48 final errors.",
        "0.011034 to 0.029836",
        "Always inconclusive: the authors used other photos, so only orderings can be judged.",
        _digits,
    ),
    Claim(
        "slides-never-picked-up",
        "Slides, replacement strategies",
        "Once an atom stops being used it never gets picked up again.",
        "never",
        "With unused atoms kept as they are, none that fell out of use is used later.",
        _never_picked_up,
    ),
    Claim(
        "slides-shrinks-to-54",
        _SIZE,
        "Twenty size-reducing iterations take 100 atoms to 54.",
        "54",
        "Calibrated, not a reproduction: data and penalties were chosen to give this number.",
        _shrunken_size,
    ),
    Claim(
        "slides-good-start",
        _SIZE,
        "Size reduction serves as a start for plain AK-SVD.",
        "a figure, with no value",
        "The final error is below that of AK-SVD alone with as many atoms and iterations, by more "
        "than the spread of the runs' paired differences.",
        _good_start,
    ),
    Claim(
        "slides-subspace-full",
        _SIZE,
        "On full data, 100 atoms shrink to the true 4 in under 10 iterations, with s = 8 and 4.",
        "under 10 iterations",
        f"{_FOUND} 9 for each s.",
        partial(_dimension_found, missing=False, limit=9),
    ),
    Claim(
        "slides-subspace-missing",
        _SIZE,
        "With half the entries missing, the true dimension is reached in about 5 iterations.",
        "about 5 iterations",
        f"{_FOUND} 7 for each s.",
        partial(_dimension_found, missing=True, limit=7),
    ),
    Claim(
        "slides-svd-error",
        _SIZE,
        "The rank-4 SVD's error.",
        "0.268",
        "Calibrated, not a reproduction: the noise level was chosen to give this number.",
        _svd_error,
    ),
    Claim(
        "slides-near-svd",
        _SIZE,
        "The learned subspace's error is close to the SVD's.",
        "0.271 (s = 8), 0.270 (s = 4), against 0.268",
        "The excess over the SVD is below 1.5% for each s, by more than the runs' spread.",
        _near_svd,
    ),
]
