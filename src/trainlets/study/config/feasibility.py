"""Refusing settings that fit the schema, but on which a job would fail after deleting results."""

import inspect
import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pywt

from trainlets.study.report.parts import part_arguments, part_name, with_parts_made
from trainlets.study.report.plan import FACE_PIXELS, Experiment, Group, Run, coefficient_counts
from trainlets.study.report.training_code_hashes import part_fingerprints

# For each role: a built-in part, and the arguments that OSDL offers to a class.
_ROLES: dict[str, tuple[str, dict[str, Any]]] = {
    "pursuit": ("omp", {"max_iter": 100, "cg_iter": 30}),
    "update": ("published", {}),
    "thresholding": ("atomwise", {"minimum": 1}),
    "clearing": ("worst", {"subset": None, "min_uses": 1, "max_similarity": 0.98}),
}
# These parts are tested, and importing them would load Numba for every dry run.
_ORIGINAL_CLEARING = "trainlets.study.original:OriginalClearing"
_SHIPPED = [
    ("update", "trainlets.study.original:OriginalStep"),
    ("clearing", _ORIGINAL_CLEARING),
    ("update", "trainlets.study.crossed_starts:PublishedFromWavelets"),
    ("update", "trainlets.study.crossed_starts:AdaptiveFromRandom"),
]


def check_settings(config: Mapping[str, Any], runs: Iterable[Run]) -> None:
    """Raise a one-line `ValueError` for whatever the settings alone show to be impossible."""
    runs = list(runs)
    _check_data(config)
    for run in runs:
        try:
            _check_run(run)
            _check_projected(run, config["device"])
        except ValueError as error:
            raise ValueError(f"{run.name}: {error}") from None
        for role in _ROLES:
            part = run.settings[role]
            if (part_arguments(part) or ":" in part_name(part)) and (role, part) not in _SHIPPED:
                _check_part(role, run)
    _check_evaluation(config["evaluation"], runs)
    _check_slides(config["slides"])


def _check_data(config: Mapping[str, Any]) -> None:
    for key in ("photos", "megaface", "cfd"):
        if config[key] == []:
            raise ValueError(f"config.{key} is an empty list: name a path, or leave the key out")
    if not (config["sources"] or config["photos"] or config["megaface"]):
        raise ValueError("config.sources is empty, and there are no photos")
    for key, paths in {
        "tables": config["tables"],
        "slides.photos": config["slides"]["photos"],
    }.items():
        for path in [paths] if isinstance(paths, str) else paths or []:
            if not os.access(path, os.R_OK):
                raise ValueError(f"config.{key}: {path!r} does not exist, or may not be read")


def _check_run(run: Run) -> None:
    settings = run.settings
    if settings["wavelet"] not in pywt.wavelist(kind="discrete"):
        raise ValueError(f"wavelet {settings['wavelet']!r} is no discrete wavelet of PyWavelets")
    update, clearing = part_name(settings["update"]), part_name(settings["clearing"])
    if clearing == _ORIGINAL_CLEARING and ":" not in update:
        raise ValueError("OriginalClearing reads records that only the update OriginalStep keeps")
    for name, value, limit, meaning in (
        ("n_nonzero_coefs", settings["n_nonzero_coefs"], settings["n_components"], "n_components"),
        ("n_nonzero_coefs", settings["n_nonzero_coefs"], FACE_PIXELS, "a face's pixels"),
        ("atom_nonzeros", settings["atom_nonzeros"], FACE_PIXELS, "a face's pixels"),
        ("the last seed", run.seed + run.seeds - 1, 2**32 - 1, "NumPy's limit"),
    ):
        if value > limit:
            raise ValueError(f"{name} is {value}, above {meaning} ({limit})")


def _check_projected(run: Run, device: str) -> None:
    if run.group == Group.LIGHTER and (run.projected or run.same_run_as):
        raise ValueError("its steps are all timed, so it takes neither projected nor same_run_as")
    needs = {
        "device=cpu": device == "cpu",
        "alone: true": run.alone,
        "update: published": run.settings["update"] == "published",
        "thresholding: atomwise": run.settings["thresholding"] == "atomwise",
        "no max_time or time_of": not run.bound_by_time,
    }
    if run.projected and (unmet := [need for need, met in needs.items() if not met]):
        raise ValueError(f"a projected clock needs {', '.join(unmet)}")


def _check_part(role: str, run: Run) -> None:
    """Build the part as OSDL would, and see that it can be called as a built-in one is."""
    from trainlets.learning.part_registry import make_part

    (built_in, offered), path = _ROLES[role], part_name(run.settings[role])
    try:
        # This also lets Python find a module in the current folder.
        part_fingerprints(replace(run, settings={role: path}))
        made = with_parts_made(
            run.settings | {each: _ROLES[each][0] for each in {*_ROLES} - {role}}
        )
        parts = [make_part(role, setting, **offered) for setting in (built_in, made[role])]
        known, own = (part.move if role == "update" else part for part in parts)
        inspect.signature(own).bind(*inspect.signature(known).parameters)
    except (Exception, SystemExit) as error:  # The user's own code may raise anything.
        cause = " ".join(str(error).split())
        raise ValueError(f"{path!r} cannot serve as a run's {role}: {cause}") from None


def _check_evaluation(evaluation: Mapping[str, Any], runs: list[Run]) -> None:
    coded = [run for run in runs if run.experiment in (Experiment.TWO, Experiment.THREE)]
    sizes = [run.settings["n_components"] for run in coded if run.group != Group.LIGHTER]
    atoms = min(sizes, default=FACE_PIXELS)
    counts = coefficient_counts(evaluation["percentages"])
    fewest = f"a dictionary of Experiment 2 or 3 has only {atoms} atoms"
    if counts[-1] > atoms:
        raise ValueError(
            f"config.evaluation.percentages asks for {counts[-1]} non-zeros, but {fewest}"
        )
    if len(counts) < 3:
        raise ValueError(
            f"config.evaluation.percentages must give three numbers of non-zeros, not only {counts}"
        )


def _check_slides(slides: Mapping[str, Any]) -> None:
    limit = min(*slides["atoms"], slides["patch_size"] ** 2)
    if slides["nonzeros"] > limit:
        raise ValueError(
            f"config.slides.nonzeros is {slides['nonzeros']}, "
            f"above the fewest atoms or a patch's pixels ({limit})"
        )
