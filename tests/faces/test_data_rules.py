"""The `paper` scale's data rules, on miniatures of every layout."""

import hashlib
import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from faces.miniatures import jpeg, manifest, name_table, write

from trainlets.faces.photos.orl_and_models import cache_folder, fetch_models
from trainlets.faces.splits import load_split
from trainlets.faces.store.reading import load_faces

SNAKEFILE = Path(__file__).parents[2] / "Snakefile"
SPLIT, CFD = "results/paper/faces/split.npz", "data/stores/paper.cfd.store"


@pytest.fixture
def config(tmp_path, server):
    wiki = {f"1{p}/10001{p}_1981-05-05_2009.jpg": p for p in (1, 2, 3)}
    imdb = {f"0{p}/nm000000{p}_rm{p}{s}_1924-9-16_1991.jpg": (p, s) for p in (3, 4) for s in (2, 5)}
    collections = {
        "wiki": {name: (jpeg(p), f"Person {p}") for name, p in wiki.items()},
        "imdb": {name: (jpeg(p, s), f"Person {p}") for name, (p, s) in imdb.items()},
    }
    collections["wiki"]["19/100019_1950-00-00_1999.jpg"] = (b"broken", "")
    mirrors = {}
    for name, photos in collections.items():
        files = {f"{name}_crop/{path}": photo for path, (photo, _) in photos.items()}
        names = {path: person for path, (_, person) in photos.items()}
        files[f"{name}_crop/{name}.mat"] = name_table(name, names)
        content = server.files[f"/{name}"] = write(tmp_path / f"{name}.tar", files).read_bytes()
        mirrors[name] = {"url": f"{server.url}/{name}", "md5": hashlib.md5(content).hexdigest()}

    megaface = tmp_path / "my {MegaFace} 'copy'"
    for part in (0, 1):
        folder = f"identities_{part}/100021856@N08_identity_{part}"
        photos = {f"{folder}/94760{part}{shot}_1.jpg": jpeg(11 + part, shot) for shot in (1, 4)}
        write(megaface / f"identities_{part}.tar.gz", photos)
    distractor = "FlickrFinal2/100/100099@N04/555_0.jpg.jpg"
    write(megaface / "MegaFace_dataset.tar.gz", {distractor: jpeg(13), f"{distractor}.json": b"{}"})
    cfd = {
        "CFD/AF-200/CFD-AF-200-228-N.jpg": jpeg(21),
        "CFD/AF-200/Icon\r": b"",
        "CFD-MR/CFD-MF-300-002-N.jpg": jpeg(22),
        "CFD-INDIA/CFD-IF-601-519-N.jpg": jpeg(23),
        ".DS_Store": b"x",
    }
    write(tmp_path / "cfd.zip", {f"CFD Version 3.0/Images/{k}": v for k, v in cfd.items()})
    return {
        "scale": "paper",
        "megaface": str(megaface),
        "cfd": str(tmp_path / "cfd.zip"),
        "faces": {"mirrors": mirrors, "n_test": 3},
    }


def snakemake(folder, config, *arguments):
    (folder / "config.json").write_text(json.dumps(config))
    command = [sys.executable, "-m", "snakemake", *arguments, "--snakefile", SNAKEFILE]
    command += ["--directory", folder, "--cores", "1", "--configfile", folder / "config.json"]
    return subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)


def test_all_layouts_become_a_split_and_too_few_faces_stop_the_study(tmp_path, server, config):
    server.cuts = [1000]
    done = snakemake(tmp_path, config, SPLIT, CFD)
    assert done.returncode == 0, done.stdout
    assert len(server.starts) == 3

    split = load_split(tmp_path / SPLIT)
    people = [row["person"] for row in manifest(split.faces.path) if row["face"]]
    assert (len(people), people.count("Person 3"), people.count("")) == (12, 3, 1)
    test, train = ({people[i] for i in side} for side in (split.test_indices, split.train_indices))
    assert not test & train
    summary = json.loads((tmp_path / "results/paper/faces/summary.json").read_text())
    assert summary["counts"] == {"kept": 12, "side file": 2, "corrupt": 1, "not a photo": 1}
    named = [row["person"] for row in manifest(load_faces(tmp_path / CFD).path) if row["face"]]
    assert named == ["cfd:AF-200", "cfd:MF-300", "cfd:IF-601"]

    done = snakemake(
        tmp_path, config, "results/paper/runs/experiment1_low_k/B/steps/seed0.csv", CFD
    )
    assert "crop_faces" not in done.stdout
    assert done.returncode
    assert f"35,000 training faces are needed, and the split by person has {split.n_train}." in (
        done.stdout
    )

    write(Path(config["megaface"]), {"late/arrival.jpg": jpeg(30)})
    assert "rule crop_faces" in snakemake(tmp_path, config, SPLIT, "--dry-run").stdout


def test_a_study_crops_again_only_for_other_photos_or_a_lost_store(tmp_path, monkeypatch, server):
    monkeypatch.setenv("TRAINLETS_CACHE", str(cache_folder()))
    monkeypatch.setenv("HOME", str(tmp_path))
    study, link = tmp_path / "study", "data/stores/quick.faces.store"
    photos = write(tmp_path / "{my} photos", {"a/1.jpg": jpeg(1), "b/1.jpg": jpeg(2)})
    shutil.copy(fetch_models()[1], tmp_path / "{a}.tflite")
    archive = write(study / "data/downloads/wiki.tar", {"11/1_1981-05-05_2009.jpg": jpeg(3)})
    os.utime(archive, (0, 0))
    config = {"sources": ["wiki"], "megaface": "~/{my} photos"}
    config["faces"] = {"models": ["~/{a}.tflite"], "mirrors": {"wiki": {"url": server.url}}}

    def run(*options):
        done = snakemake(study, config, link, *options)
        assert done.returncode == 0, done.stdout
        return done.stdout

    assert "download_collection" not in run("--forceall")
    first = load_faces(study / link)
    assert len(first) == 3

    write(photos, {".DS_Store": b"x", "a/1.jpg": jpeg(1)})
    archive.touch()
    study = study.rename(tmp_path / "renamed")
    assert "Nothing to be done" in run()

    shutil.rmtree(load_faces(study / link).path)
    assert "No study uses" not in run()
    assert load_faces(study / link).fingerprint == first.fingerprint

    write(photos, {"a/1.jpg": jpeg(4)})
    assert f"No study uses the store data/stores/{first.path.name}" in run()
    (study / "data/downloads/wiki.tar").unlink()
    assert "Nothing to be done" in run("--dry-run")


def test_the_medium_scale_says_what_it_costs_then_downloads_and_reads_lfw(tmp_path, server):
    photos = {f"lfw/Person_{p}/Person_{p}_000{s}.jpg": jpeg(p, s) for p in (1, 2) for s in (1, 4)}
    content = server.files["/lfw"] = write(tmp_path / "lfw.tar.gz", photos).read_bytes()
    mirror = {"url": f"{server.url}/lfw", "md5": hashlib.md5(content).hexdigest()}
    config = {"scale": "medium", "faces": {"mirrors": {"lfw": mirror}}}
    done = snakemake(tmp_path, config, "data/stores/medium.faces.store")
    assert done.returncode == 0, done.stdout
    assert done.stdout.index("LFW (UMass Amherst), 181 MB") < done.stdout.index(
        "download_collection"
    )
    assert (tmp_path / "data/downloads/lfw.tgz").read_bytes() == content
    people = [
        row["person"]
        for row in manifest(load_faces(tmp_path / "data/stores/medium.faces.store").path)
    ]
    assert len(people) == 4
    assert len(set(people)) == 2


def test_a_wrong_checksum_stops_the_workflow(tmp_path, config):
    config["faces"]["mirrors"]["wiki"]["md5"] = "f" * 32
    done = snakemake(tmp_path, config, "data/downloads/wiki.tar")
    assert done.returncode
    assert f"but {'f' * 32} was expected" in done.stdout
    assert not (tmp_path / "data/downloads/wiki.tar").exists()
