"""The text of the report's tables: Figures 5, 10 and 12."""

from collections.abc import Mapping

import pandas as pd


def run_columns(
    table: pd.DataFrame,
    panels: Mapping[str, str],
    rows: Mapping[str, str],
    digits: str = ",.6g",
    results: pd.DataFrame | None = None,
) -> list[pd.DataFrame]:
    """A column per run. `panels` names the groups to show, and `rows` the table's columns.

    The means of the seeds' `results` may be among the rows.
    """
    if results is not None:
        means = results.groupby(["group", "label"])[["sweeps", "clearings", "peak_mb"]].mean()
        table = table.join(means.round({"sweeps": 2, "peak_mb": 0}), on=["group", "label"])
    rows = {column: name for column, name in rows.items() if column in table}
    frames = []
    for group, name in panels.items():
        runs = table[table["group"] == group]
        cells = runs[list(rows)].map(_as_text, digits=digits).T.rename(index=rows)
        cells.columns = [_wrapped(label) for label in runs["label"]]
        frames.append(cells.reset_index(names=name))
    return frames


def _wrapped(label: str) -> str:
    return label.replace("no_Gram", "no Gram").replace("_", "\n")


def _as_text(value: str | float, digits: str) -> str:
    if isinstance(value, str):
        return value
    return "–" if pd.isna(value) else format(value, digits)
