"""A whole study, run by Snakemake from forty photos to its claims, pages and figures."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from faces.miniatures import jpeg, write
from PIL import Image
from sklearn.linear_model import orthogonal_mp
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
    snakemake(ROOT, "--max-threads", "1", *SETTINGS, folder=folder)
    return folder


@pytest.fixture
def results(folder):
    return folder / "results/miniature"


@pytest.fixture
def claims(results):
    return pd.read_csv(results / "claims.csv", index_col="id")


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
        np.mean([omp_error(results, f"experiment1_{k}/{label}", seed, 3) for seed in seeds])
        for k, seeds in (("low_k", [0, 1]), ("high_k", [0]))
        for label in "BA"
    ]
    quoted = re.findall(r"\d+\.?\d*", claims.loc["new-beats-original", "measured"])
    assert list(map(float, quoted)) == pytest.approx(expected, rel=1e-3)


@pytest.mark.parametrize("run", ["experiment2/SP", "experiment3/SP", "experiment3/OMP"])
def test_compression_is_that_of_each_runs_own_dictionary(results, run):
    errors = pd.read_csv(results / "tables/experiment3_errors.csv").query("coder == 'omp'")
    errors = errors[errors["group"] + "/" + errors["label"] == run]
    expected = {(s, n): omp_error(results, run, s, n) for s in (0, 1) for n in (2, 4, 8)}
    measured = errors.set_index(["seed", "nonzeros"])["rmse"].to_dict()
    assert measured == pytest.approx(expected, rel=1e-3)


def test_every_claim_of_both_papers_is_judged_and_is_on_the_page(results, claims):
    assert claims["source"].str.split(r"\W").str[0].value_counts().to_dict() == {
        "Report": 29,
        "Slides": 14,
    }
    assert set(claims["verdict"]) <= {"reproduced", "not reproduced", "inconclusive"}
    assert claims.loc["collection-size", "measured"] == "40 faces"
    page = html.unescape((results / "claims.html").read_text(encoding="utf-8"))
    for name, claim in claims.iterrows():
        row = page.split(f'<tr id="{name}">')[1].split("<tr")[0]
        assert claim["measured"] in row
        assert f">{claim['verdict']}\n" in row
    assert "40 faces of 8 people" in (results / "provenance.html").read_text(encoding="utf-8")


def test_every_figure_is_drawn_and_no_two_are_alike(folder):
    pictures = sorted(folder.glob("figures/miniature/*.png"))
    assert [int(path.name[3:5]) for path in pictures if path.match("fig*")] == list(range(4, 26))
    assert len(pictures) == 22 + 3 + 6
    bodies = set()
    for path in pictures:
        with Image.open(path) as picture:
            # Without the title and the stamp.
            body = np.asarray(picture.convert("L"))[60:-60]
        assert np.mean(body < 250) > 0.02, path.name
        bodies.add(body.tobytes())
        assert path.with_suffix(".pdf").read_bytes().startswith(b"%PDF")
    assert len(bodies) == len(pictures)


def test_a_second_run_has_nothing_to_do_and_a_report_holds_the_captions(folder):
    assert "Nothing to be done" in snakemake(ROOT, *SETTINGS, folder=folder)
    snakemake(ROOT, "--report", "report.html", *SETTINGS, folder=folder)
    assert "How many test faces use each atom" in (folder / "report.html").read_text("utf-8")
