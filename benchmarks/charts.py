"""The chart of the README and docs/performance.md."""

from benchmarks.measure import duration
from trainlets.plots.style import COLOURS, GREY, new_figure, save_figure


def draw_speed(races, path, stamp):
    """A panel for each piece of work, with a bar for each library."""
    figure, grid = new_figure(2, -(-len(races) // 2), height=3.6)
    for axes, (work, results) in zip(grid.flat, races.items(), strict=True):
        ours, times = results["trainlets"].seconds, [each.seconds for each in results.values()]
        colours = [COLOURS[0] if name.startswith("trainlets") else GREY for name in results]
        bars = axes.barh(list(results), times, color=colours)
        labels = [duration(ours), *(f"{duration(t)} ({t / ours:,.1f}×)" for t in times[1:])]
        axes.bar_label(bars, labels, padding=4)
        axes.set(title=work, xlim=(0, 1.9 * max(times)), xticks=[], ylim=(4.6, -0.6))
        axes.spines["bottom"].set_visible(False)
        axes.grid(False)
    save_figure(figure, [path], "Time to code and to learn: a shorter bar is faster", stamp)
