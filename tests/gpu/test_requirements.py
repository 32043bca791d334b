"""A machine that cannot run the kernels is told why, and compiling them is off the clock."""

import subprocess
from types import SimpleNamespace

import pytest
from devices import open_device

from trainlets.kernels import gpu
from trainlets.runtime import clock

torch = pytest.importorskip("torch")


@pytest.fixture
def card(monkeypatch):
    """PyTorch as it is built for CUDA 13, with one GPU."""
    monkeypatch.setattr(torch.version, "cuda", "13.0")
    monkeypatch.setattr(gpu, "_start", gpu._start.__wrapped__)

    def pretend(**answers):
        for name, answer in answers.items():
            monkeypatch.setattr(torch.cuda, name, lambda *_, answer=answer: answer)

    built_for = ["sm_100", "sm_120", "sm_75", "sm_90a", "compute_120"]
    pretend(is_available=True, device_count=1, get_arch_list=built_for)
    return pretend


def test_an_old_driver_is_named(card):
    card(is_available=False)
    with pytest.raises(ValueError, match=r"CUDA 13\.0 needs NVIDIA's driver 580"):
        gpu.open_gpu("cuda:0")


def test_an_old_card_is_refused(card):
    card(get_device_capability=(7, 0))
    with pytest.raises(ValueError, match=r"compute capability 7\.0, but .* needs 7\.5"):
        gpu.open_gpu("cuda:0")


def test_a_card_too_old_for_triton_gets_pytorch_and_a_warning(card):
    card(get_device_capability=(7, 5))
    with pytest.warns(UserWarning, match="slower"):
        assert type(gpu.open_gpu("cuda:0")).__name__ == "TorchDevice"


@pytest.mark.parametrize(
    "failure", [RuntimeError("Failed to find C compiler"), subprocess.CalledProcessError(1, "gcc")]
)
def test_a_missing_compiler_or_header_is_named(card, monkeypatch, failure):
    open_device("triton")
    import triton

    def build():
        raise failure

    card(get_device_capability=(9, 0))
    driver = SimpleNamespace(active=SimpleNamespace(get_current_target=build))
    monkeypatch.setattr(triton.runtime, "driver", driver)
    with pytest.raises(ValueError, match="needs a C compiler and Python's headers"):
        gpu.open_gpu("cuda:0")


def test_only_the_first_launch_of_each_binary_is_off_the_clock(monkeypatch):
    open_device("triton")
    from trainlets.kernels.gpu.fused import compiler

    now = [0.0]

    def launch(_, binary):
        now[0] += 1
        return binary

    fake = SimpleNamespace(perf_counter=lambda: now[0])
    monkeypatch.setattr(compiler, "time", fake)
    monkeypatch.setattr(clock, "time", fake)
    monkeypatch.setattr(compiler.triton, "jit", lambda function: {(1,): function})
    kernel, started = compiler.Kernel(launch), clock.working_seconds()
    for binary in "aabab":
        kernel[(1,)](torch.zeros(1), binary)
    assert clock.working_seconds() - started == pytest.approx(3)
