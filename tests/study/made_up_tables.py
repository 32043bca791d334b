"""A study's tables, made up so that the report is right, or wrong, or about a placebo."""

import itertools

import numpy as np
import pandas as pd

FIRST = ["experiment1_low_k", "experiment1_high_k", "experiment1_larger"]
SWEEPS = {
    "experiment2": {"SP": 8, "OMP": 2, "SP_Gram": 8, "OMP_parallel": 8}
    | {"SP_no_Gram": 1, "OMP_no_Gram": 1, "OMP_no_Gram_parallel": 1},
    "experiment3": {"SP": 2, "OMP": 0.4, "OMP_equal_time": 1, "SP_Gram": 2, "OMP_parallel": 2},
    "experiment3_few_faces": {"SP": 8, "OMP": 8},
    "experiment3_all_faces": {"SP": 3, "OMP": 3},
}
MEASURED = {
    "test_rmse",
    "seconds",
    "highest_50",
    "replaced",
    "first_replaced",
    "use_variation",
    "covered_area",
}
MEASURED |= {"rmse", "roughness", "peak_mb", "step_seconds"}


def made_up(effect, confound=0.0, noise=0.001, seed=0):
    """`effect` is 1 if each method acts as the report says, −1 for the reverse and 0 for a placebo.

    `confound` is the weight of all else that sets the report's runs apart: sweeps, threads, the
    Gram matrix and the faces. Each of three seeds multiplies each value by its own `noise`.
    """
    random = np.random.default_rng(seed)

    def table(rows):
        frame = pd.DataFrame([row | {"seed": seed} for row in rows for seed in range(3)])
        frame = frame.assign(processor="one", projected=False)
        for column in sorted(MEASURED & {*frame}):
            frame[column] *= np.exp(random.normal(0, noise, len(frame)))
        return frame

    def level(rank, other=0.0):
        return 10 * 1.3 ** (effect * rank + confound * other)

    tables = _experiment1(table, level, effect) | _pursuits(table, level)
    points = [
        {"group": "experiment2_lighter", "label": label, "atoms": atoms}
        | {"atom_nonzeros": 491, "n_nonzero_coefs": 655}
        | {"peak_mb": level("OMP" in label, gram), "step_seconds": level(gram)}
        for atoms in (3500, 7000, 14000)
        for label, gram in {
            "SP": 0,
            "SP_Gram": 1,
            "OMP_no_Gram_parallel": 0,
            "OMP_parallel": 1,
        }.items()
    ]
    sizes = {
        group: [7000, 35_000 if "2" in group or "few" in group else 960_728] for group in SWEEPS
    }
    return tables | {"experiment2_lighter": table(points), "data": {"faces": 10**6, "sizes": sizes}}


def _experiment1(table, level, effect):
    def likeness(label):
        return (
            0.6
            + effect * 0.3 * (label == "A")
            + {1: 0.009, 0: 0, -1: -0.1}[effect] * (label in "CEG")
        )

    runs = [
        {"group": group, "label": label, "sweep": sweep, "highest_50": likeness(label)}
        | {"test_rmse": level(rank) + 1 / sweep, "seconds": sweep * level(label not in "BC")}
        for group, sweep in itertools.product(FIRST, (1, 4, 5))
        for rank, label in enumerate("BCFGDEA")
    ]
    nonzeros = [
        {"group": group, "label": label, "least": 10, "value": value, "atoms": atoms}
        for group, label in itertools.product(FIRST, "DEFG")
        for value, atoms in [(10, 50 + 10 * effect), (300, 50 - 10 * effect)]
    ]
    tests = table(runs)
    return {
        "experiment1_tests": tests,
        "experiment1_results": tests[tests["sweep"] == 5],
        "experiment1_similarity": tests[tests["sweep"] == 5],
        "experiment1_nonzeros": table(nonzeros),
    }


def _pursuits(table, level):
    results, tests, errors = [], [], []
    for group, runs in SWEEPS.items():
        second = group in ("experiment2", "experiment3_few_faces")
        for label, sweeps in runs.items():
            sp, about = label.startswith("SP"), {"group": group, "label": label}
            serial = label in ("OMP", "OMP_equal_time", "OMP_no_Gram")
            pace = level(12 * ("OMP_no_Gram" in label) + 6 * (not sp), 2 * serial)
            short = 1 / sweeps
            results.append(
                about
                | {"sweeps": sweeps, "seconds": sweeps * pace, "clearings": 7 if sweeps == 8 else 1}
                | {"use_variation": level(sp, sweeps), "covered_area": level(not sp, short)}
            )
            first = results[-1]["first_replaced"] = level(sp and second, second + sweeps / 2)
            results[-1]["replaced"] = results[-1]["clearings"] * first
            tests += [
                about | {"sweep": n, "seconds": n * pace, "test_rmse": level(0.2 * sp) / n**0.5}
                for n in range(1, int(sweeps) + 1)
            ]
            for coder, count in itertools.product(("sp", "omp"), range(1, 11)):
                sp_wins = not second or (coder == "sp" and 2 <= count <= 6)
                errors.append(
                    about
                    | {"coder": coder, "nonzeros": count, "of_training": count / 4}
                    | {"rmse": level((sp != sp_wins) + 2 * second, short)}
                    | {"roughness": level((not sp) * (2 - count / 10), short * (2 - count / 10))}
                )
    kinds = {"results": results, "atoms": results, "tests": tests, "errors": errors}
    return {
        f"experiment{number}_{kind}": table(rows)
        for kind, rows in kinds.items()
        for number in (2, 3)
    }
