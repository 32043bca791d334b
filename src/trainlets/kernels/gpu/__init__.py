"""Kernels for an NVIDIA GPU: all of them in PyTorch, and the hot ones again in Triton."""

import re
import subprocess
import warnings
from functools import cache
from importlib.util import find_spec

from trainlets.kernels.device import Device

# The oldest NVIDIA driver for each major version of CUDA.
_DRIVERS = {"12": 525, "13": 580}


def open_gpu(name: str) -> Device:
    """The GPU "cuda" or "cuda:N". Never the CPU in its place."""
    if not re.fullmatch(r"cuda(:[0-9]+)?", name):
        raise ValueError(f"a GPU is named 'cuda' or 'cuda:N', not {name!r}")
    if find_spec("torch") is None:
        raise ValueError(f"device {name!r} needs PyTorch: pip install 'trainlets[gpu]'")
    import torch

    unavailable = f"device {name!r} is unavailable: PyTorch {torch.__version__}"
    if torch.version.cuda is None:
        raise ValueError(f"{unavailable} was built without CUDA")
    if not torch.cuda.is_available():
        driver = _DRIVERS.get(torch.version.cuda.partition(".")[0])
        needs = f"NVIDIA's driver {driver} or later" if driver else "a recent NVIDIA driver"
        raise ValueError(f"{unavailable} finds no GPU; its CUDA {torch.version.cuda} needs {needs}")
    index = int(name.partition(":")[2] or torch.cuda.current_device())
    if index >= (count := torch.cuda.device_count()):
        raise ValueError(f"device {name!r} is unavailable: the last GPU is 'cuda:{count - 1}'")
    return _start(index)


@cache
def _start(index: int) -> Device:
    """Check that this GPU can run the kernels, before any work is begun on it."""
    import torch

    name, capability = f"cuda:{index}", torch.cuda.get_device_capability(index)
    oldest = min(divmod(int(re.sub(r"\D", "", each)), 10) for each in torch.cuda.get_arch_list())
    if capability < oldest:
        raise ValueError(
            f"device {name!r} has compute capability {capability[0]}.{capability[1]}, but PyTorch "
            f"{torch.__version__} needs {oldest[0]}.{oldest[1]}: install a build for an older CUDA"
        )
    if find_spec("triton") is None or capability < (8, 0):
        from trainlets.kernels.gpu.device import TorchDevice

        warnings.warn(
            "pursuit will be several times slower: the fast kernels need Triton, and a GPU of "
            "compute capability 8.0 or later",
            stacklevel=3,
        )
        return TorchDevice(name)
    import triton

    from trainlets.kernels.gpu.fused.device import TritonDevice

    try:
        triton.runtime.driver.active.get_current_target()
    except (RuntimeError, OSError, subprocess.CalledProcessError) as error:
        raise ValueError(
            f"device {name!r} needs a C compiler and Python's headers, with which Triton builds "
            f"its launcher (on Debian: apt-get install gcc python3-dev): {error}"
        ) from error
    return TritonDevice(name)
