"""What a run will take, in time, memory and disk, before it starts.

The constants are fitted to steps timed on an AMD EPYC with AVX2 (Zen 3), from 875 atoms to 14,000.
"""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from trainlets.study.report.parts import part_name
from trainlets.study.report.plan import Experiment, Run, RunName

_WAVELETS = 158**2
_START_SECONDS = 4
_CFD_PHOTOS = 1441


def as_tested(runs: Mapping[RunName, Run], has_cfd: bool) -> dict[RunName, Run]:
    """Experiment 3 is tested on all of the Chicago Face Database, if the study has it."""
    return {
        name: replace(run, test=_CFD_PHOTOS)
        if has_cfd and run.experiment == Experiment.THREE
        else run
        for name, run in runs.items()
    }


def minutes(seconds: float) -> int:
    """What to ask a cluster for. A job that is cut off is tried again, and resumes."""
    return 10 + math.ceil(2 * seconds / 60)


def training_seconds(run: Run, runs: Mapping[RunName, Run], faces: int, threads: int) -> float:
    """For one seed, if the collection has that many `faces`."""
    settings = run.settings
    train = min(run.train, faces * (1 + run.mirror)) if run.train_at_most else run.train
    if run.projected:
        timed = replace(run, projected=0, steps=run.projected, test=0)
        return sum(training_seconds(each, runs, faces, threads) for each in (run.quick_way, timed))
    sweeps, gram = run.sweeps_over(train), settings.get("use_gram") is not False
    sweep = math.ceil(train / settings["batch_size"]) * _upkeep(run, gram)
    sweep += train * _coding(run, part_name(settings["pursuit"]), gram)
    sweep /= 1 if run.serial else _speedup(threads)
    budget = settings.get("max_time") or math.inf
    if run.time_of:
        budget = training_seconds(runs[RunName(run.group, run.time_of)], runs, faces, threads)
    sweeps = min(sweeps, budget / sweep)
    tests = math.ceil(sweeps * settings["tests_per_sweep"]) * run.test
    testing = tests * _coding(run, settings["test_pursuit"], gram) / _speedup(threads)
    return _START_SECONDS + sweeps * sweep + testing


def lighter_seconds(runs: Iterable[Run], threads: int) -> float:
    return sum(training_seconds(replace(run, test=0), {}, run.train, threads) for run in runs)


def evaluation_seconds(runs: Iterable[Run], counts: Sequence[int], threads: int) -> float:
    """SP codes the test faces at each count, and one pass of OMP serves all."""

    def one_face(run: Run) -> float:
        by_sp = sum(_coding(run, "sp", True, count) for count in counts)
        return by_sp + _coding(run, "omp", True, counts[-1])

    return 30 + sum(run.seeds * run.test * one_face(run) for run in runs) / _speedup(threads)


def memory_mb(run: Run, threads: int, nonzeros: int = 0) -> int:
    """Estimate generously, for codes of the run's own non-zeros or of `nonzeros` if more.

    The Gram matrix and a dense row of wavelets per atom are shared. Each thread has its own block
    of faces, a row over the atoms per non-zero, and a Cholesky factor.
    """
    atoms = run.settings["n_components"]
    nonzeros = max(nonzeros, run.settings["n_nonzero_coefs"])
    # A projected run times its steps on a copy.
    shared = (8 * atoms**2 + 7 * _WAVELETS * atoms) * (2 if run.projected else 1)
    each = 50 * 10**6 + 16 * nonzeros * (atoms + nonzeros)
    return 1000 + (shared + threads * each) // 10**6


def disk_mb(runs: Sequence[Run]) -> float:
    """A model for each of `runs`, and the checkpoint of the largest, twice while it is renewed."""
    sizes = [(run.settings["n_components"], run.settings["atom_nonzeros"]) for run in runs]
    checkpoint = 4 * _WAVELETS * max((atoms for atoms, _ in sizes), default=0)
    return (sum(8 * atoms * nonzeros for atoms, nonzeros in sizes) + 2 * checkpoint) / 1e6


def _speedup(threads: int) -> float:
    return threads**0.9


def _upkeep(run: Run, gram: bool) -> float:
    """One thread's seconds for all of a step but the coding."""
    m, k = run.settings["n_components"], run.settings["atom_nonzeros"]
    return 1.3e-4 * m + 4e-11 * m**2 * k * gram


def _coding(run: Run, pursuit: str, gram: bool, nonzeros: int = 0) -> float:
    """One thread's seconds for a face. A pursuit of the user's own counts as OMP."""
    m, k = run.settings["n_components"], run.settings["atom_nonzeros"]
    p = nonzeros or run.settings["n_nonzero_coefs"]
    if pursuit == "sp":
        return 2e-4 + (1e-7 * p**2 if gram else p * (1.6e-4 + 1e-9 * p * k))
    return 2e-4 + 2.3e-11 * m * p**2 + (0 if gram else p * (1.4e-4 + 1.2e-10 * m * k))
