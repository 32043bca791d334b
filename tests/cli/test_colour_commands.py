import shlex
from pathlib import Path

import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from oracles import smooth_images
from PIL import Image, ImageOps

import trainlets as tl
from trainlets.cli import main

TILES = np.stack([smooth_images(30, (8, 10), seed) for seed in range(3)], -1).astype(np.uint8)
# Six bands, first.
CUBE = smooth_images(6, (14, 17)).astype(np.float32)


def run(line):
    return main(shlex.split(line))


def learned(examples):
    return tl.OSDL(8, channel_axis=-1, random_state=0).fit(examples)


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("tiles").mkdir()
    for index, tile in enumerate(TILES):
        Image.fromarray(tile).save(f"tiles/{index:02}.png")
    np.save("tiles.npy", TILES)
    np.save("first.npy", np.moveaxis(TILES, -1, 1))
    np.save("cube.npy", CUBE)


@pytest.mark.parametrize(
    "data", ["tiles --colour", "tiles.npy --colour", "first.npy --channel-axis 1"]
)
def test_colour_trains_the_librarys_dictionary(data):
    assert run(f"train {data} --test {data.split()[0]} --atoms 8 --out d.npz") == 0
    assert_array_equal(tl.load("d.npz").components_, learned(TILES).components_)


def test_gray_and_transparent_photos_join_colour_ones_and_are_resized():
    clear = np.dstack([TILES[1], TILES[2, ..., 0]])
    Image.fromarray(TILES[0, ..., 0]).save("tiles/00.png")
    Image.fromarray(clear).save("tiles/01.png")
    on_white = Image.alpha_composite(Image.new("RGBA", (10, 8), "white"), Image.fromarray(clear))
    photos = [Image.fromarray(TILES[0, ..., 0]), on_white, *map(Image.fromarray, TILES[2:])]
    expected = learned(np.array([ImageOps.fit(p.convert("RGB"), (6, 6)) for p in photos]))
    assert run("train tiles --colour --size 6 --atoms 8 --out d.npz") == 0
    assert_array_equal(tl.load("d.npz").components_, expected.components_)


def test_colour_atoms_are_described_drawn_and_put_to_work(capsys):
    tl.save(model := learned(TILES), "d.npz")
    assert run("info d.npz --grid atoms.png") == 0
    assert "8 of 8×10 pixels, float32 channels 3" in " ".join(capsys.readouterr().out.split())
    with Image.open("atoms.png") as grid:
        assert grid.mode == "RGB" and np.ptp(np.asarray(grid), axis=2).any()
    assert run("reconstruct d.npz tiles/03.png --nonzeros 2 --out r.npy") == 0
    expected = tl.reconstruct(TILES[3], model, 2, channel_axis=-1)
    assert_allclose(np.load("r.npy"), expected.clip(0, 255), atol=0.51)


def test_a_spectral_cube_keeps_its_axes():
    assert run("train cube.npy --channel-axis 0 --patch-size 4 --patches 90 --out d.npz") == 0
    assert run("info d.npz --grid atoms.png") == 0
    model, observed = tl.load("d.npz"), np.ones((14, 17), bool)
    observed[2:5, 3:7] = False
    expected = {
        "denoise --sigma 3": tl.denoise(CUBE, model, 3, channel_axis=0),
        "inpaint --box 2 3 3 4": tl.inpaint(CUBE, observed, model, channel_axis=0),
        "reconstruct": tl.reconstruct(CUBE, model, channel_axis=0),
    }
    for command, result in expected.items():
        options = "--channel-axis 0 --out r.npy --compare both.png --force"
        assert run(f"{command} d.npz cube.npy {options}") == 0
        assert_allclose(np.load("r.npy"), result, atol=1e-3)


def test_narrow_images_are_learned_as_they_are():
    assert run("train tiles --size 20x3 --out d.npz") == 0
    assert tl.load("d.npz").dictionary_.atom_shape == (20, 3)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("train cube.npy --colour --out e.npz", "--channel-axis"),
        ("train first.npy --out e.npz", "--channel-axis"),
        ("train first.npy --channel-axis 0 --out e.npz", "counts the images"),
        ("train tiles --channel-axis -1 --out e.npz", "is for a .npy"),
        ("train tiles --colour --patch-size 4 --out e.npz", "5 channels, and earlier images 3"),
        ("reconstruct d.npz cube.npy --channel-axis 3", "not an axis"),
        ("reconstruct d.npz cube.npy --channel-axis 0", "3 channels, and the image 6"),
        ("export d.npz --out d.mat", "gray dictionaries only"),
    ],
)
def test_a_mistake_about_channels_names_its_cause(line, cause, capsys):
    tl.save(learned(TILES), "d.npz")
    bands = np.ones((8, 10, 5), np.uint8)
    tifffile.imwrite("tiles/bands.tif", bands, photometric="minisblack", planarconfig="contig")
    assert run(line) == 1
    assert cause in capsys.readouterr().err
