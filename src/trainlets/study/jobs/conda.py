"""The environment that jobs enter under `--sdm conda`."""

import hashlib
import sys
from importlib.metadata import requires
from pathlib import Path

import yaml
from packaging.requirements import Requirement

from trainlets.runtime.atomic_files import atomic_write


def write_job_environment(root: Path, folder: Path, gpu: bool) -> Path:
    """Adapt `root`'s environment.yml for Snakemake, and return its new place in `folder`.

    Snakemake builds from a copy of the file, where relative paths lead nowhere, and a wheel has no
    checkout to install. So it lists dependencies alone: a job finds trainlets and Snakemake where
    the workflow did, and runs the very code that was fingerprinted.
    """
    extras = ["workflow", *["gpu"] * gpu]
    packages = [
        f"{need.name}{need.specifier}"
        for need in map(Requirement, requires("trainlets") or [])
        if need.name != "snakemake"
        and (not need.marker or any(need.marker.evaluate({"extra": name}) for name in extras))
    ]
    constraints = _keep((root / "constraints.txt").read_bytes(), folder, ".txt")
    environment = yaml.safe_load((root / "environment.yml").read_bytes())
    # conda 26.7 tries to fetch this word as a channel, which a mirror does not have.
    environment["channels"].remove("nodefaults")
    environment["dependencies"] = [
        "python={}.{}".format(*sys.version_info),
        *(n for n in environment["dependencies"] if isinstance(n, str) and "python=" not in n),
        {"pip": [f"--constraint {constraints.as_uri()}", *packages]},
    ]
    return _keep(yaml.safe_dump(environment).encode(), folder, ".yml")


def _keep(contents: bytes, folder: Path, suffix: str) -> Path:
    """Name a file by its contents, so that new pins give a new environment."""
    path = folder.absolute() / (hashlib.sha256(contents).hexdigest()[:16] + suffix)
    if not path.exists():
        with atomic_write(path) as file:
            file.write(contents)
    return path
