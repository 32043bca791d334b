"""The software, machine, settings and data behind a study's results."""

import json
import platform
import subprocess
from collections.abc import Mapping
from importlib import metadata
from pathlib import Path
from typing import Any

import psutil

from trainlets.runtime.code_hashes import code_fingerprint
from trainlets.study.processor import processor_name

_PACKAGES = "trainlets numpy scipy numba pywavelets scikit-learn mediapipe matplotlib snakemake"
# An edit elsewhere, as to the docs or the published folder, changes no result.
_CODE = ["src", "workflow", "config", "profiles", "Snakefile"]


def provenance(root: Path, config: Mapping[str, Any], data: Mapping[str, Any]) -> dict[str, Any]:
    """Describe a run of the workflow in the folder `root`; `data` describes its faces."""
    versions = {name: metadata.version(name) for name in _PACKAGES.split()}
    return {
        "version": 1,
        "software": {
            "commit": _commit(root),
            "training code": code_fingerprint("trainlets.study.report.training"),
            "python": platform.python_version(),
            **versions,
        },
        "machine": {
            "system": f"{platform.system()} {platform.machine()}",
            "processor": processor_name(),
            "processors": psutil.cpu_count(),
            "memory (GiB)": round(psutil.virtual_memory().total / 2**30),
        },
        "data": {key: value for key, value in data.items() if key != "version"},
        "config": dict(config),
    }


def _commit(root: Path) -> str:
    if (root / ".git").exists():
        commit = _git(root, "describe", "--always", "--abbrev=40") or "unknown"
        return commit + "-dirty" * bool(_git(root, "status", "--porcelain", "--", *_CODE))
    # pip records the commit of a package that it installed from git.
    origin = json.loads(metadata.distribution("trainlets").read_text("direct_url.json") or "{}")
    return origin.get("vcs_info", {}).get("commit_id", "unknown: not installed from git")


def _git(root: Path, *arguments: str) -> str:
    command = ["git", "--no-optional-locks", "-C", str(root), *arguments]
    return subprocess.run(command, capture_output=True, text=True).stdout.strip()
