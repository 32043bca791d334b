import pytest

from trainlets.runtime import code_hashes
from trainlets.study.report.plan import Group, Run
from trainlets.study.report.training_code_hashes import learner_fingerprints


def run_with(**settings):
    return Run(Group.TWO, "A", settings, train=32, test=10, mirror=False, seed=0, seeds=1)


@pytest.mark.parametrize(
    ("file", "addition", "retrains"),
    [("own_step", "# Note.", False), ("own_step", "x = 1", True), ("own_rates", "x = 1", True)],
)
def test_a_users_part_retrains_for_code_alone(file, addition, retrains, tmp_path, monkeypatch):
    (tmp_path / "own_step.py").write_text("import numpy\nimport own_rates\n")
    (tmp_path / "own_rates.py").write_text("")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    before = learner_fingerprints(run_with(update="own_step:Step"), "cpu")
    with (tmp_path / f"{file}.py").open("a") as source:
        source.write(addition)
    assert (learner_fingerprints(run_with(update="own_step:Step"), "cpu") != before) == retrains


def test_the_gpus_kernels_count_on_a_gpu_alone(monkeypatch):
    summarise = code_hashes._summarise
    monkeypatch.setattr(
        "trainlets.study.report.training_code_hashes.code_fingerprint",
        code_hashes.code_fingerprint.__wrapped__,
    )
    before = [learner_fingerprints(run_with(), device) for device in ("cpu", "cuda")]
    monkeypatch.setattr(
        code_hashes,
        "_summarise",
        lambda source, path: summarise(source + b"x = 1" * (path.stem == "gradients"), path),
    )
    assert learner_fingerprints(run_with(), "cpu") == before[0]
    assert learner_fingerprints(run_with(), "cuda") != before[1]
