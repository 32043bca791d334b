"""Stores of other sizes and in colour, and how they are kept apart from a study's."""

import json
import shutil

import numpy as np
import pytest
from faces.miniatures import contents, difference, encode, manifest, portrait, write
from PIL import Image, ImageOps

from trainlets.cli import main
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.jobs import link_store
from trainlets.faces.planning import StorePlan
from trainlets.faces.store.build import build_store
from trainlets.faces.store.reading import load_faces, shard_path


def crop(photos, out, *options):
    return main(["crop", str(photos), "--out", str(out), "--cores", "1", *options])


def read_sheet(faces):
    with Image.open(faces.path / "contact_sheet.png") as sheet:
        return sheet.convert("L")


@pytest.fixture(scope="module")
def photos(tmp_path_factory):
    """A reddish photo, a gray copy of it, and someone else in gray."""
    reddish = ImageOps.colorize(portrait(1), "black", (255, 190, 140))
    files = {"ann/1.jpg": reddish, "ann/2.jpg": reddish.convert("L"), "bo/1.jpg": portrait(2)}
    folder = tmp_path_factory.mktemp("tinted") / "photos"
    return write(folder, {name: encode(photo) for name, photo in files.items()})


@pytest.fixture(scope="module")
def gray(photos):
    return build_store([photos], photos.parent / "gray")


@pytest.fixture(scope="module")
def colour(photos):
    assert crop(photos, photos.parent / "colour", "--size", "48", "--colour") == 0
    return load_faces(photos.parent / "colour")


def test_a_colour_store_holds_red_green_and_blue(colour):
    assert (colour.shape, colour.ndim, colour.dtype) == ((2, 48, 48, 3), 4, np.uint8)
    red, green, blue = colour[0].mean(axis=(0, 1))
    assert red > green > blue
    assert (colour[1] == colour[1, :, :, :1]).all()


def test_a_colour_store_reads_as_an_array_does(colour):
    pixels = np.load(shard_path(colour.path, 0))[colour.rows]
    for key in (1, [1, 0], slice(0), (..., 2), (0, ..., 1), (slice(2), 5, slice(9))):
        np.testing.assert_array_equal(colour[key], pixels[key], strict=True)
    np.testing.assert_array_equal(colour.subset([0], mirror=True)[1], pixels[0, :, ::-1])


@pytest.mark.parametrize(("size", "in_colour"), [(16, True), (75, False), (200, True)])
def test_the_faces_and_copies_are_those_of_the_default(photos, gray, tmp_path, size, in_colour):
    faces = build_store([photos], tmp_path / "store", CropSettings(size=size, colour=in_colour))
    assert faces.shape[:3] == (2, size, size)
    assert manifest(faces.path) == manifest(gray.path)
    for face, usual in zip(faces[:], gray[:], strict=True):
        expected = Image.fromarray(usual).resize((size, size), Image.Resampling.LANCZOS)
        assert difference(Image.fromarray(face).convert("L"), expected) < 4
    assert difference(read_sheet(faces), read_sheet(gray)) < 1


def test_a_store_is_known_by_its_size_and_colour(photos, colour, capsys):
    before = contents(colour.path)
    assert crop(photos, colour.path, "--size", "48", "--colour") == 0
    assert crop(photos, colour.path) == 1
    assert "other size and colour" in capsys.readouterr().err
    assert contents(colour.path) == before


@pytest.mark.parametrize("size", ["15", "1025"])
def test_a_size_out_of_range_is_refused(photos, tmp_path, size, capsys):
    assert crop(photos, tmp_path / "store", "--size", size) == 1
    assert f"size must be 16 to 1024 pixels, not {size}" in capsys.readouterr().err


def test_a_damaged_size_is_named(colour, tmp_path):
    file = shutil.copytree(colour.path, tmp_path / "copy") / "store.json"
    header = json.loads(file.read_text())
    header["recipe"]["settings"]["size"] = "48"
    file.write_text(json.dumps(header))
    with pytest.raises(ValueError, match=r"store\.json is damaged"):
        load_faces(file.parent)


def test_a_store_does_not_pass_for_photos(colour, tmp_path, capsys):
    assert crop(colour.path, tmp_path / "again") == 1
    assert "is a face store" in capsys.readouterr().err
    with pytest.raises(ValueError, match="is a face store"):
        StorePlan([], [str(colour.path)], CropSettings()).is_met_by(tmp_path / "faces.store")


def test_a_study_refuses_its_store_once_that_is_cropped_otherwise(photos, tmp_path):
    link = tmp_path / "faces.store"
    link_store([photos], link, CropSettings(), 1)
    assert crop(photos, load_faces(link).path, "--colour", "--force") == 0
    assert not StorePlan([], [str(photos)], CropSettings()).is_met_by(link)
    with pytest.raises(ValueError, match="other colour, so this study cannot use it"):
        link_store([photos], link, CropSettings(), 1)
    assert load_faces(link).ndim == 4
