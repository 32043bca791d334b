"""Depth, pages and transparency, from the file that is read to the one that is written."""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np
import pytest
import tifffile
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image, ImageOps

import trainlets as tl
from trainlets.cli import main
from trainlets.cli.common import training_data
from trainlets.cli.common.masks import read_mask
from trainlets.cli.common.stacks import read_stack
from trainlets.io.images.eight_bit import UnreadableImage


def noise(*shape, dtype="u2"):
    top = 256 if dtype == "u1" else 30000
    return (np.random.default_rng(0).random(shape) * top).astype(dtype)


def run(line):
    return main(line.split())


def write_deep_png(path, pixels, extra=()):
    """Write 16 bits straight from the PNG specification."""
    height, width, channels = pixels.shape
    kind = {1: 0, 2: 4, 3: 2, 4: 6}[channels]
    rows = b"".join(b"\0" + row.astype(">u2").tobytes() for row in pixels)
    header = struct.pack(">IIBBBBB", width, height, 16, kind, 0, 0, 0)
    chunks = [b"IHDR" + header, *extra, b"IDAT" + zlib.compress(rows), b"IEND"]
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    Path(path).write_bytes(b"\x89PNG\r\n\x1a\n" + b"".join(framed))


@pytest.fixture(scope="module")
def model():
    return tl.OSDL(16, 8, 3, n_sweeps=1, random_state=0).fit(noise(200, 8, 8))


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch, model):
    monkeypatch.chdir(tmp_path)
    tl.save(model, "m.npz")


@pytest.mark.parametrize(
    ("pixels", "style", "colour_axis"),
    [
        (noise(12, 16, 3), {"photometric": "rgb", "compression": "lzw"}, -1),
        (noise(3, 12, 16), {"photometric": "rgb", "planarconfig": "separate"}, 0),
        (noise(2, 12, 16, 3, dtype="f4"), {"photometric": "rgb", "byteorder": ">"}, -1),
        (noise(12, 16, 5), {"photometric": "minisblack", "planarconfig": "contig"}, -1),
        (noise(3, 12, 16, dtype="u1"), {"photometric": "minisblack"}, None),
        (noise(2, 3, 12, 16), {"imagej": True}, None),
        (noise(5, 12, 16), {"imagej": True, "truncate": True}, None),
        (noise(12, 16, dtype="i2") - 9000, {"bigtiff": True}, None),
        (noise(12, 16, dtype="f8"), {}, None),
    ],
)
def test_each_plane_of_a_tiff_is_restored_in_its_place(pixels, style, colour_axis, model, capsys):
    tifffile.imwrite("in.tif", pixels, **style)
    assert run("reconstruct m.npz in.tif --out out.tif") == 0
    assert "PSNR" in capsys.readouterr().out
    result = tifffile.imread("out.tif")
    assert (result.shape, result.dtype) == (pixels.shape, pixels.dtype)
    before, after = (
        a.reshape(-1, 12, 16) if colour_axis is None else np.moveaxis(a, colour_axis, -1)
        for a in (pixels, result)
    )
    expected = tl.reconstruct(before, model, channel_axis=None if colour_axis is None else -1)
    if pixels.dtype.kind == "u":
        expected = expected.clip(0, np.iinfo(pixels.dtype).max)
    assert_allclose(after, expected, atol=0.6)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("suffix", ["png", "tif"])
def test_a_deep_png_keeps_its_bits_alpha_and_profile(channels, suffix, model):
    pixels = noise(12, 16, channels)
    write_deep_png("in.png", pixels, [b"iCCPmine\0\0" + zlib.compress(b"profile"), b"eXIfdamaged!"])
    assert run(f"reconstruct m.npz in.png --out out.{suffix}") == 0
    result = np.atleast_3d(imagecodecs.imread(f"out.{suffix}"))
    colours = 3 if channels > 2 else 1
    expected = tl.reconstruct(pixels[..., :colours], model, channel_axis=-1)
    assert_allclose(result[..., :colours], expected.clip(0), atol=0.6)
    assert_array_equal(result[..., colours:], pixels[..., colours:])
    assert read_stack(Path(f"out.{suffix}")).profile == b"profile"


@pytest.mark.parametrize(("kind", "bits"), [("ppm", 16), ("ppm", 12), ("jp2", 12), ("avif", 10)])
def test_other_deep_colour_is_read_whole(kind, bits):
    pixels = noise(32, 32, 3) % 2**bits if bits < 16 else noise(32, 32, 3)
    encoders = {
        "ppm": lambda: b"P6 32 32 %d\n" % (2**bits - 1) + pixels.astype(">u2").tobytes(),
        "jp2": lambda: imagecodecs.jpeg2k_encode(pixels, 0, bitspersample=bits),
        "avif": lambda: imagecodecs.avif_encode(pixels, 100, bitspersample=bits, speed=10),
    }
    Path(f"in.{kind}").write_bytes(encoders[kind]())
    expected = pixels * (65535 / (2**bits - 1))
    assert_allclose(read_stack(Path(f"in.{kind}")).pixels[0], expected, atol=0.51)


@pytest.mark.parametrize("orientation", range(1, 9))
def test_every_kind_of_page_is_turned_as_pillow_turns_a_photo(orientation):
    pixels, exif = noise(5, 7, dtype="u1"), Image.Exif()
    exif[274] = orientation
    photo = Image.fromarray(pixels)
    photo.save("plain.png", exif=exif)
    photo.convert("P").save("palette.tif", exif=exif, save_all=True, append_images=[])
    tifffile.imwrite("gray.tif", pixels, extratags=[(274, "H", 1, orientation)])
    write_deep_png("deep.png", pixels[..., None], [b"eXIf" + exif.tobytes()[6:]])
    with Image.open("plain.png") as image:
        expected = np.asarray(ImageOps.exif_transpose(image))
    for name in ("palette.tif", "gray.tif", "deep.png"):
        assert_array_equal(np.atleast_3d(read_stack(Path(name)).pixels[0])[..., 0], expected)


def test_pages_keep_their_order_whatever_their_compression_and_a_thumbnail_is_no_page():
    pixels = noise(4, 12, 16)
    with tifffile.TiffWriter("in.tif") as tiff:
        for index, page in enumerate(pixels):
            tiff.write(page, compression="zlib" if index % 2 else None, metadata=None)
        tiff.write(pixels[0, :5, :5], subfiletype=1, metadata=None)
    assert_array_equal(read_stack(Path("in.tif")).pixels, pixels)


@pytest.mark.parametrize("count", [1, 3, 7])
@pytest.mark.parametrize("shape", [[5, 12, 16], [12, 16], [50, 40]])
def test_a_description_copied_from_another_tiff_costs_no_page(shape, count):
    pixels = noise(count, 12, 16)
    with tifffile.TiffWriter("in.tif") as tiff:
        for page in pixels:
            tiff.write(page, description=f'{{"shape": {shape}}}', metadata=None)
    assert_array_equal(read_stack(Path("in.tif")).pixels, pixels)


def test_inverted_and_premultiplied_tiffs_give_the_picture_that_they_show():
    pixels = noise(4, 5, 3)
    tifffile.imwrite("inverted.tif", 65535 - pixels[..., 0], photometric="miniswhite")
    assert_array_equal(read_stack(Path("inverted.tif")).pixels[0], pixels[..., 0])
    fifth = np.dstack([pixels // 5, np.full((4, 5), 65535 // 5, "u2")])
    tifffile.imwrite("faint.tif", fifth, photometric="rgb", extrasamples=["assocalpha"])
    assert_array_equal(read_stack(Path("faint.tif")).pixels[0], pixels // 5 * 5)


def test_an_animation_in_a_folder_becomes_a_tiff_of_its_frames():
    Path("in").mkdir()
    first, *others = map(Image.fromarray, noise(3, 12, 16, dtype="u1"))
    first.save("in/film.png", save_all=True, append_images=others)
    assert run("reconstruct m.npz in --out out") == 0
    assert tifffile.imread("out/film.tif").shape == (3, 12, 16)


def test_a_mask_has_a_page_for_each_page_and_may_be_faint(model):
    pixels, holes = noise(2, 12, 16), np.zeros((2, 12, 16, 3), "u2")
    holes[0, 2:4, 2:4] = holes[1, 7:9, 9:12] = 1
    tifffile.imwrite("in.tif", pixels)
    tifffile.imwrite("holes.tif", holes, photometric="rgb")
    assert_array_equal(read_mask(Path("holes.tif")), holes[..., 0])
    assert run("inpaint m.npz in.tif --missing holes.tif --out out.tif") == 0
    assert_array_equal(tifffile.imread("out.tif") != pixels, holes[..., 0])


def test_training_takes_every_page_at_its_depth():
    pixels = noise(30, 8, 8)
    Path("in").mkdir()
    tifffile.imwrite("in/a.tif", pixels[:29])
    write_deep_png("in/b.png", pixels[29, ..., None].repeat(3, axis=2))
    assert run("train in --atoms 6 --out d.npz") == 0
    expected = tl.OSDL(6, random_state=0).fit(pixels).dictionary_.to_dense()
    assert_array_equal(tl.load("d.npz").dictionary_.to_dense(), expected)


@pytest.mark.parametrize(
    ("options", "reads"), [("", 1), ("--size 600", 0), ("--patch-size 513", 0)]
)
def test_training_refuses_large_examples_at_the_first(options, reads, monkeypatch, capsys):
    Path("in").mkdir()
    for index in range(3):
        Image.new("L", (600, 600)).save(f"in/{index}.png")
    read = []
    monkeypatch.setattr(training_data, "read_stack", lambda p: read.append(p) or read_stack(p))
    assert run(f"train in --out d.npz {options}") == 1
    assert "at most 512" in capsys.readouterr().err
    assert len(read) == reads


@pytest.mark.parametrize(
    ("pixels", "name", "cause"),
    [
        (noise(12, 16, 3), "out.jpg", "16-bit"),
        (noise(12, 16, 3), "out.ppm", "16-bit"),
        (noise(2, 12, 16, dtype="u1"), "out.png", "2 images"),
        (noise(12, 16, dtype="f4"), "out.png", "float32"),
        (noise(12, 16, 4, dtype="u1"), "out.npy", "transparency"),
    ],
)
def test_a_format_that_would_lose_something_is_refused(pixels, name, cause, capsys):
    tifffile.imwrite("in.tif", pixels)
    assert run(f"reconstruct m.npz in.tif --out {name}") == 1
    assert cause in capsys.readouterr().err
    assert not Path(name).exists()


def test_a_tiff_is_refused_rather_than_read_in_part():
    with tifffile.TiffWriter("cut.tif") as cut, tifffile.TiffWriter("mixed.tif") as mixed:
        for side in (12, 10, 9):
            cut.write(noise(12, 16), metadata=None)
            mixed.write(noise(side, 16), metadata=None)
    with tifffile.TiffFile("cut.tif") as tiff:
        end = tiff.pages[2].offset
    Path("cut.tif").write_bytes(Path("cut.tif").read_bytes()[:end])
    for name, cause in (("cut.tif", "corrupt"), ("mixed.tif", "pages differ")):
        with pytest.raises(UnreadableImage, match=cause):
            read_stack(Path(name))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("denoise m.npz in/a.png --out new/../in/a.png --force", "is an input"),
        ("denoise m.npz in/a.png --compare new/../soft.png --force", "is an input"),
        ("denoise m.npz in/a.png --out hard.png --force", "is an input"),
        ("denoise m.npz in --out new/../in --force", "is an input"),
        ("denoise m.npz in/a.png --out new/../old.png", "--force"),
        ("denoise m.npz in/a.png --out b.png --compare new/../b.png", "two outputs"),
        ("denoise m.npz in --out b.png --compare b.png", "two outputs"),
        ("denoise m.npz twins --out out", "two outputs"),
        ("inpaint m.npz in/a.png --missing old.png --out new/../old.png --force", "is an input"),
        ("info m.npz --grid new/../model.png --force", "is an input"),
        ("export m.npz --out new/../m.npz --force", "is an input"),
        ("import m.npz --out new/../m.npz --force", "is an input"),
        ("train in --test m.npz --out new/../m.npz --force", "is an input"),
    ],
)
def test_no_way_of_naming_an_output_costs_a_file(line, cause, capsys):
    for name in ("in/a.png", "old.png", "twins/a.png", "twins/a.bmp"):
        Path(name).parent.mkdir(exist_ok=True)
        Image.fromarray(noise(12, 16, dtype="u1")).save(name)
    Path("soft.png").symlink_to("in/a.png")
    Path("hard.png").hardlink_to("in/a.png")
    Path("model.png").symlink_to("m.npz")

    def files():
        return {path: path.is_file() and path.read_bytes() for path in Path().rglob("*")}

    before = files()
    assert run(line) == 1
    assert cause in capsys.readouterr().err
    assert files() == before
