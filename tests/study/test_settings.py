"""A setting is obeyed, or refused before any job."""

import sys
from pathlib import Path

import pytest
import yaml
from snakemake.utils import update_config
from test_docs import blocks

from trainlets.study.config.feasibility import check_settings
from trainlets.study.config.overrides import check_overrides
from trainlets.study.config.paths import expand_paths
from trainlets.study.config.schema import check_config
from trainlets.study.jobs.conda import write_job_environment
from trainlets.study.report.costs import memory_mb
from trainlets.study.report.plan import plan_runs

ROOT = Path(__file__).parents[2]


def read(changes):
    config = yaml.safe_load((ROOT / "config/quick.yaml").read_bytes())
    update_config(config, yaml.safe_load(changes))
    check_config(config, ROOT / "workflow/schemas/config.schema.yaml")
    expand_paths(config)
    check_settings(config, plan_runs(config).values())
    return config


def test_a_value_takes_the_type_that_its_key_needs():
    config = read("""
        name: 0
        photos: 2024
        defaults: {batch_size: 1e2, seed: 7.0, mirror: 'False', n_sweeps: 5e-1, max_time: None}
        faces: {n_test: 30.0}
        slides: {atoms: [1e2, 64.0]}
    """)
    keys = ("batch_size", "seed", "mirror", "n_sweeps", "max_time")
    assert repr([config["defaults"][key] for key in keys]) == "[100, 7, False, 0.5, None]"
    others = [
        config["name"],
        config["photos"],
        config["faces"]["n_test"],
        config["slides"]["atoms"],
    ]
    assert repr(others) == "['0', '2024', 30, [100, 64]]"


def test_a_parts_arguments_are_values_though_the_command_line_passes_text():
    config = read("experiment1: {runs: {I: {update: {name: published, momentum: '5e-1'}}}}")
    assert config["experiment1"]["runs"]["I"]["update"] == {"name": "published", "momentum": 0.5}


def test_a_name_is_the_same_however_its_accents_are_stored():
    assert read("name: cafe\u0301")["name"] == "caf\u00e9"


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    config = read("{photos: [~/a, ~draft], cfd: ~/b, faces: {models: [~/c]}, slides: {photos: ~/}}")
    assert config["photos"] == [f"{tmp_path}/a", "~draft"]
    assert [config["cfd"], *config["faces"]["models"]] == [f"{tmp_path}/b", f"{tmp_path}/c"]
    assert Path(config["slides"]["photos"]) == tmp_path


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("defaults: {batch_size: 2.5}", "batch_size: 2.5 is not of type"),
        ("defaults: {n_sweeps: .nan}", "n_sweeps: nan"),
        ("defaults: {max_time: .inf}", "max_time: inf"),
        ("defaults: {seed: 4294967295, seeds: 2}", "last seed"),
        ("defaults: {wavelet: morl}", "'morl' is no discrete wavelet"),
        ("defaults: {update: 'trainlets.learning.steps:Nobody'}", "Nobody"),
        ("defaults: {update: 'trainlets.study.original:OriginalClearing'}", "serve as a run's"),
        ("defaults: {update: {name: published, momentun: 0.5}}", "serve as.*'momentun'"),
        ("defaults: {clearing: {name: worst, subset: 3}}", "is the setting clearing_subset"),
        ("defaults: {thresholding: 'os:getcwd'}", "serve as a run's thresholding"),
        ("experiment1: {runs: {A: {update: adaptive}}}", "only the update OriginalStep"),
        ("beyond: {vary: {n_components: [4]}}", "n_components-4: n_nonzero_coefs is 8"),
        ("experiment1: {low_k: {atom_nonzeros: 99999}}", "atom_nonzeros is 99999"),
        ("evaluation: {percentages: [1, 2, 10]}", "1638 non-zeros.*700 atoms"),
        ("evaluation: {percentages: [0.1, 0.1, 0.1]}", "three numbers"),
        ("slides: {patch_size: 2}", "slides.nonzeros is 8"),
        ("slides: {photos: nowhere}", "'nowhere' does not exist"),
        ("photos: []", "photos is an empty list"),
        ("sources: []", "sources is empty"),
        ("name: my study", "'my study' is not one word"),
        ("tables: ''", "config.tables"),
    ],
)
def test_what_a_job_would_refuse_is_refused_first(changes, message):
    with pytest.raises(ValueError, match=message):
        read(changes)


def test_the_manuals_own_variants_are_accepted():
    runs = plan_runs(read(blocks("config/README.md", "yaml")[0]))
    assert {("experiment1_high_k", "I"), ("own_batches", "small")} <= set(runs)


def test_a_class_that_fits_its_role_is_accepted():
    parts = {
        "pursuit": "trainlets.pursuit.methods:SubspacePursuit",
        "update": "trainlets.learning.adaptive_step:AdaptiveStep",
        "thresholding": "trainlets.learning.thresholding:GlobalThresholding",
        "clearing": "trainlets.learning.clearing:PostClearing",
    }
    assert parts.items() <= read(yaml.dump({"defaults": parts}))["defaults"].items()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-C", "a1=1", "--config=b1=2"], "write --config a1=1 b1=2"),
        (["--configfile", "a", "--configfiles", "b"], "write --configfile a b"),
        (["--config", "photos="], "photos= has no value"),
        (["--config", "name=007"], "as 7"),
        (["--config", "photos=trip #2"], "as 'trip'"),
        (["--config", "defaults.seed=1"], "nested key"),
        (["--config", "defaults={seed: 1, seed: 2}"], "'seed' again"),
    ],
)
def test_what_snakemake_would_drop_from_the_command_line_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        check_overrides(arguments)


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"defaults: {seed: 1}\nname: a\ndefaults: {test: 3}", "'defaults' again in line 3"),
        ("name: a".encode("utf-16"), "not UTF-8"),
        (b"name: 2024-13-01", "month"),
        (b"defaults:\n\tseed: 1", "line 2"),
        (b"photos: &a [*a]", "over 100,000 values"),
        (b"# nothing", "holds no settings"),
    ],
)
def test_a_config_file_that_would_be_misread_gets_one_line(contents, message, tmp_path):
    (tmp_path / "mine.yaml").write_bytes(contents)
    with pytest.raises(ValueError, match=message) as refusal:
        check_overrides(["--configfile", "mine.yaml"], str(tmp_path))
    assert "\n" not in str(refusal.value)


def test_a_jobs_memory_holds_each_threads_workspace():
    config = read("experiment2: {settings: {n_components: 7000, n_nonzero_coefs: 655}}")
    run = plan_runs(config)["experiment2", "OMP_parallel"]
    for nonzeros in (655, 1638):
        # OMP keeps a float for each pair of a chosen atom and any atom, and a Cholesky factor.
        workspace = 4 * nonzeros * (7000 + nonzeros) / 1e6
        assert memory_mb(run, 33, nonzeros) - memory_mb(run, 1, nonzeros) > 32 * workspace


@pytest.mark.parametrize("gpu", [False, True])
def test_the_jobs_environment_needs_no_checkout(gpu, tmp_path):
    file = write_job_environment(ROOT, tmp_path, gpu)
    *packages, from_pip = yaml.safe_load(file.read_bytes())["dependencies"]
    assert {"python={}.{}".format(*sys.version_info), "libgl"} <= set(packages)
    (pins,) = tmp_path.glob("*.txt")
    assert pins.read_bytes() == (ROOT / "constraints.txt").read_bytes()
    assert [line for line in from_pip["pip"] if line[0] == "-"] == [f"--constraint {pins.as_uri()}"]
    assert any(line.startswith("mediapipe==") for line in from_pip["pip"])
    assert any(line.startswith("torch") for line in from_pip["pip"]) == gpu
