import re
import shlex
from pathlib import Path

import numpy as np
import pytest
import pywt.data
from numpy.testing import assert_allclose
from PIL import Image

import trainlets as tl
from trainlets.cli import COMMANDS, build_parser, main
from trainlets.images.quality import psnr
from trainlets.learning import loop

PHOTO = pywt.data.camera()[100:148, 200:260]
TILES = pywt.data.ascent()[:96, :160].reshape(6, 16, 10, 16).swapaxes(1, 2).reshape(-1, 16, 16)


def run(line):
    try:
        return main(shlex.split(line))
    except SystemExit as stop:
        return stop.code


def pixels(path):
    with Image.open(path) as image:
        return np.asarray(image)


@pytest.fixture(scope="module")
def model():
    return tl.OSDL(64, 16, 5, random_state=0).fit(tl.RandomPatches([pywt.data.aero()], 8, 2000, 0))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    tl.save(model, "model.npz")
    Image.fromarray(PHOTO).save("photo.png")
    np.save("tiles.npy", TILES)


def test_a_folder_and_an_array_train_the_librarys_dictionary():
    Path("my tiles").mkdir()
    for index, tile in enumerate(TILES):
        Image.fromarray(tile).convert("RGB" if index % 2 else "L").save(f"my tiles/{index:02}.png")
    expected = tl.OSDL(12, random_state=0).fit(TILES).dictionary_.to_dense()
    for data in ("tiles.npy", "'my tiles'"):
        assert run(f"train {data} --atoms 12 --out d.npz --force") == 0
        assert np.array_equal(tl.load("d.npz").dictionary_.to_dense(), expected)


def test_patches_are_learned_from_a_single_photo_and_described(capsys):
    assert run("train photo.png --patch-size 6x8 --patches 300 --atoms 20 --out d.npz") == 0
    assert run("info d.npz --grid atoms.png --count 9") == 0
    assert "20 of 6×8 pixels" in capsys.readouterr().out
    assert np.ptp(pixels("atoms.png")) == 255


def test_an_interrupted_run_resumes_to_the_same_dictionary(monkeypatch, capsys):
    line, take_step, steps = "train tiles.npy --batch-size 20 --out {}", loop.take_step, []
    assert run(line.format("whole.npz")) == 0

    def interrupted_once(*args):
        steps.append(1)
        if len(steps) == 7:
            raise KeyboardInterrupt
        return take_step(*args)

    monkeypatch.setattr(loop, "take_step", interrupted_once)
    monkeypatch.setitem(tl.OSDL.__init__.__kwdefaults__, "checkpoint_interval", 0)
    assert run(line.format("broken.npz")) == 130
    assert "resume" in capsys.readouterr().err
    assert run(line.format("broken.npz")) == 0
    assert len(steps) == 15 + 1
    atoms = [tl.load(name).dictionary_.to_dense() for name in ("whole.npz", "broken.npz")]
    assert np.array_equal(*atoms)
    assert not Path("broken.npz.checkpoint").exists()


def test_reconstruct_reports_the_psnr_of_the_file_that_it_writes(capsys):
    assert run("reconstruct model.npz photo.png --nonzeros 3 --out r.png --compare both.png") == 0
    reported = re.search(r"PSNR (\S+) dB, SSIM 0\.\d+", capsys.readouterr().out)
    assert float(reported[1]) == pytest.approx(psnr(PHOTO, pixels("r.png"), 255), abs=0.01)
    assert pixels("both.png").shape[1] >= 2 * PHOTO.shape[1]


def test_denoise_keeps_sixteen_bits(model):
    noisy = (PHOTO * 200.0 + 5000 + np.random.default_rng(0).normal(0, 900, PHOTO.shape)).round()
    Image.fromarray(noisy.astype(np.uint16)).save("noisy.png")
    assert run("denoise model.npz noisy.png --out clean.png") == 0
    assert_allclose(pixels("clean.png"), tl.denoise(noisy.astype(np.uint16), model), atol=0.51)


@pytest.mark.parametrize(
    "marks", ["photo.png --box 10 20 6 9", "photo.png --missing hole.png", "transparent.png"]
)
def test_every_way_to_mark_a_hole_fills_the_same_pixels(marks, model):
    hole = np.zeros_like(PHOTO)
    hole[10:16, 20:29] = 255
    Image.fromarray(hole).save("hole.png")
    Image.fromarray(np.dstack([PHOTO, 255 - hole])).save("transparent.png")
    assert run(f"inpaint model.npz {marks} --out filled.png") == 0
    expected = tl.inpaint(PHOTO, hole == 0, model).clip(0, 255)
    assert_allclose(pixels("filled.png"), expected, atol=0.51)


def test_a_bad_file_in_a_folder_fails_the_command_but_not_the_others(capsys):
    Path("in").mkdir()
    Path("in/bad.jpg").write_bytes(b"\xff\xd8\xff")
    Image.fromarray(PHOTO).save("in/é, 'good'.jpg")
    assert run("reconstruct model.npz in --out out") == 1
    assert "bad.jpg" in capsys.readouterr().err
    assert [path.name for path in Path("out").iterdir()] == ["é, 'good'.png"]


def test_a_dictionary_goes_to_matlab_and_back(model):
    assert run("export model.npz --out d.mat") == run("import d.mat --out back.npz") == 0
    assert_allclose(tl.load("back.npz").to_dense(), model.dictionary_.to_dense(), atol=1e-6)


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("info missing.npz", "missing.npz: No such file"),
        ("info photo.png", "not a trainlets model"),
        ("train photo.png --out d.npz", "--patch-size"),
        ("train tiles.npy --out model.npz", "--force"),
        ("train tiles.npy --out d.npz --atoms 0", "positive whole number"),
        ("train tiles.npy --out d.npz --pursuit lars", "'omp', 'shortlist', 'sp'"),
        ("train tiles.npy --out d.npz --device cuda:99", "cuda:99"),
        ("denoise model.npz photo.png --out photo.png --force", "is an input"),
        ("denoise model.npz photo.png", "nothing to write"),
        ("denoise model.npz tiles.npy --out d.png", ".npy"),
        ("inpaint model.npz photo.png --box 40 0 20 20 --out d.png", "not inside"),
        ("inpaint model.npz photo.png --out d.png", "no pixel is missing"),
        ("import photo.png --out d.npz", "not a .mat file"),
    ],
)
def test_a_mistake_gets_one_line_and_changes_no_file(line, cause, capsys):
    before = {path: path.read_bytes() for path in Path().iterdir()}
    assert run(line) in (1, 2)
    (message,) = capsys.readouterr().err.splitlines()
    assert cause in message
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.parametrize("command", COMMANDS)
def test_help_shows_examples_that_parse(command, capsys):
    assert run(f"{command} --help") == 0
    examples = re.findall(r"^  trainlets (.+?)(?:  +\(.*)?$", capsys.readouterr().out, re.MULTILINE)
    assert examples
    for example in examples:
        assert build_parser().parse_args(shlex.split(example)).run


def test_restoring_needs_no_model_and_options_may_stand_between_the_paths(model):
    observed = np.ones(PHOTO.shape, bool)
    observed[10:18, 20:29] = False
    for line, expected in {
        "denoise photo.png --sigma 9": tl.denoise(PHOTO, sigma=9),
        "denoise model.npz --sigma 9 photo.png": tl.denoise(PHOTO, model, 9),
        "inpaint --box 10 20 8 9 photo.png": tl.inpaint(PHOTO, observed),
        "inpaint model.npz --box 10 20 8 9 photo.png": tl.inpaint(PHOTO, observed, model),
    }.items():
        assert run(f"{line} --out out.png --force") == 0
        assert np.array_equal(pixels("out.png"), expected.round().clip(0, 255))
