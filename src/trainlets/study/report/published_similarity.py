"""The report's inner-product statistics (its Figure 10), to set ours beside."""

import pandas as pd

from trainlets.study.report.names import VARIANTS
from trainlets.study.report.plan import Group

_PUBLISHED = {
    Group.LOW_K: {
        "published_highest": [0.9741, 0.9632, 0.9557, 0.9786, 0.9816, 0.9592, 0.9715],
        "published_highest_50": [0.9443, 0.8961, 0.9006, 0.912, 0.918, 0.8953, 0.9002],
        "published_mean": [0.3893, 0.2807, 0.2812, 0.298, 0.2978, 0.3085, 0.3078],
    },
    Group.HIGH_K: {
        "published_highest": [0.9696, 0.9693, 0.9706, 0.9777, 0.9897, 0.9073, 0.9038],
        "published_highest_50": [0.9274, 0.8658, 0.8666, 0.8866, 0.9037, 0.84, 0.8471],
        "published_mean": [0.3703, 0.2961, 0.2969, 0.2948, 0.2994, 0.2998, 0.3002],
    },
}


def beside_published(similarity: pd.DataFrame) -> pd.DataFrame:
    """Average our statistics over seeds, and add the report's where it has the run."""
    published = pd.concat(
        pd.DataFrame({"group": group, "label": VARIANTS} | columns)
        for group, columns in _PUBLISHED.items()
    )
    ours = similarity[similarity["group"].isin(_PUBLISHED)].drop(columns="seed")
    means = ours.groupby(["group", "label"], sort=False, as_index=False).mean().round(4)
    return means.merge(published, how="left")
