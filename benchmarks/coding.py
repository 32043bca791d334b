"""Sparse coding against the peers: the three main sizes, and other shapes and options."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cache, partial
from statistics import median
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

import trainlets as tl
from benchmarks import coders
from benchmarks.data import SIZES, centred, patches, rmse
from benchmarks.measure import Result, apart, clock
from trainlets.runtime.threads import count_threads

# Each peer's pursuit, and its settings, of which the quickest counts.
PEERS = {
    "SPAMS": ("ormp", [coders.spams]),
    "scikit-learn": (
        "omp",
        [partial(coders.scikit_learn, n_jobs=n) for n in {1, count_threads(None)}],
    ),
    "dictlearn": ("omp", [coders.dictlearn]),
}
_TOLERANCE = 0.005
# These fail the benchmark, once it has shown the rest.
disagreements = []


@dataclass(frozen=True)
class Case:
    signals: Callable[[], np.ndarray]
    dictionary: Any
    count: int | None
    # Leave out the Gram matrix's cost, by subtracting the time for a share of the signals.
    gram_apart: bool = False
    # The slower peers get one signal in so many, and all errors are taken on those.
    share: int = 8
    max_error: float | None = None
    observed: float = 1
    threads: int = count_threads(None)
    options: dict = field(default_factory=dict)

    def dense(self):
        atoms = self.dictionary
        atoms = atoms if isinstance(atoms, np.ndarray) else atoms.to_dense()
        return atoms.astype(self.signals().dtype, copy=False)

    def gram(self):
        """A function that gives the Gram matrix: at no cost if that is left out."""
        atoms = self.dense()
        if self.gram_apart:
            gram = atoms @ atoms.T
            return lambda: gram
        return lambda: atoms @ atoms.T


def time_coder(make, case, repeats, fewer=False):
    """Median seconds per signal, with the RMSE (or the lasso's objective) and the peak memory."""
    (seconds, error), megabytes = apart(_time_coder, make, case, repeats, fewer)
    return Result(seconds, error, megabytes)


def _inputs(case):
    """The signals, their masks, and how many of them are scored."""
    signals, masks = case.signals(), None
    if case.observed < 1:
        masks = np.random.default_rng(0).random(signals.shape) < case.observed
    return signals, masks, max(1, len(signals) // case.share)


def _our_error(case, method):
    signals, masks, scored = _inputs(case)
    code = coders.trainlets(case, method=method)
    codes = code(signals[:scored], None if masks is None else masks[:scored])
    return rmse(signals[:scored], codes, case.dictionary)


def _time_coder(make, case, repeats, fewer):
    (signals, masks, scored), code = _inputs(case), make(case)
    signals = signals[: scored if fewer else None]

    def run(n):
        return clock(code, signals[:n], None if masks is None else masks[:n])

    # Peers that get fewer signals are handed their Gram matrix.
    base = scored if case.gram_apart and not fewer else 0
    with threadpool_limits(case.threads):
        run(base or min(len(signals), 200 if signals.shape[1] < 1000 else 2))
        times = []
        while len(times) < repeats or (sum(times) < 1.5 and len(times) < 500):
            seconds, codes = run(len(signals))
            times.append(seconds - (run(base)[0] if base else 0))
    error = rmse(signals[:scored], codes[:scored], case.dictionary)
    if alpha := case.options.get("alpha"):
        error = signals.shape[1] * error**2 / 2 + alpha * abs(codes[:scored]).sum() / scored
    return median(times) / (len(signals) - base), error


def race(case, repeats, peers=tuple(PEERS), ours=coders.trainlets):
    """Notes a peer whose error is not ours with the same pursuit: its time means nothing."""
    results = {"trainlets": time_coder(ours, case, repeats)}
    our_error = cache(partial(_our_error, case))
    for name in peers:
        slow, (method, settings) = name != "SPAMS", PEERS[name]
        results[name] = result = min(
            time_coder(make, case, 1 if slow else repeats, fewer=slow) for make in settings
        )
        # Under masks SPAMS ends with a higher error, so there ours must only be no higher.
        above = result.error / our_error(method) - 1
        if not -_TOLERANCE <= above <= (np.inf if case.observed < 1 else _TOLERANCE):
            disagreements.append(f"{name}'s RMSE is {result.error}, and ours {our_error(method)}")
    return results


def patch_case(seen, unseen, side, n_atoms, count, n_signals):
    model = tl.KSVD(n_atoms, count, max_iter=3, random_state=0)
    atoms = model.fit(patches(seen, side, 4 * n_atoms)).components_
    return Case(partial(patches, unseen, side, n_signals), atoms, count)


def face_case(unseen, name, dictionary):
    n_signals = 512 if name == "Experiment 1" else 128
    signals, options = partial(centred, unseen, n_signals), {"use_gram": True}
    return Case(signals, dictionary, SIZES[name][2], gram_apart=True, options=options)


def main_sizes(seen, unseen, dictionaries, repeats):
    yield "8×8 patches", race(patch_case(seen, unseen, 8, 256, 8, 100_000), repeats)
    for name, dictionary in dictionaries.items():
        case = face_case(unseen, name, dictionary)
        ours, *peers = race(case, repeats).items()
        dense = "trainlets, dense atoms", time_coder(coders.trainlets_dense, case, repeats)
        yield name, dict([ours, dense, *peers])


def shortlists(unseen, dictionaries, repeats):
    for name, dictionary in dictionaries.items():
        case = face_case(unseen, name, dictionary)
        methods = {"trainlets": "shortlist", "our exact pursuit": "ormp", "our textbook OMP": "omp"}
        yield (
            f"Shortlist, {name}",
            {
                label: time_coder(partial(coders.trainlets, method=method), case, repeats)
                for label, method in methods.items()
            },
        )


def other_pursuits(unseen, dictionary, spams, repeats):
    """At Experiment 2's size. `spams` is its result there, with the Gram matrix."""
    case = face_case(unseen, "Experiment 2", dictionary)
    serial = replace(case, signals=partial(centred, unseen, 64), threads=1)
    ours = time_coder(partial(coders.trainlets, method="sp"), serial, repeats)
    plain = time_coder(coders.numpy_sp, serial, repeats, fewer=True)
    yield "SP on one core", {"trainlets": ours, "plain NumPy": plain}
    case = replace(case, signals=partial(centred, unseen, 16), gram_apart=False, share=1)
    for method in ("ormp", "omp", "sp"):
        make = partial(coders.trainlets, method=method, use_gram=False)
        ours = time_coder(make, case, repeats)
        yield f"{method.upper()} with no Gram matrix", {"trainlets": ours, "SPAMS": spams}


def many_atoms(unseen, dictionary):
    """With no Gram matrix, over 40,000 atoms: those of `dictionary`, moved about the grid."""
    matrix, random = dictionary.coefficients, np.random.default_rng(0)
    matrix = matrix[np.arange(40_000) % matrix.shape[0]]
    shifts = np.repeat(np.arange(40_000) // dictionary.shape[0], np.diff(matrix.indptr))
    matrix.indices = (matrix.indices + shifts) % matrix.shape[1]
    matrix.data *= random.uniform(0.5, 1, matrix.nnz)
    case = Case(partial(centred, unseen, 32), tl.SparseDictionary(dictionary.basis, matrix), 163)
    for method in ("omp", "sp"):
        ours = time_coder(partial(coders.trainlets, method=method, use_gram=False), case, 1)
        yield f"{method.upper()} over 40,000 atoms", {"trainlets": ours}


def wide(seen, unseen, dictionary, repeats):
    """Whole calls, Gram matrix included. `dictionary` is of Experiment 1's size."""
    small = patch_case(seen, unseen, 8, 256, 8, 50_000)
    faces = Case(partial(centred, unseen, 128), dictionary, SIZES["Experiment 1"][2])
    only_spams = {
        "patches by error": replace(small, max_error=30.0, count=32),
        "patches, half missing": replace(
            small, observed=0.5, signals=partial(patches, unseen, 8, 8000)
        ),
        "a million patches": replace(small, signals=partial(patches, unseen, 8, 10**6)),
        "faces by error": replace(faces, max_error=1000.0, count=400),
        "faces, half missing": replace(faces, observed=0.5, signals=partial(centred, unseen, 8)),
        "faces, dense atoms": replace(faces, dictionary=dictionary.to_dense()),
        "faces in float64": replace(faces, signals=partial(centred, unseen, 128, np.float64)),
    }
    for name, case in only_spams.items():
        yield name, race(case, repeats, ["SPAMS"])
    cases = {
        "patches in float64": replace(
            small, signals=partial(patches, unseen, 8, 50_000, np.float64)
        ),
        "one patch": replace(small, signals=partial(patches, unseen, 8, 1)),
        "a hundred patches": replace(small, signals=partial(patches, unseen, 8, 100)),
        "one face": replace(faces, signals=partial(centred, unseen, 1)),
    }
    for side, n_atoms, count, n_signals in [
        (4, 32, 3, 200_000),
        (12, 500, 20, 10_000),
        (16, 4000, 16, 4000),
        (32, 2000, 100, 1000),
    ]:
        case = patch_case(seen, unseen, side, n_atoms, count, n_signals)
        cases[f"{side}×{side}, {n_atoms:,} atoms, {count} non-zeros"] = case
    for name, case in cases.items():
        yield name, race(case, repeats)
    for name in ("one patch", "a hundred patches"):
        yield f"{name}, SparseCoder", race(cases[name], repeats, ["SPAMS"], coders.trainlets_coder)
    for name, case in {"patches": small, "faces": faces}.items():
        both, one = (
            time_coder(coders.trainlets, c, repeats) for c in (case, replace(case, threads=1))
        )
        yield f"{name}, all threads against one", {"trainlets": both, "one thread": one}
