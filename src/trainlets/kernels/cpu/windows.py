"""Adding overlapping windows back into the images that they came from."""

from trainlets.kernels.cpu.compiler import kernel
from trainlets.kernels.layouts import Array


@kernel
def add_windows(
    totals: Array, weights: Array, places: Array, rows: Array, shares: Array, taper: Array
) -> None:
    """Add each flat window, times its share and the taper, at its place (plane, top, left)."""
    height, width = taper.shape
    for n in range(len(rows)):
        plane, top, left = places[n]
        for i in range(height):
            total, weight = totals[plane, top + i, left:], weights[plane, top + i, left:]
            row = rows[n, i * width :]
            for j in range(width):
                share = shares[n] * taper[i, j]
                total[j] += share * row[j]
                weight[j] += share
