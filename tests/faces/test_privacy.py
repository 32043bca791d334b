"""Preparing faces tells nobody anything."""

import re
import subprocess
from importlib.metadata import files

import pytest

from trainlets.faces.photos import orl_and_models

# Google's logging service, and the class with which MediaPipe 0.10.35 posts to it.
USAGE_LOGGER = re.compile(rb"clearcut|HttpLoggingClient", re.IGNORECASE)


def test_the_installed_mediapipe_holds_no_usage_logger():
    libraries = [f for f in files("mediapipe") if {".so", ".dylib", ".dll"} & set(f.suffixes)]
    assert libraries
    assert [str(file) for file in libraries if USAGE_LOGGER.search(file.read_binary())] == []


def test_pip_is_not_left_to_look_for_its_own_updates(tmp_path, monkeypatch):
    def refuse(command, **_):
        return subprocess.CompletedProcess(command, 1, stderr=" ".join(command))

    monkeypatch.setenv("TRAINLETS_CACHE", str(tmp_path))
    monkeypatch.setattr(subprocess, "run", refuse)
    with pytest.raises(OSError, match="--disable-pip-version-check"):
        orl_and_models.fetch_orl()
