"""Checking an installation against the figures that the stock quick scale is known to give."""

import pandas as pd

from trainlets.study.tables import Tables

# Another processor rounds differently, and greedy pursuit turns that into what amounts to
# another seed. So a learned figure may move by a few times the seeds' spread.
_LEARNED = 0.05
_FIXED = 0.02


def key_figures(tables: Tables, bound_by_time: list[str]) -> pd.DataFrame:
    """Collect the figures that do not depend on the clock: a `value` and `tolerance` by `id`.

    `bound_by_time` names the runs ("group/label") that a time budget ends; they are left out.
    """
    results = tables["results"]
    names = results["group"] + "/" + results["label"]
    errors = results["test_rmse"].groupby(names, sort=False).mean().drop(bound_by_time)
    curves = tables["compression"]
    baselines = curves[curves["group"] == "baseline"].groupby("label")["rmse"].mean()
    figures = [("faces", tables["data"]["faces"], _FIXED)]
    figures += [(f"mean test RMSE of {name}", value, _FIXED) for name, value in baselines.items()]
    figures += [(f"test RMSE of {name}", value, _LEARNED) for name, value in errors.items()]
    rows = [(name, f"{value:.4g}", f"{share * value:.2g}") for name, value, share in figures]
    frame = pd.DataFrame(rows, columns=["id", "value", "tolerance"])
    return frame.astype({"value": float, "tolerance": float})


def compare(measured: pd.DataFrame, reference: pd.DataFrame) -> pd.DataFrame:
    """Set each reference value beside ours. One that was not measured does not match."""
    ours = measured[["id", "value"]].rename(columns={"value": "measured"})
    both = reference.merge(ours, how="left")
    return both.assign(matches=(both["measured"] - both["value"]).abs() <= both["tolerance"])
