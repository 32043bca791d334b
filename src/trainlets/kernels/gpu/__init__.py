"""Kernels for an NVIDIA GPU: all of them in PyTorch, and the hot ones again in Triton."""

import re
import warnings
from importlib.util import find_spec

from trainlets.kernels.device import Device


def open_gpu(name: str) -> Device:
    """The GPU "cuda" or "cuda:N". Never the CPU in its place."""
    if not re.fullmatch(r"cuda(:[0-9]+)?", name):
        raise ValueError(f"a GPU is named 'cuda' or 'cuda:N', not {name!r}")
    if find_spec("torch") is None:
        raise ValueError(f"device {name!r} needs PyTorch: pip install 'trainlets[gpu]'")
    import torch

    if not torch.cuda.is_available():
        built = torch.backends.cuda.is_built()
        cause = "finds no GPU" if built else "was built without CUDA"
        raise ValueError(f"device {name!r} is unavailable: PyTorch {torch.__version__} {cause}")
    index = int(name.partition(":")[2] or torch.cuda.current_device())
    if index >= (count := torch.cuda.device_count()):
        raise ValueError(f"device {name!r} is unavailable: the last GPU is 'cuda:{count - 1}'")
    if find_spec("triton") is not None and torch.cuda.get_device_capability(index) >= (8, 0):
        from trainlets.kernels.gpu.fused.device import TritonDevice

        return TritonDevice(f"cuda:{index}")
    from trainlets.kernels.gpu.device import TorchDevice

    warnings.warn(
        "pursuit will be several times slower: the fast kernels need Triton, and a GPU of compute "
        "capability 8.0 or later",
        stacklevel=2,
    )
    return TorchDevice(f"cuda:{index}")
