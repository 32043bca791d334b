import errno
import json
import os
import subprocess
import sys
import tarfile
import time

import numpy as np
import psutil
import pytest
from faces.miniatures import (
    contents,
    difference,
    encode,
    jpeg,
    manifest,
    name_table,
    orl_files,
    portrait,
    write,
)
from filelock import FileLock
from PIL import Image

from trainlets.cli import main
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.store import build, shards
from trainlets.faces.store.build import build_store
from trainlets.faces.store.reading import load_faces
from trainlets.io.images.eight_bit import list_photos


@pytest.fixture
def small_shards(monkeypatch):
    for module in (shards, build):
        monkeypatch.setattr(module, "SHARD_FILES", 8)


def crop_with_pillow(photo, left, top, size, degrees):
    square = np.array([-1 - 1j, -1 + 1j, 1 + 1j, 1 - 1j]) * np.exp(1j * np.radians(degrees))
    corners = complex(left, top) + size / 2 * (1 + 1j + square)
    quad = Image.Transform.QUAD
    return photo.transform((128, 128), quad, corners.view(float).tolist(), Image.Resampling.BICUBIC)


def test_the_manifest_traces_each_face_to_its_photo_and_box(people, store):
    faces = load_faces(store)
    for row in manifest(store):
        box = (float(row[key]) for key in ("left", "top", "size", "angle"))
        expected = crop_with_pillow(Image.open(people / row["photo"]), *box)
        assert difference(faces[int(row["face"])], expected) < 1.5
        assert row["photo"].startswith(row["person"] + "/")
    assert len(faces) == 40


def test_samples_pair_each_original_with_its_crop(store):
    samples = np.load(store / "samples.npz")
    assert len(samples["crops"]) == 20
    columns = (samples[key] for key in ("originals", "boxes", "angles", "crops"))
    for photo, box, angle, crop in zip(*columns, strict=True):
        cut = crop_with_pillow(Image.fromarray(photo).convert("L"), *box[:3], angle)
        assert difference(cut, crop) < 5


def test_a_killed_run_on_two_cores_resumes_to_the_store_of_one_core(tmp_path, small_shards):
    photos = write(tmp_path / "photos.tar.gz", dict(list(orl_files().items())[:160]))
    out = tmp_path / "killed"
    # The run stalls in its third shard, so the kill always finds it unfinished.
    script = f"""
import time
from trainlets.faces.store import build
from trainlets.faces.store import shards
shards.SHARD_FILES = 8
write = build.write_shard
build.write_shard = lambda *given: time.sleep(600) if given[1] == 2 else write(*given)
build.build_store([{str(photos)!r}], {str(out)!r}, workers=2)
"""
    with subprocess.Popen([sys.executable, "-c", script]) as run:
        while shards.count_shards(out) < 2 and run.poll() is None:
            time.sleep(0.05)
        workers = psutil.Process(run.pid).children()
        run.kill()
    deadline = time.monotonic() + 60
    while any(w.is_running() and w.status() != "zombie" for w in workers):
        assert time.monotonic() < deadline, "workers outlived their parent"
        time.sleep(0.05)
    with pytest.raises(ValueError, match="unfinished"):
        load_faces(out)
    written = (out / "shards/000001.npy").stat().st_mtime_ns
    build_store([photos], out, workers=2)
    assert (out / "shards/000001.npy").stat().st_mtime_ns == written
    assert contents(out) == contents(build_store([photos], tmp_path / "whole").path)


@pytest.mark.parametrize("writes", [2, 5, 6, 11, 13, 16])
def test_a_run_resumes_after_a_full_disk(tmp_path, monkeypatch, small_shards, writes):
    files = {f"s{person}/1.jpg": jpeg(person) for person in range(1, 31)}
    parts = list(files.items())
    photos = [write(tmp_path / "a.zip", dict(parts[:11])), write(tmp_path / "b", dict(parts[11:]))]
    settings = CropSettings(max_photos=27)
    room = iter(range(writes - 2))

    def fsync(descriptor):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(os, "fsync", fsync)
        build_store(photos, tmp_path / "full", settings)
    with pytest.raises(ValueError, match=r"unfinished|not a face store"):
        load_faces(tmp_path / "full")
    assert len(build_store(photos, tmp_path / "full", settings)) == 27
    whole = build_store(photos, tmp_path / "whole", settings)
    assert contents(tmp_path / "full") == contents(whole.path)


def test_a_store_is_reused_but_replaced_only_on_request(tmp_path):
    photos, out = write(tmp_path / "photos", {"a.jpg": jpeg(1)}), tmp_path / "store"
    build_store([photos], out)
    before, written = contents(out), (out / "store.json").stat().st_mtime_ns
    build_store([photos], out)
    assert (out / "store.json").stat().st_mtime_ns == written
    with pytest.raises(FileExistsError, match="other min_size"):
        build_store([photos], out, CropSettings(min_size=30))
    write(photos, {"b.jpg": jpeg(2)})
    with pytest.raises(FileExistsError, match="other photos"):
        build_store([photos], out)
    assert contents(out) == before
    assert len(build_store([photos], out, overwrite=True)) == 2


def test_a_side_file_added_during_a_pause_shifts_nothing(tmp_path, monkeypatch, small_shards):
    photos = write(tmp_path / "photos", {f"{person}.jpg": jpeg(person) for person in range(1, 13)})
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(build, "write_shard", lambda *a: 1 / 0 if a[1] else shards.write_shard(*a))
        build_store([photos], tmp_path / "store")
    write(photos, {".DS_Store": b"x", "0 notes.txt": b"x"})
    build_store([photos], tmp_path / "store")
    assert contents(tmp_path / "store") == contents(build_store([photos], tmp_path / "whole").path)


def test_other_folders_are_never_written_to(tmp_path, people):
    mine = write(tmp_path / "mine", {"notes.txt": b"precious"})
    with pytest.raises(FileExistsError, match="not a face store"):
        build_store([people], mine, overwrite=True)
    with pytest.raises(ValueError, match="outside"):
        build_store([mine], mine / "store")
    assert list(mine.iterdir()) == [mine / "notes.txt"]


def test_two_runs_do_not_write_one_store(tmp_path, people):
    with FileLock(tmp_path / ".lock"), pytest.raises(OSError, match="another process"):
        build_store([people], tmp_path)


@pytest.mark.parametrize("name", ["a.tar", "a.tar.gz", "a.zip"])
@pytest.mark.parametrize("share", [0, 0.5, 0.999])
def test_a_truncated_archive_is_named(tmp_path, name, share):
    archive = write(tmp_path / name, {f"{person}.jpg": jpeg(person) for person in (1, 2, 3)})
    whole = archive.read_bytes()
    # A plain tar ends in padding, which nobody misses.
    length = len(whole.rstrip(b"\0")) if name == "a.tar" else len(whole)
    archive.write_bytes(whole[: int(length * share)])
    with pytest.raises(ValueError, match=f"{name} is truncated"):
        build_store([tmp_path / name], tmp_path / "store")


@pytest.mark.parametrize("damage", ["cut", "garbled"])
def test_a_tar_that_breaks_between_two_files_is_not_taken_for_whole(tmp_path, damage):
    archive = write(tmp_path / "a.tar", {f"{person}.jpg": jpeg(person) for person in (1, 2, 3)})
    with tarfile.open(archive) as opened:
        at = opened.getmembers()[1].offset
    whole = archive.read_bytes()
    archive.write_bytes(whole[:at] + (b"" if damage == "cut" else b"x" * 512 + whole[at + 512 :]))
    with pytest.raises(ValueError, match=r"a\.tar is truncated or damaged"):
        build_store([archive], tmp_path / "store")


def test_no_face_at_all_is_an_error_and_other_settings_may_be_tried(tmp_path):
    photos = write(tmp_path / "far.zip", {"a.jpg": encode(portrait(1).resize((100, 90)))})
    with pytest.raises(ValueError, match=r"no face in .*far\.zip \(1 small face\)"):
        build_store([photos], tmp_path / "store")
    assert len(build_store([photos], tmp_path / "store", CropSettings(min_size=24))) == 1


def test_a_missing_source_is_named_before_anything_is_written(tmp_path):
    with pytest.raises(FileNotFoundError, match="nowhere"):
        build_store([tmp_path / "nowhere"], tmp_path / "store")
    assert not (tmp_path / "store").exists()


def test_the_command_crops_a_folder_of_archives_and_a_lone_photo(tmp_path, capsys):
    write(tmp_path / "in/a.zip", {"ann/1.jpg": jpeg(1)})
    write(tmp_path / "in/deep/b.tar.gz", {"bo/1.jpg": jpeg(2), "bo/2.txt": b"x"})
    (tmp_path / "c.jpg").write_bytes(jpeg(3))
    out = tmp_path / "store"
    main(["crop", str(tmp_path / "in"), str(tmp_path / "c.jpg"), "--out", str(out), "--cores", "1"])
    printed = capsys.readouterr().out
    assert "3 faces of 2 named people" in printed
    assert "2 kept, 1 not a photo" in printed
    assert json.loads((out / "store.json").read_text())["faces"] == len(load_faces(out)) == 3


def test_max_photos_counts_only_photos_and_is_shared_among_the_sources(tmp_path):
    clutter = {".DS_Store": b"x", "0.jpg.json": b"{}", "__MACOSX/0.jpg": b"x"}
    sources = [
        write(tmp_path / name, clutter | {f"{p}": jpeg(p) for p in people})
        for name, people in {"a.tar": range(1, 9), "b": range(11, 19), "c.zip": [21]}.items()
    ]
    store = build_store(sources, tmp_path / "store", CropSettings(max_photos=7)).path
    kept = [row["photo"] for row in manifest(store) if row["face"]]
    assert kept == ["1", "2", "3", "11", "12", "13", "21"]


def test_a_table_of_names_is_read_even_past_the_limit(tmp_path):
    names = {f"1{p}/1{p}_1981-05-05_2009.jpg": f"Person {p}" for p in (1, 2, 3)}
    files = {name: jpeg(p) for p, name in enumerate(names, 1)}
    archive = write(tmp_path / "wiki.tar", files | {"wiki.mat": name_table("wiki", names)})
    store = build_store([archive], tmp_path / "store", CropSettings(max_photos=2)).path
    assert [row["person"] for row in manifest(store) if row["face"]] == ["Person 1", "Person 2"]


def test_a_table_of_names_that_crashes_scipy_is_only_listed_as_corrupt(tmp_path):
    table = bytearray(name_table("wiki", {"17/117_1981-05-05_2009.jpg": "Eve Lin"}))
    table[table.index(b"Eve Lin") - 8] = 200  # The text's data type.
    photos = write(tmp_path / "photos", {"a.jpg": jpeg(1), "wiki.mat": table})
    rows = manifest(build_store([photos], tmp_path / "store").path)
    assert [row["status"] for row in rows] == ["kept", "corrupt"]


@pytest.mark.parametrize("place", [6, 28, 46], ids=["version", "name's length", "name"])
def test_a_zip_with_a_damaged_directory_is_named(tmp_path, place):
    content = bytearray(write(tmp_path / "a.zip", {"é.jpg": b"x"}).read_bytes())
    content[content.index(b"PK\1\2") + place] = 0 if place == 28 else 255
    write(tmp_path, {"a.zip": content})
    with pytest.raises(ValueError, match=r"a\.zip"):
        build_store([tmp_path / "a.zip"], tmp_path / "store")


def test_folders_that_cannot_be_entered_are_listed_and_passed_over(tmp_path, monkeypatch):
    photos = write(tmp_path / "photos", {"a.jpg": jpeg(1), "closed/b.jpg": jpeg(2)})
    write(tmp_path, {"outside.jpg": jpeg(3)})
    for name, target in {"itself": "itself", "here": ".", "up": "..", "gone.zip": "no"}.items():
        (photos / name).symlink_to(target)
    scandir = os.scandir

    def refuse(path):  # File modes would not stop root.
        if str(path).endswith("closed"):
            raise PermissionError(errno.EACCES, "Permission denied")
        return scandir(path)

    monkeypatch.setattr(os, "scandir", refuse)
    rows = manifest(build_store([photos], tmp_path / "store").path)
    unreadable = dict.fromkeys(["closed", "gone.zip", "itself"], "unreadable")
    assert {row["photo"]: row["status"] for row in rows} == {"a.jpg": "kept"} | unreadable
    with pytest.warns(UserWarning, match="cannot be read"):
        assert list_photos(photos) == [photos / "a.jpg"]


def test_the_summary_of_many_sources_is_short_and_all_that_is_printed(tmp_path, people, capfd):
    photos = map(str, sorted(people.glob("s1[1-3]/*.jpg")))
    main(["crop", *photos, "--out", str(tmp_path / "store"), "--cores", "1"])
    printed, errors = capfd.readouterr()
    assert (printed.splitlines()[1:-1], errors) == (["  all 15: 15 kept"], "")
