"""A store is cropped again only when it must be, and no failure costs the old one."""

import hashlib
import os
from pathlib import Path

import pytest
from faces.miniatures import contents, jpeg, write

from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.jobs import link_store
from trainlets.faces.photos import file_hashes
from trainlets.faces.photos.sources import list_parts
from trainlets.faces.store import recipe
from trainlets.faces.store.build import build_store
from trainlets.faces.store.links import describe_unused
from trainlets.faces.store.reading import load_faces
from trainlets.faces.store.recipe import make_recipe, name_recipe


@pytest.fixture
def photos(tmp_path):
    return write(tmp_path / "photos", {"ann/1.jpg": jpeg(1), "bo/1.jpg": jpeg(2)})


@pytest.fixture
def out(photos):
    return build_store([photos], photos.parent / "store").path


def name_of(photos):
    return name_recipe(make_recipe(list_parts([photos]), CropSettings()))


def test_only_the_photos_and_their_names_identify_a_store(photos):
    name = name_of(photos)
    write(photos, {"ann/.DS_Store": b"x", "notes.txt": b"x", "ann/1.jpg": jpeg(1)})
    photos = photos.rename(photos.with_name("moved"))
    assert name_of(photos) == name
    (photos / "bo").rename(photos / "cy")
    assert name_of(photos) != name


def test_a_photo_is_read_once_until_it_changes(photos, tmp_path, monkeypatch):
    monkeypatch.setenv("TRAINLETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(file_hashes, "_SETTLED_SECONDS", -1)
    read, digest = [], hashlib.file_digest
    monkeypatch.setattr(hashlib, "file_digest", lambda f, k: read.append(f.name) or digest(f, k))
    name = name_of(photos)
    photos = photos.rename(tmp_path / "moved")
    assert (name_of(photos), len(read)) == (name, 2)
    write(photos, {"bo/1.jpg": jpeg(2)[::-1]})
    os.utime(photos / "bo/1.jpg", (0, 0))
    assert name_of(photos) != name
    assert read[2:] == [str(photos / "bo/1.jpg")]


def test_a_damaged_cache_of_hashes_stops_nothing(photos, tmp_path, monkeypatch):
    name = name_of(photos)
    monkeypatch.setenv(
        "TRAINLETS_CACHE", str(write(tmp_path / "c", {"digests.sqlite": b"x" * 999}))
    )
    with pytest.warns(UserWarning, match="cannot be used"):
        assert name_of(photos) == name


def test_a_new_cropping_keeps_a_store_and_a_study_builds_beside_it(photos, out, monkeypatch):
    link, before = out.parent / "stores/a.store", contents(out)
    link_store([photos], link, CropSettings(), 1)
    old = load_faces(link).path
    assert describe_unused(link.parent) == []
    monkeypatch.setattr(recipe, "CROPPING_VERSION", recipe.CROPPING_VERSION + 1)
    with pytest.warns(UserWarning, match="--force would renew"):
        build_store([photos], out)
    link_store([photos], link, CropSettings(), 1)
    assert contents(out) == contents(old) == before
    (line,) = describe_unused(link.parent)
    assert str(old) in line


@pytest.mark.parametrize("files", [{"x.txt": b"x"}, {"a.zip": b"PK"}], ids=["faceless", "damaged"])
def test_a_failed_replacement_leaves_the_store_as_it_was(out, tmp_path, files):
    before = contents(out)
    with pytest.raises(ValueError, match=r"no face|damaged"):
        build_store([write(tmp_path / "other", files)], out, overwrite=True)
    assert contents(out) == before


@pytest.mark.parametrize("moves", range(5))
def test_a_replacement_that_is_cut_off_as_it_moves_in_is_completed(photos, out, monkeypatch, moves):
    write(photos, {"cy/1.jpg": jpeg(3)})
    allowed, rename = iter(range(moves)), Path.rename
    with monkeypatch.context() as patch, pytest.raises(StopIteration):
        patch.setattr(Path, "rename", lambda *given: (next(allowed), rename(*given)))
        build_store([photos], out, overwrite=True)
    build_store([photos], out)
    assert contents(out) == contents(build_store([photos], out.with_name("whole")).path)


@pytest.mark.parametrize("name", ["shards/000000.json", "index.npz", "store.json"])
def test_a_damaged_store_is_replaced_only_on_request(photos, out, name):
    (out / name).write_text("{") if name == "store.json" else (out / name).unlink()
    before = contents(out)
    with pytest.raises((FileExistsError, ValueError)):
        build_store([photos / "ann"], out)
    assert contents(out) == before
    assert len(build_store([photos / "ann"], out, overwrite=True)) == 1


def test_what_a_killed_writer_left_is_cleared_away(photos, tmp_path):
    out = write(tmp_path / "store", {".store.json.0123456789abcdef.partial": b"{"})
    build_store([photos], out)
    assert not list(out.rglob("*.partial"))


def test_notes_that_a_shell_pattern_takes_in_leave_a_store_as_it_is(photos, tmp_path):
    store = build_store(sorted(photos.iterdir()), tmp_path / "store")
    written = (store.path / "shards/000000.npy").stat().st_mtime_ns
    for text in (b"first", b"edited"):
        write(photos, {"about.txt": text})
        assert build_store(sorted(photos.iterdir()), store.path).fingerprint == store.fingerprint
    assert (store.path / "shards/000000.npy").stat().st_mtime_ns == written
