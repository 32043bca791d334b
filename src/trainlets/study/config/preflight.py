"""What only the data and the machine can tell, asked before a job deletes its old outputs."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from trainlets.study.report.plan import FACE_PIXELS, Run


def check_faces(split: str, config: Mapping[str, Any]) -> None:
    from trainlets.faces.splits import load_split
    from trainlets.study.report.train_test_faces import check_enough

    check_enough(load_split(split), config)


def check_device(name: str, runs: Sequence[Run]) -> None:
    """Raise unless the device opens, and has a float for each pixel of each run's atoms."""
    # Apart, or the workflow would hold on to the GPU that its jobs need.
    with ProcessPoolExecutor(1, get_context("fork")) as pool:
        free = pool.submit(_free_bytes, name).result()
    for run in runs:
        if (needed := 4 * FACE_PIXELS * run.settings["n_components"]) > free:
            raise ValueError(
                f"{run.name}: n_components needs over {needed / 1e9:.1f} GB, "
                f"and {free / 1e9:.1f} GB are free"
            )


def _free_bytes(name: str) -> int:
    from trainlets.kernels.device import get_device

    return get_device(name, 1).free_bytes()
