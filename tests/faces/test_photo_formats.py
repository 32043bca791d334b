"""Photos as people have them give the same face as a clean file, and bad ones are explained."""

import struct
import zlib

import numpy as np
import pytest
from faces.miniatures import difference, encode, jpeg, manifest, portrait, write
from PIL import Image, ImageOps

from trainlets.faces.cropping.examine import Examiner
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.orl_and_models import fetch_models
from trainlets.faces.photos.sources import Entry
from trainlets.faces.store.build import build_store
from trainlets.io.images.eight_bit import UnreadableImage, list_photos, read_image


@pytest.fixture(scope="module")
def crop():
    examiner = Examiner(CropSettings(models=fetch_models()))
    yield lambda content: examiner.examine(Entry("photo.jpg", content), 0)[1]
    examiner.close()


def turned(photo, transpose, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    return encode(photo.transpose(transpose), exif=exif)


def mistyped(photo):
    """Turned by its tag, with a resolution that is text where a fraction belongs."""
    tags = struct.pack(">HHIH2x", 0x0112, 3, 1, 8) + struct.pack(">HHI4s", 0x011B, 2, 4, b"300")
    exif = b"Exif\0\0MM\0*" + struct.pack(">IH", 8, 2) + tags + bytes(4)
    return encode(photo.transpose(Image.Transpose.ROTATE_270), exif=exif)


def deep(photo):
    return Image.fromarray(np.asarray(photo).astype(np.uint16) * 257)


def huge_png_header():
    header = b"IHDR" + struct.pack(">IIBBBBB", 10_000, 9_000, 8, 0, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    return b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\0IDAT"


SAVED = {
    "exif turned left": lambda p: turned(p, Image.Transpose.ROTATE_90, 6),
    "exif upside down": lambda p: turned(p, Image.Transpose.ROTATE_180, 3),
    "exif mirrored": lambda p: turned(p, Image.Transpose.FLIP_LEFT_RIGHT, 2),
    "exif mistyped": mistyped,
    "turned left, no tag": lambda p: encode(p.rotate(90, expand=True), "PNG"),
    "turned right, no tag": lambda p: encode(p.rotate(-90, expand=True), "PNG"),
    "upside down, no tag": lambda p: encode(p.rotate(180), "PNG"),
    "rgb": lambda p: encode(p.convert("RGB")),
    "tinted": lambda p: encode(ImageOps.colorize(p, "black", "white", (150, 122, 100)), "PNG"),
    "cmyk": lambda p: encode(p.convert("CMYK")),
    "progressive": lambda p: encode(p, progressive=True),
    "palette": lambda p: encode(p.convert("P"), "PNG"),
    "alpha": lambda p: encode(p.convert("RGBA"), "PNG"),
    "gray alpha": lambda p: encode(p.convert("LA"), "PNG"),
    "16-bit png": lambda p: encode(deep(p), "PNG"),
    "16-bit pgm": lambda p: encode(deep(p), "PPM"),
    "16-bit tiff": lambda p: encode(deep(p), "TIFF", quality=None),
    "float tiff": lambda p: encode(Image.fromarray(np.float32(p) / 255), "TIFF", quality=None),
    "webp": lambda p: encode(p, "WEBP"),
    "bmp": lambda p: encode(p, "BMP"),
}


@pytest.mark.parametrize("kind", SAVED)
def test_a_photo_gives_the_same_face_however_it_was_saved(crop, kind):
    (clean,) = crop(encode(portrait(1), "PNG"))
    (face,) = crop(SAVED[kind](portrait(1)))
    assert difference(face, clean) < 4
    assert difference(crop(jpeg(2))[0], clean) > 20


def test_24_megapixels_give_the_same_face(crop):
    wide = portrait(1).crop((0, 20, 200, 153))
    (large,) = crop(encode(wide.resize((6000, 4000)).convert("RGB")))
    (small,) = crop(encode(wide))
    assert np.corrcoef(large.ravel(), small.ravel())[0, 1] > 0.9


def test_a_mistyped_tag_does_not_undo_the_turn():
    assert difference(read_image(mistyped(portrait(1))), portrait(1)) < 1


def test_transparency_is_laid_on_white():
    assert np.all(np.asarray(read_image(encode(Image.new("RGBA", (4, 4)), "PNG"))) == 255)


def test_too_many_pixels_are_refused_from_the_header_alone():
    with pytest.raises(UnreadableImage, match="too large"):
        read_image(huge_png_header())


def test_listing_goes_by_suffix_or_content_and_survives_a_loop_of_links(tmp_path):
    files = {"b/x.JPG": b"", "a.dat": jpeg(1), "n.txt": b"x", "__MACOSX/y.jpg": b"", ".z.jpg": b""}
    write(tmp_path, files)
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    assert list_photos(tmp_path) == [tmp_path / "a.dat", tmp_path / "b/x.JPG"]


@pytest.mark.parametrize("container", ["photos", "photos.zip", "photos.tar", "photos.tar.gz"])
def test_the_manifest_accounts_for_every_file(tmp_path, container):
    files = {
        "a b, 'c' \"d\".JPG": ("kept", jpeg(1)),
        "José.png": ("kept", jpeg(2)),
        "no suffix": ("kept", jpeg(3)),
        "=SUM(A1).jpg": ("kept", jpeg(4)),
        "cut.jpg": ("corrupt", jpeg(5)[:2000]),
        "page.jpg": ("corrupt", b"<html>404</html>"),
        "empty.jpg": ("empty", b""),
        "tiny.jpg": ("tiny", encode(portrait(5).resize((20, 18)))),
        "wall.jpg": ("no face", encode(Image.new("L", (200, 200), 90))),
        "huge.png": ("too large", huge_png_header()),
        "phone.HEIC": ("unsupported", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic"),
        "notes.txt": ("not a photo", b"hello"),
        "__MACOSX/._José.png": ("side file", jpeg(6)),
        ".DS_Store": ("side file", b"x"),
    }
    photos = write(tmp_path / container, {name: file[1] for name, file in files.items()})
    faces = build_store([photos], tmp_path / "store")
    expected = {name: file[0] for name, file in files.items()}
    expected["'=SUM(A1).jpg"] = expected.pop("=SUM(A1).jpg")
    assert {row["photo"]: row["status"] for row in manifest(faces.path)} == expected
    assert len(faces) == 4
    assert Image.open(faces.path / "contact_sheet.png").height > 9 * 128
