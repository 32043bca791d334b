"""Triton's interpreter accepts code that its compiler refuses, so compile too. It needs no GPU."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from devices import open_device

# A block's limit on the smallest GPUs of compute capability 8.
SHARED_BYTES = 99 * 1024


@pytest.mark.parametrize(("capability", "dtype"), [("90", "float32"), ("86", "float64")])
def test_every_kernel_compiles_and_fits_in_shared_memory(capability, dtype):
    open_device("triton")
    command = [sys.executable, Path(__file__).with_name("compile_for_gpu.py"), capability, dtype]
    env = os.environ | {"TRITON_INTERPRET": "0"}
    printed = subprocess.run(command, env=env, stdout=subprocess.PIPE, text=True, check=True).stdout
    shared = {name: int(size) for name, size in map(str.split, printed.splitlines())}
    assert len(shared) == 8
    assert max(shared.values()) <= SHARED_BYTES, shared
