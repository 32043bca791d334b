"""The slides' claims, and the rules that judge them."""

import itertools
import math
from collections.abc import Callable
from functools import partial

import numpy as np
import pandas as pd

from trainlets.study.intervals import FEWEST_SEEDS, STEADY, Comparison, Equality, conclude, interval
from trainlets.study.slides.final_errors import STRATEGIES, final_errors, summarise
from trainlets.study.tables import Tables
from trainlets.study.verdicts import (
    Claim,
    Control,
    Finding,
    Measure,
    NotTestable,
    Verdict,
    own_control,
)

_CLASSIC = ["ksvd", "aksvd", "sgk"]
_NEARLY_EQUAL = 0.03


def _errors(tables: Tables) -> pd.DataFrame:
    """Final errors, with a column per strategy and a row per size, update and run."""
    final = final_errors(tables["replacement"])
    return final.pivot(index=["atoms", "update", "run"], columns="strategy", values="rmse")


def _cases(
    first: pd.Series, second: pd.Series, floor: float = STEADY, kind: type[Comparison] = Comparison
) -> dict[str, Comparison]:
    """A comparison for each case. The last level of the index is the run."""
    both = pd.DataFrame({"first": first, "second": second}).reset_index().set_index("run")
    keys = list(both.columns[:-2])
    return {
        "at " + ", ".join(f"{key} {value}" for key, value in zip(keys, case, strict=True)): kind(
            rows["first"], rows["second"], floor
        )
        for case, rows in both.groupby(keys)
    }


def _better_of(errors: pd.DataFrame, first: str, second: str) -> pd.Series:
    means = errors.groupby(level=["atoms", "update"]).transform("mean")
    return errors[first].where(means[first] <= means[second], errors[second])


def _substitution_matters(tables: Tables, idle: str) -> Finding:
    errors = _errors(tables)
    return conclude(f"RMSE, Post against {idle}", _cases(errors["Post"], errors[idle]))


def _worst_signals_win(tables: Tables, idle: str) -> Finding:
    errors = _errors(tables)
    parts = _cases(_better_of(errors, "Worst", "Post"), _better_of(errors, idle, "Random"))
    return conclude(f"RMSE, Worst or Post against {idle} or Random", parts)


def _random_beats_none(tables: Tables, idle: str) -> Finding:
    errors = _errors(tables).query("update != 'nsgk'")
    return conclude(f"RMSE, Random against {idle}", _cases(errors["Random"], errors[idle]))


def _nsgk_copes_best(tables: Tables, idle: str) -> Finding:
    errors = _errors(tables)[idle].unstack("update")
    others = errors[_CLASSIC].stack().reorder_levels(["atoms", "update", "run"])
    own = errors["nsgk"].reindex(others.index.droplevel("update")).set_axis(others.index)
    return conclude(f"RMSE under {idle}, NSGK against another update", _cases(own, others))


def _against_none(measure: Callable[..., Finding]) -> tuple[Measure, Control]:
    """The slides' None also takes atoms away for good, except under NSGK."""
    kept = Control("With unused atoms kept under every update", partial(measure, idle="Keep"))
    return partial(measure, idle="None"), kept


def _post_wins_when_large(tables: Tables) -> Finding:
    errors = _errors(tables).query("atoms == atoms.max()")
    return conclude("RMSE, Post against Worst", _cases(errors["Post"], errors["Worst"]))


def _updates_agree(tables: Tables) -> Finding:
    errors = _errors(tables)[list(STRATEGIES)].stack().unstack("update")
    parts = {
        f"{case}, {first} against {second}": part
        for first, second in itertools.combinations(_CLASSIC, 2)
        for case, part in _cases(errors[first], errors[second], _NEARLY_EQUAL, Equality).items()
    }
    return conclude("RMSE of two updates", parts)


def _digits(tables: Tables) -> Finding:
    table = summarise(tables["replacement"])
    ratios = (table["mean"] / table["published"]).dropna()
    if ratios.empty:
        raise NotTestable("This study has none of the slides' sizes.")
    measured = (
        f"{ratios.min():.2f} to {ratios.max():.2f} times the published values, with a median of "
        f"{ratios.median():.2f}. The highest is {{strategy}} under {{update}} at {{atoms}} atoms"
    ).format_map(table.loc[ratios.idxmax()])
    return Finding(measured, Verdict.NOT_TESTABLE, int(table["runs"].max()))


def _never_picked_up(tables: Tables) -> Finding:
    kept = tables["replacement"].query("replacement == 'keep'")
    if not kept["unused"].any():
        raise NotTestable("At this study's sizes no atom goes unused.")
    returns = kept.groupby(["atoms", "update", "run"])["revived"].sum()
    by_run = returns.groupby("run").mean()
    mean, low, high = interval(by_run.to_numpy())
    measured = (
        f"Kept atoms came back in {(returns > 0).sum()} of {len(returns)} fits, {mean:.0f} times "
        "a fit" + f" [{low:.0f}, {high:.0f}]" * math.isfinite(low)
    )
    own = returns[returns.index.get_level_values("update") == "nsgk"]
    measured += f"; under NSGK, whose None keeps them, in {(own > 0).sum()} of {len(own)}"
    unrefuted = Verdict.REPRODUCED if len(by_run) >= FEWEST_SEEDS else Verdict.INCONCLUSIVE
    verdict = Verdict.NOT_REPRODUCED if returns.any() else unrefuted
    return Finding(measured, verdict, len(by_run), by_run.std())


def _last(table: pd.DataFrame, penalties: str = "calibrated") -> pd.DataFrame:
    return table[
        (table["iteration"] == table["iteration"].max()) & (table["penalties"] == penalties)
    ]


def _shrunken_size(tables: Tables) -> Finding:
    sizes, default = (_last(tables["shrinking"], p)["atoms"] for p in ("calibrated", "default"))
    measured = f"{sizes.mean():.1f} atoms ({default.mean():.1f} with the default penalties)"
    return Finding(measured, Verdict.NOT_TESTABLE, len(sizes), sizes.std())


def _good_start(tables: Tables, rival: str) -> Finding:
    final = _last(tables["shrinking"]).set_index("run")
    errors = Comparison(final["rmse"], final[rival], STEADY)
    return conclude("RMSE, shrunk first against AK-SVD alone", {"": errors})


def _arrivals(table: pd.DataFrame, penalties: str) -> pd.Series:
    """The iteration from which each fit stays at the true dimension; infinite if it ends off it."""
    rows = table[table["penalties"] == penalties]
    wrong = rows["iteration"].where(rows["atoms"] != rows["true_atoms"], 0)
    last_wrong = wrong.groupby([rows["nonzeros"], rows["run"]]).max()
    return (last_wrong + 1.0).where(last_wrong < rows["iteration"].max(), math.inf)


def _dimension_found(tables: Tables, missing: bool) -> Finding:
    table = tables["subspace"][(tables["subspace"]["missing"] > 0) == missing]
    measured = "; ".join(
        f"{name} penalties: {np.isfinite(values).sum()} of {len(values)} fits"
        + (f", median iteration {values.median():g}" if np.isfinite(values.median()) else "")
        for name in ("calibrated", "default")
        for values in [_arrivals(table, name)]
    )
    return Finding(f"The true size with {measured}", Verdict.NOT_TESTABLE, table["run"].nunique())


def _svd_error(tables: Tables) -> Finding:
    errors = _last(tables["subspace"]).query("missing == 0").groupby("run")["svd_rmse"].first()
    return Finding(f"{errors.mean():.4f}", Verdict.NOT_TESTABLE, len(errors), errors.std())


def _near_svd(tables: Tables) -> Finding:
    full, said = tables["subspace"].query("missing == 0"), []
    for name in ("calibrated", "default"):
        means = _last(full, name).groupby("nonzeros")[["rmse", "svd_rmse"]].mean()
        excess = (means["rmse"] / means["svd_rmse"] - 1)[::-1]
        errors = ", ".join(f"{share:z.1%} (s = {s})" for s, share in excess.items())
        said.append(f"{errors} with {name} penalties")
    return Finding(
        f"Above the SVD by {'; '.join(said)}", Verdict.NOT_TESTABLE, full["run"].nunique()
    )


_TABLE, _SIZE = "Slides, RMSE table", "Slides, size reduction"
_PHOTOS = "The slides give no data or set-up. Ours follows the author's toolbox, on other photos."
_READ = f"{_PHOTOS} The claim is read from the table, and not stated in words."
_MEASURED_ONLY = "Measured, and not judged."
_PENALTIES = (
    "The slides give no penalties, on which both the size and the iterations depend. A fit that "
    "ends at another size counts in the median as never arriving. The defaults add a merging step "
    "that the slides lack."
)
CLAIMS = [
    Claim(
        "slides-substitution-matters",
        _TABLE,
        "Substituting unused atoms has a significant impact on the error.",
        "Post 0.0160 against None 0.0264 on average",
        "Post is over 1% below None, at each size and update.",
        *_against_none(_substitution_matters),
        _PHOTOS,
    ),
    Claim(
        "slides-worst-signals-win",
        _TABLE,
        "Replacing unused atoms with the worst represented signals is the best approach.",
        "true of all 12 rows",
        "The better of Worst and Post is over 1% below the better of None and Random, at each size "
        "and update.",
        *_against_none(_worst_signals_win),
        f"{_PHOTOS} Worst alone loses to None in one row of the slides' own table, under NSGK.",
    ),
    Claim(
        "slides-random-beats-none",
        _TABLE,
        "Random replacement is better than none for K-SVD, AK-SVD and SGK.",
        "0.0229 against 0.0281 on average",
        "Random is over 1% below None, at each size and update.",
        *_against_none(_random_beats_none),
        _READ,
    ),
    Claim(
        "slides-post-wins-when-large",
        _TABLE,
        "With the largest dictionary, Post is better than Worst.",
        "0.0113 against 0.0138 on average, at 512 atoms",
        "Post is over 1% below Worst, for each update.",
        _post_wins_when_large,
        own_control("the replacement"),
        _READ,
    ),
    Claim(
        "slides-nsgk-copes-best",
        _TABLE,
        "Without replacement NSGK has the lowest error.",
        "0.0213 against 0.0280 on average",
        "Under None, NSGK is over 1% below each other update, at each size.",
        *_against_none(_nsgk_copes_best),
        _READ,
    ),
    Claim(
        "slides-updates-agree",
        _TABLE,
        "K-SVD, AK-SVD and SGK reach nearly the same error.",
        "at most 2.4% apart",
        "Each two are within 3% of each other, at each size and strategy.",
        _updates_agree,
        own_control("the update"),
        _READ,
    ),
    Claim(
        "slides-table-values",
        _TABLE,
        "The table's 48 final errors.",
        "0.011034 to 0.029836",
        _MEASURED_ONLY,
        _digits,
        note=f"{_PHOTOS} They can bear the table's orderings, but not its digits.",
    ),
    Claim(
        "slides-never-picked-up",
        "Slides, replacement strategies",
        "Once an atom stops being used it never gets picked up again.",
        "never",
        "With unused atoms kept as they are, none comes back into use. One return refutes it.",
        _never_picked_up,
        note="Except under NSGK the author's toolbox zeroes unused atoms, so none can come back.",
    ),
    Claim(
        "slides-shrinks-to-54",
        _SIZE,
        "Twenty size-reducing iterations take 100 atoms to 54.",
        "54",
        _MEASURED_ONLY,
        _shrunken_size,
        note="The data and the calibrated penalties were chosen to give this number.",
    ),
    Claim(
        "slides-good-start",
        _SIZE,
        "Size reduction serves as a start for plain AK-SVD.",
        "a figure, with no value",
        "The final error is over 1% below that of AK-SVD alone, with as many atoms and iterations.",
        partial(_good_start, rival="plain_rmse"),
        Control(
            "Against AK-SVD that also starts from 100 atoms, and keeps the most used",
            partial(_good_start, rival="pruned_rmse"),
        ),
        "The slides give no data, and say only that it can be used so. Ours are planted, and were "
        "chosen to shrink to 54 atoms, so this shows a case and no general gain.",
    ),
    Claim(
        "slides-subspace-full",
        _SIZE,
        "On full data, 100 atoms shrink to the true 4 in under 10 iterations, with s = 8 and 4.",
        "under 10 iterations",
        _MEASURED_ONLY,
        partial(_dimension_found, missing=False),
        note=_PENALTIES,
    ),
    Claim(
        "slides-subspace-missing",
        _SIZE,
        "With half the entries missing, the true dimension is reached in about 5 iterations.",
        "about 5 iterations",
        _MEASURED_ONLY,
        partial(_dimension_found, missing=True),
        note=f"{_PENALTIES} The calibrated ones were chosen to give this number.",
    ),
    Claim(
        "slides-svd-error",
        _SIZE,
        "The rank-4 SVD's error.",
        "0.268",
        _MEASURED_ONLY,
        _svd_error,
        note="The noise level was chosen to give this number.",
    ),
    Claim(
        "slides-near-svd",
        _SIZE,
        "The learned subspace's error is close to the SVD's.",
        "0.271 (s = 8), 0.270 (s = 4), against 0.268: 1.1% and 0.7% above",
        _MEASURED_ONLY,
        _near_svd,
        note="The calibrated penalties were tuned towards these numbers, so neither a match nor a "
        "miss speaks of the slides' own. The defaults add a merging step that the slides lack.",
    ),
]
