"""What Snakemake would run, on a copy of the project. Nothing is trained or downloaded."""

import re
import shutil
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pandas as pd
import pytest
from PIL import Image
from workflow.running import ROOT, snakemake

from trainlets.cli import main
from trainlets.study.tables import write_table

SPLIT_OF_999 = b"""
class Faces(list):
    def subset(self, *_):
        return self

def load_split(path):
    return Split(Faces(range(999)), "person", [], [])
"""


def jobs(output):
    """Read the rules from the table that ends a dry run."""
    table = output.rpartition("Job stats:")[2].partition("\ntotal")[0]
    return set(re.findall(r"^(\w+) +\d+$", table, re.MULTILINE)) - {"all"}


def trained(rules):
    return {rule.removeprefix("train_") for rule in rules if rule.startswith("train_")}


@contextmanager
def edited(path, addition=b"\nEDITED = True\n", in_place_of=None):
    original = path.read_bytes()
    path.write_bytes(
        original.replace(in_place_of, addition) if in_place_of else original + addition
    )
    yield
    path.write_bytes(original)


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    """Copy the project, with an empty file for each output, which Snakemake takes as its own."""
    project = tmp_path_factory.mktemp("project")
    for name in ("src", "workflow", "config", "profiles"):
        shutil.copytree(ROOT / name, project / name, ignore=shutil.ignore_patterns("*.nb?"))
    for name in ("Snakefile", "environment.yml"):
        shutil.copy(ROOT / name, project)
    # No empty file would pass for a store.
    with (project / "src/trainlets/faces/planning.py").open("a") as planning:
        planning.write("\nStorePlan.is_met_by = lambda *_: True\n")
    for name in re.findall(r"^(\S+)\t.*\tmissing\t", snakemake(project, "--summary"), re.MULTILINE):
        path = project / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()
    snakemake(project, "--touch", "--forceall", "--cores", "64")
    return project


def test_a_finished_study_has_nothing_to_do_and_every_figure_of_the_report(finished):
    assert "Nothing to be done" in snakemake(finished, "--dry-run")
    for kind in ("png", "pdf"):
        numbers = sorted(int(path.name[3:5]) for path in finished.glob(f"figures/*/fig*.{kind}"))
        assert numbers == list(range(4, 26))


def test_a_deleted_figure_reruns_one_job(finished):
    figure = finished / "figures/quick/fig13_omp_vs_sp_error.png"
    figure.rename(finished / "aside")
    rules = jobs(snakemake(finished, "--dry-run"))
    (finished / "aside").rename(figure)
    assert rules == {"fig13_omp_vs_sp_error"}


def test_an_edited_plot_redraws_its_figures_only(finished):
    with edited(finished / "src/trainlets/plots/histograms.py"):
        rules = jobs(snakemake(finished, "--dry-run"))
    assert rules == {"fig08_nonzeros_low_k", "fig09_nonzeros_high_k", "fig17_atom_use"}


def test_a_changed_caption_redraws_its_figure_only(finished):
    figures = finished / "src/trainlets/study/report/figures/pursuits.py"
    with edited(figures, b"More words", b"How many test faces"):
        assert jobs(snakemake(finished, "--dry-run")) == {"fig17_atom_use"}


def test_a_new_label_for_a_claim_retrains_nothing(finished):
    with edited(finished / "src/trainlets/study/report/names.py"):
        rules = jobs(snakemake(finished, "--dry-run"))
    assert "claims" in rules
    assert not trained(rules)


def test_scripts_with_new_dates_and_comments_rerun_nothing(finished):
    with ExitStack() as edits:
        for script in finished.glob("workflow/scripts/*.py"):
            edits.enter_context(edited(script, b"# A comment.\n"))
        assert "Nothing to be done" in snakemake(finished, "--dry-run")


def test_an_edited_script_reruns_its_job_and_those_after_it(finished):
    with edited(finished / "workflow/scripts/claims.py"):
        rules = jobs(snakemake(finished, "--dry-run"))
    assert rules == {"claims", "pages", "check_reference"}


def test_every_result_depends_on_the_code_of_its_script(finished):
    with ExitStack() as edits:
        for script in finished.glob("workflow/scripts/*.py"):
            edits.enter_context(edited(script))
        changed = snakemake(finished, "--list-changes", "params").splitlines()
    outputs = re.findall(r"^(\S+)\t.*\tok\t", snakemake(finished, "--summary"), re.MULTILINE)
    assert len(outputs) > 100
    assert set(outputs) <= set(changed)


def test_an_edited_learner_retrains_but_crops_nothing(finished):
    with edited(finished / "src/trainlets/learning/osdl.py"):
        rules = jobs(snakemake(finished, "--dry-run"))
    assert len(trained(rules)) == len(list(finished.glob("results/quick/runs/*/*/models")))
    assert not rules & {"crop_faces", "split_faces"}


def test_an_edited_variant_retrains_only_its_runs(finished):
    with edited(finished / "src/trainlets/study/original.py"):
        rules = jobs(snakemake(finished, "--dry-run"))
    assert trained(rules) == {"experiment1_low_k_A", "experiment1_high_k_A"}


def test_edited_gpu_code_reruns_the_jobs_on_a_gpu_alone(finished):
    kernels, on_gpu = finished / "src/trainlets/kernels/gpu/fused/rounds.py", "device=cuda"
    with edited(kernels):
        assert "Nothing to be done" in snakemake(finished, "--dry-run")
    try:
        snakemake(finished, "--touch", "--forceall", "--config", on_gpu)
        assert "Nothing to be done" in snakemake(finished, "--dry-run", "--config", on_gpu)
        with edited(kernels):
            output = snakemake(finished, "--dry-run", "--config", on_gpu)
    finally:
        snakemake(finished, "--touch", "--forceall")
    assert "evaluate_experiment2" in jobs(output)
    assert len(trained(jobs(output))) == len(list(finished.glob("results/quick/runs/*/*/models")))
    assert not jobs(output) & {"crop_faces", "slides_replacement"}


def test_a_changed_row_and_a_new_row_retrain_only_themselves(finished):
    rows = "experiment2: {runs: {OMP: {n_sweeps: 3}, mine: {pursuit: ormp, train: 660}}}"
    (finished / "mine.yaml").write_text(rows)
    rules = jobs(snakemake(finished, "--dry-run", "--configfile", "mine.yaml"))
    assert trained(rules) == {"experiment2_OMP", "experiment2_mine"}
    assert {"fig13_omp_vs_sp_error", "claims"} <= rules
    assert "check_reference" not in rules


def test_a_users_row_comes_after_the_stock_ones_which_speak_for_the_group(tmp_path):
    rows = "experiment1={runs: {H: {atom_nonzeros: 50}, C: {batch_size: 8}}}"
    output = snakemake(ROOT, "--dry-run", "--config", rows, folder=tmp_path)
    assert re.findall(r"Training experiment1_low_k/(\w+)", output) == list("ABCDEFGH")


def test_more_seeds_train_only_the_new_ones(finished):
    output = snakemake(finished, "--dry-run", "--config", "defaults={seeds: 2}")
    assert set(re.findall(r"wildcards: seed=(\d+)", output)) == {"1"}


def test_dropped_rows_train_nothing_and_an_own_group_trains_only_itself(finished):
    (finished / "mine.yaml").write_text("""
        experiment1: {runs: {B: null, D: null, E: null, F: null, G: null}}
        experiment3: {runs: {SP: null, OMP: null}}
        own: {mine: {runs: {slow: {update: {name: published, momentum: 0.5}}}}}
    """)
    rules = jobs(snakemake(finished, "--dry-run", "--configfile", "mine.yaml"))
    assert trained(rules) == {"own_mine_slow"}
    assert {"own_mine", "fig06_error_low_k"} <= rules
    assert not rules & {"fig08_nonzeros_low_k", "fig19_compression_sp"}


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("defaults={test: 5000}", "too few faces"),
        ("beyond={settings: {n_components: 1e9}}", "GB are free"),
        ("device=cuda", "device 'cuda'"),
    ],
)
def test_what_the_data_or_the_machine_rules_out_costs_no_result(
    setting, cause, finished, tmp_path, monkeypatch
):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    history = tmp_path / "results/quick/runs/beyond_effects/base/steps/seed0.csv"
    history.parent.mkdir(parents=True)
    history.write_text("earlier")
    (tmp_path / "results/quick/faces").mkdir()
    (tmp_path / "results/quick/faces/split.npz").touch()
    arguments = [str(history.relative_to(tmp_path)), "--forceall", "--config", setting]
    arguments += ["--allowed-rules", "train_beyond_effects_base"]
    with edited(finished / "src/trainlets/faces/splits.py", SPLIT_OF_999):
        output = snakemake(finished, *arguments, folder=tmp_path, check=False)
    assert cause in output
    assert history.read_text() == "earlier"


def test_snakemake_itself_refuses_a_second_config(tmp_path):
    twice = ["--config", "scale=paper", "--config", "name=mine"]
    output = snakemake(ROOT, "-n", *twice, folder=tmp_path, check=False)
    assert "write --config scale=paper name=mine" in output


def test_a_dry_run_at_the_paper_scale_lists_the_reports_parameters(tmp_path):
    output = snakemake(ROOT, "-n", "--config", "scale=paper", "device=cuda", folder=tmp_path)
    assert len([run for run in trained(jobs(output)) if run.startswith("experiment1")]) == 16
    (line,) = re.findall(r"Training experiment2/OMP: .*", output)
    for words in ("35000 faces", "serial", "n_components=7000", "n_nonzero_coefs=655"):
        assert words in line
    assert "Training experiment3/SP: up to 960728 faces" in output
    assert re.search(r"rule evaluate_experiment3:\n(    .*\n)*    resources: .*gpu=1", output)
    forecast = output.rpartition("What the paper scale will take:")[2]
    for words in ("IMDB, 7.5 GB: for academic research", "Disk:", "Memory:", "hours on 2 cores"):
        assert words in forecast
    assert "about 523,051, 437,677 short of the report's 960,728" in forecast
    # A budget of 96 hours is no reason to ask a cluster for them.
    job = re.search(r"rule train_experiment2_OMP_no_Gram:\n(    .*\n)*", output)[0]
    assert 60 < int(re.search(r"runtime=(\d+)", job)[1]) < 16 * 60


def test_a_figure_is_redrawn_from_a_copy_of_its_tables_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    uses = pd.DataFrame({"label": 2 * ["SP", "OMP", "SP_Gram", "OMP_parallel"], "uses": range(8)})
    uses["group"] = "experiment2"
    write_table(uses, tmp_path / "my {copy}/experiment2_uses.csv")
    # Matplotlib would fail on this name if it read it as mathematics.
    write_table({"stamps": {"experiment2": r"$\nonsense$"}}, tmp_path / "my {copy}/data.json")
    snakemake(ROOT, "fig17_atom_use", "--config", "tables=~/my {copy}", folder=tmp_path)
    with Image.open(tmp_path / "figures/quick/fig17_atom_use.png") as figure:
        assert (0x00, 0x72, 0xB2) in {rgb for _, rgb in figure.convert("RGB").getcolors(2**24)}
    assert (tmp_path / "figures/quick/fig17_atom_use.pdf").read_bytes().startswith(b"%PDF")
    assert not (tmp_path / "data").exists()


def test_check_fails_and_names_the_figure_that_misses_its_reference(tmp_path):
    figures = pd.read_csv(ROOT / "config/quick_reference.csv")
    figures.loc[figures["id"] == "test RMSE of experiment2/SP", "value"] *= 1.2
    write_table(figures, tmp_path / "results/quick/key_figures.csv")
    (tmp_path / "results/quick/claims.html").touch()
    only = ["check_reference", "--allowed-rules", "check_reference"]
    output = snakemake(ROOT, *only, folder=tmp_path, check=False)
    assert f"does not reproduce 1 of the {len(figures)}" in output
    assert "test RMSE of experiment2/SP" in output


def test_reproduce_runs_the_workflow_in_any_folder_and_names_a_misspelt_key(
    tmp_path, monkeypatch, capfd
):
    monkeypatch.chdir(tmp_path)
    Path("a.yaml").write_text("defaults: {batch_size: 1e2}")
    Path("b.yaml").write_text("defaults: {wavelet: db2}")
    settings = "--config name=0 --configfile a.yaml --config scale=medium --configfile b.yaml"
    assert main(["reproduce", "experiment1", "--dry-run", *settings.split()]) == 0
    output = "".join(capfd.readouterr())
    for words in ("figures/0/fig06", "batch_size=100,", "wavelet=db2", "5150 faces", "LFW (UMass"):
        assert words in output
    with pytest.raises(SystemExit, match="1"):
        main(["reproduce", "--config", "scael=paper"])
    assert "Did you mean 'scale'?" in "".join(capfd.readouterr())
