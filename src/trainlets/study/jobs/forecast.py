"""What a study will download and take, said before it starts."""

import json
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from trainlets.faces.photos.public_collections import COLLECTIONS
from trainlets.faces.planning import DOWNLOADS, MODEL_FOLDER, StorePlan
from trainlets.study.report import costs
from trainlets.study.report.plan import FACE_PIXELS, Run, RunName, coefficient_counts, faces_needed

_REPORTS_FACES = 960_728
# That of LFW's and WIKI's. Larger photos make this an overestimate of their number.
_MEGABYTES_A_PHOTO = 0.015
_PHOTOS_A_SECOND = 220


class Due(NamedTuple):
    """The jobs that will run: their files, and their runs, once for each seed."""

    outputs: list[Path]
    runs: list[Run]
    lighter: list[list[Run]]
    evaluated: list[list[Run]]
    crops: bool


def expected_faces(plan: StorePlan, summary: Path | None) -> int:
    """The faces that the split's `summary` counts, or else one for each photo that will be read."""
    if summary and summary.exists() and summary.stat().st_size:
        return json.loads(summary.read_bytes())["faces"]
    public = [COLLECTIONS[name] for name in plan.collections]
    own = plan.megabytes - sum(each.megabytes for each in public)
    photos = sum(each.photos for each in public) + round(own / _MEGABYTES_A_PHOTO)
    return max(1, min(photos, plan.settings.max_photos or photos))


def forecast(
    due: Due,
    config: Mapping[str, Any],
    runs: Mapping[RunName, Run],
    plan: StorePlan,
    summary: Path,
    cores: int,
) -> Iterator[str]:
    faces = expected_faces(plan, None if due.crops else summary)
    yield f"What the {config['scale']} scale will take:"
    fetched = [each for each in COLLECTIONS.values() if DOWNLOADS / each.file in due.outputs]
    downloads = [f"{each.title}, {_size(each.megabytes)}: {each.terms}" for each in fetched]
    if any(file.parent == MODEL_FOLDER for file in due.outputs):
        downloads.append("MediaPipe's face models, in a wheel of 36 MB: Apache-2.0")
    yield from (f"  Download: {line}." for line in downloads or ["nothing"])

    disk = sum(each.megabytes for each in fetched) + due.crops * faces * FACE_PIXELS / 1e6
    disk += costs.disk_mb(due.runs)
    yield f"  Disk: about {_size(disk)}, of {_size(shutil.disk_usage('.').free / 1e6)} free."
    measured = [run for points in due.lighter for run in points]
    memory = [costs.memory_mb(run, cores) for run in due.runs + measured]
    yield f"  Memory: up to {_size(max([plan.memory_mb(cores) * due.crops, *memory]))} for a job."

    counts = coefficient_counts(config["evaluation"]["percentages"])
    seconds = due.crops * faces / (_PHOTOS_A_SECOND * cores)
    seconds += sum(costs.lighter_seconds(points, cores) for points in due.lighter)
    seconds += sum(costs.evaluation_seconds(coded, counts, cores) for coded in due.evaluated)
    for run in due.runs:
        threads, at_once = (cores, 1) if run.alone else (1, cores)
        seconds += costs.training_seconds(run, runs, faces, threads) / at_once
    hours = float(f"{seconds / 3600:.2g}")
    yield (
        f"  Time: about {hours:,g} hours on {cores} core{'s' * (cores > 1)} of a 2021 server CPU, "
        "with one timed run at a time. A stopped study resumes."
    )

    needed = sum(faces_needed(runs.values()))
    known = "about" if due.crops else "the store has"
    if due.crops and plan.paths:
        known = "going by the size of your files, roughly"
    short = f"{_REPORTS_FACES - faces:,} short of" if faces < _REPORTS_FACES else "at least"
    yield (
        f"  Faces: {known} {faces:,}, {short} the report's {_REPORTS_FACES:,}. "
        f"The runs need {needed:,}."
    )


def _size(megabytes: float) -> str:
    return f"{megabytes:.0f} MB" if megabytes < 1000 else f"{megabytes / 1000:,.1f} GB"
