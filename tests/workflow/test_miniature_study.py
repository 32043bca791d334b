"""A whole study, run by Snakemake from forty photos to its claims, pages and figures."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from faces.miniatures import jpeg, write
from PIL import Image
from sklearn.linear_model import orthogonal_mp
from test_docs import blocks
from workflow.running import ROOT, snakemake

import trainlets as tl
from trainlets.faces.splits import load_split

SETTINGS = ["--configfile", str(ROOT / "tests/workflow/miniature.yaml")]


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
