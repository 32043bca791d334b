"""A whole study, run by Snakemake from forty photos to its claims, pages and figures."""

import html
import json
import re
import shutil
from contextlib import chdir

import numpy as np
import pandas as pd
import pytest
from faces.miniatures import jpeg, write
from PIL import Image
from sklearn.linear_model import orthogonal_mp
from study.test_plan import settings
from test_docs import blocks
from workflow.running import ROOT, snakemake

import trainlets as tl
from trainlets.faces.splits import load_split
from trainlets.study.processor import processor_name
from trainlets.study.publishing.contents import Contents, run_path
from trainlets.study.publishing.publisher import Publisher
from trainlets.study.publishing.records import read_record
from trainlets.study.publishing.redraw import drawable, published_claims, read_studies
from trainlets.study.tables import read_table, write_table

MINIATURE = ROOT / "tests/workflow/miniature.yaml"
SETTINGS = ["--configfile", str(MINIATURE)]
PARTS = "{parts: [experiment1, experiment2, experiment3, beyond, slides]}"
PUBLISH = [*SETTINGS, "--config", f"publish={PARTS}"]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("study")
    photos = {f"s{p}/{shot}.jpg": jpeg(p, shot) for p in range(11, 19) for shot in range(1, 6)}
    write(folder / "photos", photos)
    # No time is judged here, so runs may share the machine.
    output = snakemake(ROOT, "--max-threads", "1", *SETTINGS, folder=folder)
    (folder / "output.txt").write_text(output, encoding="utf-8")
    return folder


@pytest.fixture
def results(folder):
    return folder / "results/miniature"


@pytest.fixture
def claims(results):
    return pd.read_csv(results / "claims.csv", index_col="id", keep_default_na=False)


def omp_error(results, run, seed, nonzeros):
    """Code the test faces with a run's saved dictionary, by scikit-learn."""
    faces = np.asarray(load_split(results / "faces/split.npz").test(4), float).reshape(4, -1)
    faces -= faces.mean(axis=1, keepdims=True)
    model = tl.load(results / f"runs/{run}/models/seed{seed}.npz")
    atoms = model.dictionary_.to_dense().astype(float)
    codes = orthogonal_mp(atoms.T, faces.T, n_nonzero_coefs=nonzeros).T
    return np.sqrt(np.mean((faces - codes @ atoms) ** 2))


def test_a_claim_quotes_the_errors_of_the_dictionaries_that_were_trained(results, claims):
    expected = [
        np.mean([omp_error(results, f"experiment1_{k}/{label}", seed, 3) for seed in (0, 1)])
        for k in ("low_k", "high_k")
        for label in "BA"
    ]
    quoted = re.findall(r"([\d.]+) against ([\d.]+)", claims.loc["new-beats-original", "control"])
    assert list(np.array(quoted, float).ravel()) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("run", ["experiment2/SP", "experiment3/SP", "experiment3/OMP"])
def test_compression_is_that_of_each_runs_own_dictionary(results, run):
    errors = pd.read_csv(results / "tables/experiment3_errors.csv").query("coder == 'omp'")
    errors = errors[errors["group"] + "/" + errors["label"] == run]
    expected = {(0, n): omp_error(results, run, 0, n) for n in (2, 4, 8)}
    measured = errors.set_index(["seed", "nonzeros"])["rmse"].to_dict()
    assert measured == pytest.approx(expected, rel=1e-3)


def test_every_claim_of_both_papers_is_judged_and_is_on_the_page(results, claims):
    assert claims["source"].str.split(r"\W").str[0].value_counts().to_dict() == {
        "Report": 31,
        "Slides": 14,
    }
    # No run has three seeds.
    assert set(claims["verdict"]) == {"inconclusive", "not testable here"}
    assert "experiment1_low_k/D" in claims.loc["atomwise-beats-global", "note"]
    assert claims.loc["collection-size", "measured"] == "40 faces"
    page = html.unescape((results / "claims.html").read_text(encoding="utf-8"))
    for name, claim in claims.iterrows():
        row = page.split(f'<tr id="{name}">')[1].split("<tr")[0]
        assert claim["measured"] in row
        assert f">{claim['verdict']}<" in row
        assert claim["control"] in row
    assert "40 faces of 8 people" in (results / "provenance.html").read_text(encoding="utf-8")


def test_every_figure_is_drawn_and_no_two_are_alike(folder):
    pictures = sorted(folder.glob("figures/miniature/*.png"))
    assert [int(path.name[3:5]) for path in pictures if path.match("fig*")] == list(range(4, 26))
    assert len(pictures) == 22 + 1 + 3 + 1 + 6
    bodies = set()
    for path in pictures:
        with Image.open(path) as picture:
            # Without the title and the stamp.
            body = np.asarray(picture.convert("L"))[60:-60]
        assert np.mean(body < 250) > 0.02, path.name
        bodies.add(body.tobytes())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
        pdf = path.with_suffix(".pdf").read_bytes()
        assert b"/FontFile2" in pdf
        assert b"/Type3" not in pdf
        assert re.search(rb"/MediaBox \[ 0 0 468 ", pdf)
    assert len(bodies) == len(pictures)


def test_the_tables_come_as_latex_with_the_clearings_that_were_made(folder):
    tables = {path.stem[:5]: path.read_text("utf-8") for path in folder.glob("figures/*/*.tex")}
    assert set(tables) == {"fig05", "fig10", "fig12", "slide"}
    # SP is due to clear once in each of 8 sweeps, and OMP twice in each of 2.
    assert "(none in the last sweep) & 7 & 2 & 7 & 7 & 0 & 0 & 0 " in tables["fig12"]


def test_the_terminal_gets_a_line_for_each_job_and_ends_on_the_findings(folder, claims):
    lines = (folder / "output.txt").read_text("utf-8").splitlines()
    jobs = [line for line in lines if re.match(r"[\d:]+ +\d+/\d+ ", line)]
    assert re.search(rf" {len(jobs)}/{len(jobs)} all$", jobs[-1])
    assert len(lines) < len(jobs) + 50
    counts = claims["verdict"][claims["source"].str.startswith("Report")].value_counts()
    tally = (
        f"{counts['inconclusive']} inconclusive, {counts['not testable here']} not testable here"
    )
    assert f"The report: 0 reproduced, 0 not reproduced, {tally}." in lines
    assert "results/miniature/claims.html" in lines[-2]


def test_the_manuals_way_to_the_test_faces_gives_a_runs_error(folder, results, monkeypatch, capsys):
    (code,) = blocks("results/README.md", "python")
    monkeypatch.chdir(folder)
    exec(code.replace("/quick/", "/miniature/"), {})
    history = pd.read_csv(results / "runs/experiment1_low_k/B/history.csv").query("seed == 0")
    assert float(capsys.readouterr().out) == pytest.approx(history["test_rmse"].iloc[-1], rel=1e-4)


def test_a_second_run_has_nothing_to_do_and_a_report_holds_the_captions(folder):
    assert "Nothing to be done" in snakemake(ROOT, *SETTINGS, folder=folder)
    snakemake(ROOT, "--report", "report.html", *SETTINGS, folder=folder)
    report = (folder / "report.html").read_text("utf-8")
    assert "How many test faces use each atom" in report
    assert "Findings at the quick scale" in report


def publisher_in(folder):
    config = settings(changes=f"{MINIATURE.read_text()}publish: {PARTS}")
    split = load_split(folder / "results/miniature/faces/split.npz")
    orl = tl.load_faces(folder / "data/stores/miniature.orl.store")
    return Publisher(Contents(config, folder / "published/studies/miniature"), ROOT, split, orl)


@pytest.fixture(scope="module")
def clone(folder, tmp_path_factory):
    """A folder with nothing but the published study, as a fresh clone has it."""
    snakemake(ROOT, "results/miniature/receipts/experiment2/SP/seed0.done", *PUBLISH, folder=folder)
    publisher = publisher_in(folder)
    contents = publisher.contents
    assert set(contents.published()) == {"experiment2/SP/seed0", "experiment2/SP_Gram/seed0"}
    # The other records are written here, since a job for each would take minutes.
    with chdir(folder / "results/miniature"):
        for run in contents.runs.values():
            for seed in run.all_seeds:
                if not contents.is_published(run_path(run, seed)):
                    files = f"steps/seed{seed}.csv", f"models/seed{seed}.npz"
                    publisher.publish_runs([run], seed, *([f"runs/{run.name}/{f}"] for f in files))
        for experiment in ("experiment2", "experiment3"):
            publisher.publish_baselines(experiment)
        points = read_table("runs/experiment2_lighter/seed0.csv")
        publisher.publish_tables("experiment2_lighter/seed0", {"points": points})
        names = ("replacement", "shrinking", "subspace", "table")
        publisher.publish_tables("slides", {n: read_table(f"tables/slides_{n}.csv") for n in names})
    clone = tmp_path_factory.mktemp("clone")
    shutil.copytree(folder / "published", clone / "published")
    return clone


def test_the_records_alone_give_the_studys_claims_and_every_figures_tables(
    folder, results, claims, clone
):
    studies = read_studies(clone / "published")
    again = published_claims(studies).set_index("id").astype(object).fillna("")
    same = ["measured", "seeds", "verdict", "control", "control_verdict"]
    assert again[same].to_dict() == claims[same].to_dict()
    figures = list(drawable(studies["miniature"]))
    drawn = {path.stem for path in folder.glob("figures/miniature/*.png")}
    assert {figure.name for figure, _ in figures} == drawn - {"fig04_faces", "own_mine"}
    tables = {file: each[key] for figure, each in figures for key, file in figure.tables.items()}
    for file in filter(lambda file: file.endswith(".csv"), tables):
        ours, theirs = tables[file].reset_index(drop=True), read_table(results / "tables" / file)
        options = {"check_dtype": False, "check_like": True, "rtol": 1e-4, "atol": 1e-3}
        pd.testing.assert_frame_equal(ours, theirs, obj=file, **options)


def test_one_command_redraws_a_fresh_clone(clone, claims, tmp_path):
    published = shutil.copytree(clone / "published", tmp_path / "published")
    # Drawing is slow, and the test above holds the other parts' tables.
    study = read_table(published / "studies/miniature/study.json")
    study["config"]["publish"]["parts"] = ["experiment2", "experiment3"]
    write_table(study, published / "studies/miniature/study.json")
    shutil.rmtree(published / "studies/miniature/experiment2_lighter")
    output = snakemake(ROOT, "redraw", folder=tmp_path)
    assert re.search(r"miniature lacks 1 of its \d+ records, in experiment2_lighter", output)
    numbers = sorted(int(path.name[3:5]) for path in published.glob("figures/*"))
    assert numbers == [4, *range(12, 26)]
    with Image.open(published / "figures/fig23_reconstructions.png") as picture:
        assert len(picture.convert("L").getcolors()) > 200
    again = read_table(published / "claims.csv").set_index("id")
    assert list(again.index) == list(claims.index)
    assert again.loc["sp-sweeps-quicker", "measured"] == claims.loc["sp-sweeps-quicker", "measured"]
    assert re.match("Scale: quick.*SP is projected", again.loc["sp-sweeps-quicker", "note"])
    assert again.loc["new-beats-original", "note"] == "This part is not published."
    assert set(read_table(published / "provenance.csv")["processor"]) == {processor_name()}
    assert (published / "summaries/miniature/experiment2_compression.csv").exists()


def test_the_only_faces_that_are_published_are_orls(folder, clone):
    study = clone / "published/studies/miniature"
    others = {path.name for path in study.rglob("*.*") if path.suffix not in (".csv", ".json")}
    assert others == {"atoms.jpg", "rebuilt_orl_faces.png"} | {"next_atoms.jpg"}
    orl, own = (
        tl.load_faces(folder / f"data/stores/miniature.{n}.store") for n in ("orl", "faces")
    )
    shown = read_record(study / "experiment2/SP/seed0").pictures["rebuilt_orl_faces.png"][:, 0]
    shown, orl, own = ({face.tobytes() for face in np.asarray(each)} for each in (shown, orl, own))
    assert len(shown) == 9
    assert shown <= orl - own


def test_what_is_published_is_not_trained_again_even_if_all_else_is_lost(folder, clone):
    (clone / "photos").symlink_to(folder / "photos")
    aside = (clone / "published/studies/miniature/experiment1_low_k/B/seed1").rename(
        clone / "aside"
    )
    try:
        output = snakemake(ROOT, "publish", "--dry-run", "--forceall", *PUBLISH, folder=clone)
        partial = published_claims(read_studies(clone / "published")).set_index("id")
    finally:
        aside.rename(clone / "published/studies/miniature/experiment1_low_k/B/seed1")
    assert re.findall(r"^rule (train\w+):\n(?:.*\n)*? *wildcards: (.*)", output, re.MULTILINE) == [
        ("train_experiment1_low_k_B", "seed=1")
    ]
    assert not re.search(r"output: .*published/", output)
    assert "no tests of the run experiment1_low_k/B" in partial.loc["new-beats-original", "note"]


def test_no_run_joins_published_ones_of_another_split(folder, results, clone):
    publisher = publisher_in(folder)
    publisher.split.test_indices[:] = publisher.split.test_indices[::-1]
    with pytest.raises(ValueError, match="another split of the faces"):
        publisher.describe(json.loads((results / "faces/summary.json").read_bytes()))
