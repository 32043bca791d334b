"""Checking an installation against the figures that the stock quick scale is known to give."""

import numpy as np
import pandas as pd

from trainlets.study.tables import Tables

# Another processor rounds differently, and greedy pursuit can turn that into what amounts to other
# seeds. So a figure may move by this many standard errors of the difference between two studies.
_STANDARD_ERRORS = 4
_LEAST_SHARE = 0.01
# The quick scale has one seed. Over several, a run's test error has this deviation, as a share.
_SEED_SPREAD = 0.01


def key_figures(tables: Tables, bound_by_time: list[str]) -> pd.DataFrame:
    """Collect the figures that do not depend on the clock: a `value` and `tolerance` by `id`.

    `bound_by_time` names the runs ("group/label") that a time budget ends; they are left out.
    """
    results = tables["results"].assign(name=lambda table: table["group"] + "/" + table["label"])
    results = results[~results["name"].isin(bound_by_time)].drop_duplicates(["name", "seed"])
    curves, slides = tables["compression"], tables["slides"]
    baselines = curves[curves["group"] == "baseline"].groupby("label")["rmse"].mean()
    # The other strategies leave atoms unused by chance, and vary too much to tell anything.
    slides = slides[slides["strategy"] == "Post"]
    figures = pd.concat(
        [
            pd.DataFrame({"id": ["faces"], "value": tables["data"]["faces"]}),
            pd.DataFrame({"id": "mean test RMSE of " + baselines.index, "value": baselines}),
            _with_seed_margin(
                results.groupby("test RMSE of " + results["name"], sort=False)["test_rmse"]
                .agg(value="mean", runs="size")
                .assign(spread=lambda table: _SEED_SPREAD * table["value"])
                .reset_index(names="id")
            ),
            _with_seed_margin(
                slides.assign(
                    id="RMSE of "
                    + slides["update"]
                    + " with "
                    + slides["atoms"].map("{} atoms".format),
                    value=slides["mean"],
                )
            ),
        ],
        ignore_index=True,
    )
    tolerance = np.fmax(figures["margin"], _LEAST_SHARE * figures["value"])
    return figures[["id"]].assign(
        value=[float(f"{value:.4g}") for value in figures["value"]],
        tolerance=[float(f"{value:.2g}") for value in tolerance],
    )


def compare(measured: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Set each reference value beside ours. A figure that either side lacks does not match."""
    ours = measured[["id", "value"]].rename(columns={"value": "measured"})
    both = reference.merge(ours, how="outer")
    return both.assign(matches=(both["measured"] - both["value"]).abs() <= both["tolerance"])


def _with_seed_margin(means: pd.DataFrame) -> pd.DataFrame:
    # Two or three seeds say little about one figure's spread, so all share one, as a ratio.
    ratio = np.sqrt(np.mean((means["spread"] / means["value"]) ** 2))
    return means.assign(
        margin=_STANDARD_ERRORS * ratio * means["value"] * np.sqrt(2 / means["runs"])
    )
