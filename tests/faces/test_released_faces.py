"""A store and a split as release 0.1.0 wrote them, of NASA's public-domain astronaut photo."""

import hashlib
import shutil
from pathlib import Path

import pytest
from faces.miniatures import contents, jpeg, manifest, write

from trainlets.cli import main
from trainlets.faces.splits import load_split, make_split
from trainlets.faces.store.reading import VERSION, load_faces, read_header

RELEASED = Path(__file__).parents[1] / "released" / "faces"


@pytest.fixture
def crop(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED, tmp_path / "copy"))
    return lambda *options: main(["crop", "photos", "--out", "store", "--cores", "1", *options])


def test_the_store_opens_whole():
    faces = load_faces(RELEASED / "store")
    assert hashlib.sha256(faces[:].tobytes()).hexdigest().startswith("bee1f5770700bac2689a3170")
    assert faces.fingerprint == "2b804f4e1385a0b1"
    assert [row["person"] for row in manifest(faces.path)] == ["ann", "bo", ""]


def test_the_split_opens_whole_and_is_drawn_again_alike():
    for split in (load_split(RELEASED / "split.npz"), make_split(RELEASED / "store", 1)):
        assert (split.by, *split.train_indices, *split.test_indices) == ("person", 0, 1)
        assert split.train().fingerprint == "ab5de74519acb328"
        assert split.count_named_tests() == 1


def test_crop_keeps_the_store_until_it_is_told_to_renew_it(crop, capsys):
    write(Path("photos"), {".DS_Store": b"x"})
    assert crop() == 0
    assert "--force would renew it" in capsys.readouterr().err
    assert contents(Path("store")) == contents(RELEASED / "store")
    assert crop("--force") == 0
    assert read_header(Path("store"))["trainlets_faces"] == VERSION


def test_crop_does_not_pass_the_store_off_as_one_of_other_photos_or_settings(crop, capsys):
    write(Path("photos"), {"cy/1.jpg": jpeg(1)})
    assert crop("--min-size", "30") == 1
    assert "other min_size and photos" in capsys.readouterr().err
