"""Starting and stopping `trainlets reproduce`, on a real job that waits until it is told to end."""

import os
import signal
import subprocess
import sys
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

REPRODUCE = ["-m", "trainlets.cli", "reproduce", "results/quick/slides/patches.npy", "--cores", "1"]
HOLD = """
import os, pathlib, sys, time
if "slides_patches" in sys.orig_argv[-1]:
    pathlib.Path(f"{os.getpid()}.job").touch()
    while not os.path.exists("go"):
        time.sleep(0.05)
"""


def wait_until(condition):
    for _ in range(2400):
        if found := condition():
            return found
        time.sleep(0.05)
    raise TimeoutError


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("site").mkdir()
    Path("site/sitecustomize.py").write_text(HOLD)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path / "site"))
    # Tests that run in the background would pass on an ignored SIGINT.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    started = subprocess.Popen(
        [sys.executable, *REPRODUCE], start_new_session=True, preexec_fn=heed
    )
    try:
        wait_until(lambda: list(tmp_path.glob("*.job")))
        yield started
    finally:
        with suppress(ProcessLookupError):
            os.killpg(started.pid, signal.SIGKILL)
        started.wait()


@pytest.mark.parametrize(
    ("send", "number"),
    [
        (os.kill, signal.SIGTERM),
        (os.kill, signal.SIGKILL),
        (os.killpg, signal.SIGKILL),
        (os.killpg, signal.SIGINT),
    ],
)
def test_a_stopped_study_leaves_no_process_and_no_lock(command, send, number):
    processes = psutil.Process(command.pid).children(recursive=True)
    send(command.pid, number)
    assert command.wait() != 0
    wait_until(lambda: all(map(has_ended, processes)))
    Path("go").touch()
    subprocess.run([sys.executable, *REPRODUCE], check=True)
    assert Path(REPRODUCE[3]).exists()


def test_a_live_study_keeps_a_second_one_out(command):
    second = subprocess.run(
        [sys.executable, *REPRODUCE], capture_output=True, text=True, timeout=99
    )
    assert "cannot be locked" in second.stdout + second.stderr
    Path("go").touch()
    assert command.wait() == 0


def test_jobs_start_from_an_environment_with_a_space_and_a_quote_in_its_path(tmp_path):
    (tmp_path / "Ann's env").symlink_to(sys.prefix)
    subprocess.run([tmp_path / "Ann's env/bin/python", *REPRODUCE], cwd=tmp_path, check=True)
    assert (tmp_path / REPRODUCE[3]).exists()
