"""What a run will take, in memory and in time, before it starts."""

import math

from trainlets.study.report.plan import FACE_PIXELS, Run


def memory_mb(run: Run, threads: int, nonzeros: int = 0) -> int:
    atoms = run.settings["n_components"]
    nonzeros = max(nonzeros, run.settings["n_nonzero_coefs"])
    shared = 8 * atoms**2 + 20 * FACE_PIXELS * atoms
    each = 50 * 10**6 + 16 * nonzeros * (atoms + nonzeros)
    return 1500 + (shared + threads * each) // 10**6


def minutes(run: Run, threads: int) -> int:
    return math.ceil(30)
