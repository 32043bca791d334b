import numpy as np
import pytest
from devices import open_device
from oracles import smooth_images


def test_the_gpu_benchmark_runs_on_cpu_tensors_at_a_tiny_size(monkeypatch, capsys):
    device = open_device("torch")
    pytest.importorskip("orthogonal_matching_pursuit_gpu")
    from benchmarks import gpu

    faces = smooth_images(400, (24, 24)).astype(np.uint8)
    monkeypatch.setattr(gpu, "get_device", lambda _: device)
    monkeypatch.setattr(gpu, "load_sides", lambda _: (faces[:300], faces[300:]))
    monkeypatch.setattr(gpu, "SIZES", {"Tiny": (40, 10, 5)})
    monkeypatch.setattr(gpu, "BATCHES", [16])
    gpu.main(["--steps", "2"])
    rows = [line for line in capsys.readouterr().out.splitlines() if "Tiny" in line]
    assert len(rows) == 5 + 3 + 3
