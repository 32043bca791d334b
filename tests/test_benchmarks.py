"""The benchmarks' own checks and chart. Nothing here judges a time."""

from dataclasses import replace

import numpy as np
from PIL import Image

from benchmarks import charts, coding
from benchmarks.measure import Result


def test_a_peer_with_another_error_is_reported(monkeypatch):
    random = np.random.default_rng(0)
    signals, atoms = random.standard_normal((2, 40, 12), np.float32)
    case = coding.Case(lambda: signals, atoms, 3, share=1)
    monkeypatch.setattr(coding, "disagreements", [])
    for posed, factor, reported in [
        (case, 1, 0),
        (case, 1.02, 1),
        (case, 0.98, 2),
        (replace(case, observed=0.5), 1.5, 2),
        (replace(case, observed=0.5), 0.98, 3),
    ]:
        result = Result(1, factor * coding._our_error(posed, "ormp"))
        monkeypatch.setattr(coding, "time_coder", lambda *_, result=result, **__: result)
        coding.race(posed, 1, ["SPAMS"])
        assert len(coding.disagreements) == reported


def test_the_chart_is_drawn(tmp_path):
    race = {"trainlets": Result(1e-3, 1), "SPAMS": Result(4e-3, 1)}
    charts.draw_speed(dict.fromkeys("abcd", race), tmp_path / "speed.png", "stamp")
    assert np.ptp(np.asarray(Image.open(tmp_path / "speed.png"))) > 0
