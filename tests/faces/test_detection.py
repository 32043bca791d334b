import cmath
from contextlib import closing

import numpy as np
import pytest
from faces.miniatures import difference, encode, group, head, manifest, portrait, write
from PIL import Image

from trainlets.faces.cropping import detection
from trainlets.faces.cropping.detection import open_detector
from trainlets.faces.cropping.framing import Frame, cut_out
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.orl_and_models import fetch_models
from trainlets.faces.store.build import build_store


def detect(photos, **settings):
    with closing(open_detector(CropSettings(**{"models": fetch_models()} | settings))) as detector:
        return [detector.detect(photo, photo) for photo in photos]


@pytest.mark.parametrize("size", [60, 128, 300])
@pytest.mark.parametrize("tilt", [0, 0.4])
def test_a_crop_samples_the_photo_where_its_frame_says(size, tilt):
    def wave(point):
        return 128 + 60 * np.sin(point.real / 15) + 60 * np.cos(point.imag / 20)

    y, x = np.mgrid[:500, :600] + 0.5
    photo = Image.fromarray(np.rint(wave(x + 1j * y)).astype(np.uint8))
    frame = Frame(301.3 + 247.8j, size, tilt)
    y, x = np.mgrid[:128, :128] - 63.5
    expected = wave(frame.centre + (x + 1j * y) * size / 128 * cmath.exp(1j * tilt))
    assert difference(cut_out(photo, frame), expected) < 0.5


def test_shrinking_does_not_alias():
    stripes = Image.fromarray(np.tile(np.uint8([0, 255]), (800, 400)))
    assert cut_out(stripes, Frame(400 + 400j, 500)).std() < 2


def test_both_models_frame_a_face_alike():
    photos = [portrait(person) for person in range(1, 8)]
    full, short = (detect(photos, models=[model]) for model in fetch_models())
    for (one,), (other,) in zip(full, short, strict=True):
        assert abs(one.centre - other.centre) < 0.08 * one.size
        assert one.size == pytest.approx(other.size, rel=0.15)


def test_a_face_that_fills_the_photo_is_found():
    assert all(len(found) == 1 for found in detect(head(p).crop((5, 20, 87, 108)) for p in (1, 2)))


def test_every_face_of_a_wide_group_photo_is_found_once():
    places = {p: (40 + 230 * (p - 1), 100 + 170 * (p % 3), 1) for p in range(1, 7)}
    places[7] = (1450, 200, 3)
    (found,) = detect([group(places, (1800, 700))])
    assert len(found) == 7
    for x, y, zoom in places.values():
        middle = complex(x + 46 * zoom, y + 62 * zoom)
        assert min(abs(face.centre - middle) for face in found) < 20 * zoom


def test_levelling_undoes_a_tilt(tmp_path):
    tilted = portrait(1).rotate(15, Image.Resampling.BICUBIC, fillcolor=50)
    photos = write(tmp_path / "photos", {"a.jpg": encode(portrait(1)), "b.jpg": encode(tilted)})
    plain, level = (
        build_store([photos], tmp_path / str(level), CropSettings(level_eyes=level))
        for level in (False, True)
    )
    assert difference(*level[:]) < 0.7 * difference(*plain[:])
    upright, turned = (float(row["angle"]) for row in manifest(level.path))
    assert upright - turned == pytest.approx(15, abs=5)


@pytest.mark.parametrize("degrees", [45, 90, 135, 180, 250])
def test_the_tilt_of_a_turned_photo_is_found(degrees):
    photos = [portrait(p).rotate(-degrees, Image.Resampling.BICUBIC, True) for p in range(1, 9)]
    for found in detect(photos):
        (face,) = (face for face in found if face.size >= 64)
        assert abs(cmath.phase(cmath.rect(1, face.tilt - np.radians(degrees)))) < np.radians(20)


def test_a_plain_crop_is_upright_too(tmp_path):
    crops = []
    for degrees in (0, 90, 180):
        photo = encode(portrait(2).rotate(degrees, expand=True), "PNG")
        photos = write(tmp_path / f"{degrees}.zip", {"a.png": photo})
        crops += [build_store([photos], tmp_path / str(degrees), CropSettings(level_eyes=False))[0]]
    assert max(difference(crop, crops[0]) for crop in crops) < 1


def test_an_inverted_face_among_upright_ones_is_turned_alone():
    photos = [group({1: (20, 30, 1), 2: (180, 30, 1)}, (480, 180)) for _ in range(8)]
    for person, photo in enumerate(photos, 3):
        photo.paste(head(person).rotate(180), (340, 30))
    faces = [face for found in detect(photos) for face in found]
    turns = {(face.centre.real > 330, abs(face.quarter_turns)) for face in faces}
    assert turns == {(False, 0), (True, 2)}


def test_upright_portraits_need_few_passes(monkeypatch):
    passes, run = [], detection.run_model
    monkeypatch.setattr(detection, "run_model", lambda *given: passes.append(1) or run(*given))
    detect(portrait(person) for person in range(1, 41))
    assert len(passes) < 1.5 * 40


@pytest.mark.parametrize("settings", [{}, {"detector": "haar", "models": []}])
def test_small_faces_are_found_in_a_very_wide_photo(settings):
    places = {p: (1100 * p - 700, 50 + 20 * p, 1) for p in range(1, 9)}
    (found,) = detect([group(places, (9000, 400))], **settings)
    assert sorted(round((face.centre.real + 700) / 1100) for face in found) == list(places)


def test_haar_finds_the_same_place_as_mediapipe():
    photos = [portrait(person) for person in (1, 2, 5)]
    for (one,), (other,) in zip(
        detect(photos), detect(photos, detector="haar", models=[]), strict=True
    ):
        assert abs(one.centre - other.centre) < 0.15 * one.size


@pytest.mark.parametrize("detector", ["mediapipe", "haar"])
def test_a_file_that_is_no_model_is_named(tmp_path, detector):
    (tmp_path / "model").write_text("nonsense")
    with pytest.raises(ValueError, match="model is not a"):
        detect([], detector=detector, models=[tmp_path / "model"])


@pytest.mark.parametrize(
    "bad", [{"detector": "dlib"}, {"min_size": 0}, {"min_confidence": 50}, {"max_photos": 0}]
)
def test_bad_settings_are_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        CropSettings(**bad)
