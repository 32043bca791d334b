"""Race trainlets against SPAMS, scikit-learn and dictlearn: `python -m benchmarks`.

Run nothing else meanwhile. docs/performance.md gives the method and the results.
"""

import argparse
from functools import cached_property
from pathlib import Path

import numpy as np

from benchmarks import charts, coding, ksvd, lasso, learning, overheads, restoration, steps
from benchmarks.data import SIZES, add_photos_option, load_sides
from benchmarks.measure import duration, show
from trainlets.runtime.threads import count_threads

PARTS = ("speed", "wide", "lasso", "learning", "restoration")
SHOWN = {
    "8×8 patches": "An 8×8 patch, 8 of 256 atoms",
    "Experiment 1": "A face, 163 of 1,500 atoms",
    "Experiment 2": "A face, 655 of 7,000 atoms",
}


def show_races(unit, races, measure="RMSE"):
    """Print each library's result, and return them all."""
    kept = {}

    def rows():
        for work, results in races:
            kept[work] = results
            for name, (seconds, error, megabytes) in results.items():
                ratio = f"{seconds / results['trainlets'].seconds:.3g}×"
                first = name == "trainlets"
                cells = duration(seconds), ratio * (not first), f"{megabytes:,.0f}", f"{error:.4g}"
                yield work * first, name, *cells

    show(f"Work | Library | Time {unit} | Over ours | Peak MB | {measure}", rows())
    return kept


class Benchmarks:
    def __init__(self, args):
        self.repeats, self.folder = args.repeats, args.charts
        self.seen, self.unseen = load_sides(args.photos)
        data = Path(args.photos).name if args.photos else "ORL"
        self.stamp = f"Faces: {data} · {count_threads(None)} threads · python -m benchmarks"

    @cached_property
    def model(self):
        return learning.osdl_curve(self.seen, self.unseen, SIZES["Experiment 1"], {})[1]

    def speed(self):
        timed = {name: steps.time_steps(self.seen, name) for name in SIZES}
        dictionaries = {name: dictionary for name, (_, dictionary) in timed.items()}
        sizes = coding.main_sizes(self.seen, self.unseen, dictionaries, self.repeats)
        races = show_races("per signal", sizes)
        show_races("per face", coding.shortlists(self.unseen, dictionaries, self.repeats))
        large, spams = dictionaries["Experiment 2"], races["Experiment 2"]["SPAMS"]
        show_races("per face", coding.other_pursuits(self.unseen, large, spams, self.repeats))
        show(
            "OSDL step | Settings | Time | Over SPAMS coding the batch | Peak MB",
            (
                (
                    name,
                    variant,
                    duration(step.seconds),
                    f"{step.seconds / batch:.2f}",
                    f"{step.megabytes:,.0f}",
                )
                for name, (results, _) in timed.items()
                for batch in [steps.BATCH_SIZE * races[name]["SPAMS"].seconds]
                for variant, step in results.items()
            ),
        )
        iterations = show_races("per iteration", ksvd.compare(2 * self.repeats))
        shown = {SHOWN[name]: results for name, results in races.items()}
        shown["An AK-SVD iteration, in float64"] = iterations["AK-SVD iteration"]
        charts.draw_speed(shown, self.folder / "speed.png", self.stamp)
        print(f"\nNumPy's matrix product: {overheads.product_rate() / 1e9:.0f} GFLOP/s")

    def wide(self):
        dictionary = self.model.dictionary_
        show_races("per signal", coding.wide(self.seen, self.unseen, dictionary, self.repeats))
        show_races("per face", coding.many_atoms(self.unseen, dictionary))
        side_work = overheads.side_work(self.seen, self.unseen, dictionary)
        show("Work | Time", ((name, duration(seconds)) for name, seconds in side_work))
        show(
            "A new process | First ever | Later",
            ((name, *map(duration, times)) for name, *times in overheads.start_up()),
        )

    def lasso(self):
        races = lasso.races(self.seen, self.unseen, self.model.dictionary_, self.repeats)
        show_races("per signal", races, "Objective")

    def learning(self):
        def rows():
            for index, (task, inputs) in enumerate(learning.tasks(self.seen, self.unseen)):
                curves, model = learning.compare(*inputs)
                if index == 0:
                    self.model = model
                seconds, errors = curves.pop("trainlets")
                yield task, "trainlets", duration(seconds[-1]), f"{errors[-1]:.2f}", "", ""
                for name, (times, theirs) in curves.items():
                    best = theirs.min()
                    passed = seconds[errors <= best]
                    gain = f"{20 * np.log10(best / errors[-1]):.2f}"
                    when = duration(passed[0]) if len(passed) else "never"
                    yield "", name, duration(times[-1]), f"{best:.2f}", gain, when

        show("Data | Learner | Time | Test RMSE | Our gain, dB | We pass it after", rows())

    def restoration(self):
        results = restoration.compare(self.model, self.seen, self.unseen)
        show(
            "Task | Method | PSNR, dB | Time per face",
            ((task, name, f"{psnr:.2f}", duration(time)) for task, name, psnr, time in results),
        )


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS, help="default: all")
    add_photos_option(parser)
    parser.add_argument("--repeats", type=int, default=3, help="default: %(default)s")
    parser.add_argument(
        "--charts", type=Path, default="figures/benchmarks", help="default: %(default)s"
    )
    args = parser.parse_args()
    args.charts.mkdir(parents=True, exist_ok=True)
    benchmarks = Benchmarks(args)
    for part in args.only:
        getattr(benchmarks, part)()
    if coding.disagreements:
        raise SystemExit("\n".join(coding.disagreements))


if __name__ == "__main__":
    main()
