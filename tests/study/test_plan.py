"""The settings of the three scales, and the runs that they lead to."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config

from trainlets.study.config.schema import check_config, is_stock
from trainlets.study.report.plan import coefficient_counts, faces_needed, plan_runs
from trainlets.study.report.training_code_hashes import part_fingerprints

ROOT = Path(__file__).parents[2]
SCHEMA = ROOT / "workflow/schemas/config.schema.yaml"


def settings(scale="quick", changes="{}"):
    config = {}
    for name in ("quick", scale):
        update_config(config, yaml.safe_load((ROOT / f"config/{name}.yaml").read_bytes()))
    update_config(config, yaml.safe_load(changes))
    return config


def sizes(run):
    keys = ("n_components", "atom_nonzeros", "n_nonzero_coefs", "batch_size", "n_sweeps")
    return (run.train, run.test, *(run.settings[key] for key in keys))


@pytest.mark.parametrize("scale", ["quick", "medium", "paper"])
def test_each_scale_is_valid_and_reproduces_with_the_published_algorithm(scale):
    check_config(settings(scale), SCHEMA)
    for run in plan_runs(settings(scale)).values():
        if run.experiment != "beyond" and run.label != "A":
            clearing = "keep" if run.steps else "worst"
            assert (run.settings["update"], run.settings["clearing"]) == ("published", clearing)
            named = {"SP": "sp", "shortlist": "shortlist"}.get(run.label.split("_")[0], "omp")
            assert run.settings["pursuit"] == named


@pytest.mark.parametrize("scale", ["medium", "paper"])
@pytest.mark.parametrize(("part", "k", "least"), [("low", 98, (10, 79)), ("high", 327, (33, 262))])
def test_experiment_1_has_the_parameters_of_figure_5(scale, part, k, least):
    runs = plan_runs(settings(scale))
    runs = [runs[f"experiment1_{part}_k", label] for label in "ABCDEFG"]
    assert {sizes(run) for run in runs} == {(5150, 270, 1500, k, 163, 128, 5)}
    subsets = [run.settings.get("clearing_subset") for run in runs]
    assert subsets == [None, None, 300, None, 300, None, 300]
    minimums = [run.settings.get("min_atom_nonzeros") for run in runs]
    assert minimums == [None, None, None, least[0], least[0], least[1], least[1]]


def test_the_paper_scale_has_the_parameters_of_the_later_experiments():
    config = settings("paper")
    runs = plan_runs(config)
    assert sizes(runs["experiment1_larger", "G"]) == (20556, 270, 4000, 327, 163, 128, 5)
    assert sizes(runs["experiment2", "SP"]) == (35000, 1930, 7000, 491, 655, 128, 8)
    assert sizes(runs["experiment2", "OMP"]) == (35000, 1930, 7000, 491, 655, 128, 2)
    assert sizes(runs["experiment3", "OMP"]) == (960728, 1930, 7000, 491, 655, 128, 0.4)
    assert runs["experiment2", "OMP"].serial
    assert not runs["experiment2", "SP"].serial
    assert coefficient_counts(config["evaluation"]["percentages"])[::3] == [164, 655, 1147, 1638]
    assert faces_needed(runs.values()) == (35000, 1930)


@pytest.mark.parametrize("scale", ["quick", "medium", "paper"])
@pytest.mark.parametrize("group", ["experiment2", "experiment3"])
def test_the_race_is_the_reports_and_its_control_differs_only_in_the_pursuit(scale, group):
    runs = plan_runs(settings(scale, "judge: true"))
    raced = [runs[group, label] for label in ("SP", "OMP")]
    assert [(run.settings["use_gram"], run.serial) for run in raced] == [
        (False, False),
        (True, True),
    ]
    sp, omp = runs[group, "SP_Gram"], runs[group, "OMP_parallel"]
    assert sp.settings["n_sweeps"] == raced[0].settings["n_sweeps"]
    assert replace(sp, label=omp.label, settings=sp.settings | {"pursuit": "omp"}) == omp


@pytest.mark.parametrize("scale", ["medium", "paper"])
def test_more_faces_are_compared_at_equal_steps_and_every_judged_run_has_three_seeds(scale):
    runs = plan_runs(settings(scale))
    for label in ("SP", "OMP"):
        few, every = runs["experiment3_few_faces", label], runs["experiment3_all_faces", label]
        assert replace(few, group=every.group, train=960728, train_at_most=True) == every
        assert few.train == runs["experiment2", label].train
        assert few.sweeps_over(few.train) == 8
        assert every.sweeps_over(128_000) * 1000 == pytest.approx(few.steps)
    assert min(run.seeds for run in runs.values() if run.experiment != "beyond") >= 3


def test_the_quick_scale_has_one_seed_and_no_runs_that_only_serve_verdicts():
    runs = plan_runs(settings())
    assert {run.seeds for run in runs.values()} == {1}
    assert [name.label for name in runs if name.group.startswith("experiment3")] == ["SP", "OMP"]


def test_a_control_that_is_named_under_runs_keeps_its_keys():
    runs = plan_runs(settings(changes="experiment2: {runs: {SP_no_Gram: {max_time: 8}}}"))
    named = runs["experiment2", "SP_no_Gram"].settings
    assert (named["pursuit"], named["use_gram"], named["max_time"]) == ("sp", False, 8)


def test_a_null_row_is_dropped_and_a_group_of_ones_own_starts_from_run_b():
    config = settings(
        changes="""
        experiment1: {runs: {G: null, D: 'null'}}
        own: {mine: {settings: {n_sweeps: 2}, runs: {slow: {batch_size: 4}}}}
        """
    )
    check_config(config, SCHEMA)
    runs = plan_runs(config)
    assert not [name for name in runs if name.label in "DG"]
    changes = {"n_sweeps": 2, "batch_size": 4}
    assert runs["own_mine", "slow"].settings == runs["experiment1_low_k", "B"].settings | changes


def test_mirrored_copies_halve_the_faces_needed():
    assert faces_needed(plan_runs(settings(changes="defaults: {test: 7}")).values()) == (160, 7)


def test_a_share_of_k_is_not_rounded_up_by_floating_point():
    runs = plan_runs(settings(changes="experiment1: {low_k: {atom_nonzeros: 70}}"))
    assert runs["experiment1_low_k", "D"].settings["min_atom_nonzeros"] == 7


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("fotos: here", "'fotos' was unexpected.*Did you mean 'photos'"),
        ("faces: {detectr: haar}", "config.faces: .*'detectr'.*Did you mean 'detector'"),
        ("slides: {run: 1}", "config.slides: .*'run'"),
        ("experiment1: {runs: {H: {n_sweep: 1}}}", "runs.H: .*Did you mean 'n_sweeps'"),
        ("experiment1: {runs: {H: {update: adaptiv}}}", "runs.H.update: 'adaptiv'"),
        ("experiment1: {runs: {H: {update: {momentum: 0.5}}}}", "'name' is a required"),
        ("experiment1: {runs: {H: {update: {name: adaptiv}}}}", "update.name: 'adaptiv'"),
        ("own: {mine: {settings: {}}}", "own.mine: 'runs' is a required"),
        ("experiment2: {runs: {../up: {}}}", "'../up' does not match"),
        ("split: people", "config.split: 'people' is not one of"),
        ("name: ../elsewhere", "config.name"),
        ("defaults: {seeds: 0}", "config.defaults.seeds"),
    ],
)
def test_a_wrong_key_or_value_is_named(changes, message):
    with pytest.raises(ValueError, match=message):
        check_config(settings(changes=changes), SCHEMA)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("experiment3: {runs: {H: {time_of: nobody}}}", "time_of.*'nobody'"),
        ("experiment3: {runs: {H: {time_of: H}}}", "time_of.*'H'"),
        ("experiment3: {runs: {H: {time_of: SP, seeds: 2}}}", "all of its seeds.*'SP'"),
        ("experiment1: {larger_runs: [C, G, Z]}", "no run 'Z'"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(changes, message):
    with pytest.raises(ValueError, match=message):
        plan_runs(settings(changes=changes))


def test_numbers_that_the_command_line_passes_as_text_are_read_as_numbers():
    config = settings(changes="defaults: {n_sweeps: '0.4', mirror: 'false'}\nname: '7'")
    check_config(config, SCHEMA)
    assert (config["defaults"]["n_sweeps"], config["defaults"]["mirror"]) == (0.4, False)
    assert config["name"] == "7"


def test_only_the_shipped_quick_settings_count_as_stock():
    stock = ROOT / "config/quick.yaml"
    assert is_stock(settings(changes="name: mine"), stock)
    assert not is_stock(settings(changes="defaults: {seed: 1}"), stock)


def test_a_users_own_part_is_fingerprinted_and_must_exist(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    config = settings(changes="experiment2: {runs: {H: {update: 'my_step:Step'}}}")
    run = plan_runs(config)["experiment2", "H"]
    with pytest.raises(ValueError, match="'my_step' is neither installed"):
        part_fingerprints(run)
    (tmp_path / "my_step.py").write_text("rate = 1")
    monkeypatch.syspath_prepend(tmp_path)
    before = part_fingerprints(run)
    (tmp_path / "my_step.py").write_text("rate = 2")
    assert part_fingerprints(run) != before


def test_listing_the_figures_loads_no_library_that_would_slow_a_dry_run():
    code = (
        "import sys, trainlets.study.report.figures, trainlets.study.slides.figures\n"
        "assert not {'matplotlib', 'numba', 'sklearn'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)
