"""The two charts of the README and docs/performance.md."""

from benchmarks.measure import duration
from trainlets.plots.style import COLOURS, DASHES, GREY, new_figure, save_figure


def draw_speed(races, path, stamp):
    """A panel for each piece of work, with a bar for each library."""
    figure, grid = new_figure(2, -(-len(races) // 2), size=(9, 4.2))
    for axes, (work, results) in zip(grid.flat, races.items(), strict=True):
        ours = results["trainlets"].seconds
        ratios = [ours / result.seconds for result in results.values()]
        bars = axes.barh(list(results), ratios, color=[COLOURS[0], *[GREY] * (len(ratios) - 1)])
        labels = [duration(ours)]
        labels += [f"{duration(ours / r)}, {1 / r:.3g}× our time" for r in ratios[1:]]
        axes.bar_label(bars, labels, padding=4)
        axes.set(title=work, xlim=(0, 1.3 * max(ratios)), xticks=[], ylim=(3.6, -0.6))
        axes.spines["bottom"].set_visible(False)
        axes.grid(False)
    save_figure(figure, [path], "Speed: a longer bar is faster", stamp)


def draw_learning(curves, path, stamp):
    figure, grid = new_figure(size=(8, 4))
    axes = grid[0, 0]
    for index, name in enumerate(sorted(curves, key=lambda name: name != "trainlets")):
        axes.plot(*curves[name], label=name, marker=".", color=COLOURS[index], ls=DASHES[index])
    axes.set(xlabel="Training time (s)", ylabel="Test RMSE (gray levels of 255)", xlim=(0, None))
    figure.legend(loc="outside right center")
    save_figure(figure, [path], "Learning 1,500 atoms, judged with 163 non-zeros", stamp)
