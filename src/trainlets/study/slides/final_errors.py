"""The slides' table of final errors, and ours beside it."""

import pandas as pd

# Irofti, "The Effect of Atom Replacement Strategies on Dictionary Learning" (iTWIST 2016).
STRATEGIES = ("None", "Random", "Worst", "Post")
PUBLISHED = {
    (128, "ksvd"): (0.029406, 0.026723, 0.019096, 0.019355),
    (128, "aksvd"): (0.029497, 0.026876, 0.019134, 0.019369),
    (128, "sgk"): (0.029402, 0.026800, 0.019079, 0.019612),
    (128, "nsgk"): (0.025004, 0.024707, 0.020558, 0.019804),
    (256, "ksvd"): (0.029146, 0.023979, 0.016773, 0.016730),
    (256, "aksvd"): (0.029291, 0.024300, 0.016843, 0.016858),
    (256, "sgk"): (0.029836, 0.024201, 0.016928, 0.016923),
    (256, "nsgk"): (0.022099, 0.022590, 0.020913, 0.017563),
    (512, "ksvd"): (0.025699, 0.017744, 0.012343, 0.011034),
    (512, "aksvd"): (0.025318, 0.018016, 0.012436, 0.011078),
    (512, "sgk"): (0.025617, 0.017668, 0.012579, 0.011072),
    (512, "nsgk"): (0.016795, 0.016769, 0.017951, 0.012128),
}


def final_errors(history: pd.DataFrame) -> pd.DataFrame:
    """Each run's last row, under its own replacement's name and, if it is one, under "None".

    The authors' "None" zeroes unused atoms, except under NSGK, where it keeps them.
    """
    final = history[history["iteration"] == history["iteration"].max()]
    is_none = final["replacement"] == final["update"].eq("nsgk").map({True: "keep", False: "drop"})
    named = final.assign(strategy=final["replacement"].str.capitalize())
    return pd.concat([final[is_none].assign(strategy="None"), named], ignore_index=True)


def summarise(history: pd.DataFrame) -> pd.DataFrame:
    """A row per size, update and strategy: the mean, the runs' spread, and the slides' value."""
    cells = final_errors(history).groupby(
        ["atoms", "update", "strategy", "replacement"], sort=False
    )
    table = cells["rmse"].agg(mean="mean", spread="std", runs="size").round(6).reset_index()
    published = {
        (*row, strategy): value
        for row, values in PUBLISHED.items()
        for strategy, value in zip(STRATEGIES, values, strict=True)
    }
    keys = zip(table["atoms"], table["update"], table["strategy"], strict=True)
    return table.assign(published=[published.get(key, float("nan")) for key in keys])
