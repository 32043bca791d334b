import hashlib
import io
from contextlib import nullcontext

import numpy as np
import pytest
from faces.miniatures import orl_files, write
from PIL import Image

from trainlets.faces.photos import orl_and_models
from trainlets.faces.photos.public_collections import download

CONTENT = np.random.default_rng(0).bytes(300_000)
MD5 = hashlib.md5(CONTENT).hexdigest()


@pytest.fixture
def url(server):
    server.files["/a.tar"] = CONTENT
    return f"{server.url}/a.tar"


@pytest.mark.parametrize("resumes", [True, False])
def test_a_broken_transfer_goes_on(server, url, tmp_path, resumes):
    server.cuts, server.resumes = [2**16, 2**17], resumes
    download(url, MD5, tmp_path / "a.tar", pause=0)
    assert (tmp_path / "a.tar").read_bytes() == CONTENT
    assert server.starts == ([0, 2**16, 3 * 2**16] if resumes else [0, 0, 0])


def test_a_later_call_resumes_what_an_earlier_one_gave_up(server, url, tmp_path):
    server.cuts = [2**16, 0, 0, 0, 0]
    with pytest.raises(OSError, match="resume from byte 65,536"):
        download(url, MD5, tmp_path / "a.tar", pause=0)
    assert not (tmp_path / "a.tar").exists()
    download(url, MD5, tmp_path / "a.tar")
    assert server.starts[-1] == 2**16
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [CONTENT]


@pytest.mark.parametrize(
    "mishap",
    [
        (200, {}, b"<!DOCTYPE html><title>Sign in</title>"),
        (200, {}, b"\n<html>" + b" " * 100_000),
        (200, {}, b'{"error": "busy"}'),
        (206, {"Content-Range": "bytes 0-9/300000"}, CONTENT[:10]),
        (206, {"Content-Range": "bytes 65536-299999/300000"}, b""),
        (408, {}, b""),
        (429, {}, b""),
    ],
    ids=["page", "long page", "json", "other range", "no body", "408", "429"],
)
def test_a_wrong_reply_is_tried_again_and_costs_no_bytes(server, url, tmp_path, mishap):
    (tmp_path / f"a.tar.{MD5}.partial").write_bytes(CONTENT[: 2**16])
    server.mishaps = [mishap] * 5
    with pytest.raises(OSError, match="resume from byte 65,536"):
        download(url, MD5, tmp_path / "a.tar", pause=0)
    download(url, MD5, tmp_path / "a.tar", pause=0)
    assert server.starts == [2**16]
    assert [file.read_bytes() for file in tmp_path.iterdir()] == [CONTENT]


def test_a_busy_server_is_given_the_time_that_it_asks_for(server, url, tmp_path, monkeypatch):
    waits, server.mishaps = [], [(429, {"Retry-After": "17"}, b"")]
    monkeypatch.setattr("time.sleep", waits.append)
    download(url, MD5, tmp_path / "a.tar")
    assert waits == [17]


def test_a_copy_that_the_user_put_there_is_left_alone(url, tmp_path):
    (tmp_path / "a.tar").write_bytes(b"mine")
    download(url, MD5, tmp_path / "a.tar")
    assert (tmp_path / "a.tar").read_bytes() == b"mine"


def test_a_wrong_checksum_leaves_no_file(url, tmp_path):
    with pytest.raises(ValueError, match=f"has MD5 {MD5}"):
        download(url, "0" * 32, tmp_path / "a.tar")
    assert not list(tmp_path.iterdir())


def test_a_missing_file_is_not_asked_for_twice(server, tmp_path):
    with pytest.raises(OSError, match="404"):
        download(f"{server.url}/gone.tar", MD5, tmp_path / "a.tar")
    assert len(server.starts) == 1


@pytest.mark.parametrize("function", [orl_and_models.fetch_orl, orl_and_models.fetch_models])
def test_a_wheel_with_other_content_is_refused(tmp_path, monkeypatch, function):
    members = {
        f"mediapipe/modules/face_detection/{name}": b"other" for name in orl_and_models.MODELS
    }
    monkeypatch.setenv("TRAINLETS_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(
        orl_and_models, "_wheel", lambda _: nullcontext(write(tmp_path / "w.zip", members))
    )
    with pytest.raises(ValueError, match="SHA-256"):
        function()
    assert {file.suffix for file in (tmp_path / "cache").iterdir()} <= {".lock"}


def test_the_orl_photos_are_repaired():
    photos = np.array([Image.open(io.BytesIO(file)) for file in orl_files().values()], float)
    assert photos.shape == (398, 112, 92)
    assert all(file.startswith(b"P5\n92 112\n255\n") for file in orl_files().values())
    assert {len(file) for file in orl_files().values()} == {14 + 92 * 112}
