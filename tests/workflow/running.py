"""Running Snakemake on the project, or on a copy of it."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def snakemake(project, *arguments, folder=None, check=True):
    command = [sys.executable, "-m", "snakemake", *arguments, "--cores", "2"]
    command += ["--snakefile", str(project / "Snakefile")]
    finished = subprocess.run(
        command,
        cwd=folder or project,
        env=os.environ | {"PYTHONPATH": str(project / "src")},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert (finished.returncode == 0) == check, finished.stdout
    return finished.stdout
