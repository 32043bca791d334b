"""Restore photos with no model, against BM3D and OpenCV's FSR: `python -m benchmarks.photos`.

Every method gets one thread. BM3D's licence is non-commercial, so it is no dependency: its rows
appear after `pip install bm3d`. No constant of trainlets was chosen on these photos.
"""

import argparse
import time
from importlib.util import find_spec
from pathlib import Path
from unittest import mock

import cv2
import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont
from skimage.restoration import inpaint_biharmonic
from threadpoolctl import threadpool_limits

import trainlets as tl
from benchmarks.measure import duration, show
from trainlets.restoration import denoising, inpainting, noisy_atoms

COLOUR = ("astronaut", "chelsea", "coffee", "rocket")
GRAY = ("brick", "coins", "gravel")
WORDS = "Sparse codes of learned atoms carry edges and stripes through a hole. "


def load_photos(colour):
    """Cut to whole blocks of 16 pixels, in which FSR works."""
    photos = {}
    for name in COLOUR if colour else COLOUR + GRAY:
        image = Image.fromarray(getattr(skimage.data, name)()).convert("RGB" if colour else "L")
        photos[name] = np.asarray(image)[: image.height // 16 * 16, : image.width // 16 * 16]
    return photos


def add_noise(photo, sigma):
    return photo + sigma * np.random.default_rng(0).standard_normal(photo.shape, np.float32)


def outside_text(shape):
    page = Image.new("1", shape[1::-1], 1)
    for line, top in enumerate(range(0, shape[0], 26)):
        text = (WORDS * 3)[7 * line % len(WORDS) :]
        ImageDraw.Draw(page).text((0, top), text, 0, ImageFont.load_default(24))
    return ~cv2.dilate((~np.asarray(page)).astype(np.uint8), np.ones((2, 2))).astype(bool)


def scattered(shape):
    return np.random.default_rng(0).random(shape[:2]) < 0.2


def axis_of(image):
    return -1 if image.ndim == 3 else None


def changed(method, *replacement):
    """A control: our method, with one of its parts replaced."""

    def run(*args):
        with mock.patch.object(*replacement):
            return method(*args)

    return run


def random_atoms(*shape):
    return np.random.default_rng(0).standard_normal(shape, np.float32)


def denoisers():
    def ours(noisy, sigma):
        return tl.denoise(noisy, sigma=sigma, channel_axis=axis_of(noisy), n_jobs=1)

    def peer(noisy, sigma):
        import bm3d

        profile = bm3d.BM3DProfile()
        profile.num_threads = 1
        return 255 * (bm3d.bm3d_rgb if noisy.ndim == 3 else bm3d.bm3d)(
            noisy / 255, sigma / 255, profile
        )

    def at_random(_, start, *__):
        return random_atoms(*start.shape)

    first_stage = changed(ours, denoising, "PASSES", ())
    return {
        "trainlets": ours,
        **({"BM3D": peer} if find_spec("bm3d") else {}),
        "Cosine atoms, not learned": changed(ours, noisy_atoms, "ROUNDS", 0),
        "Random atoms": changed(ours, noisy_atoms, "learn_atoms", at_random),
        "The dictionary alone": first_stage,
        "Random atoms alone": changed(first_stage, noisy_atoms, "learn_atoms", at_random),
    }


def inpainters():
    def ours(image, observed):
        return tl.inpaint(image, observed, channel_axis=axis_of(image), n_jobs=1)

    def peer(image, observed):
        # OpenCV's channels are blue first.
        order = np.s_[..., ::-1] if image.ndim == 3 else ...
        filled, given = np.zeros_like(image), np.ascontiguousarray(image[order])
        cv2.xphoto.inpaint(given, observed * np.uint8(255), filled, cv2.xphoto.INPAINT_FSR_FAST)
        return filled[order]

    return {
        "trainlets": ours,
        "FSR, fast": peer,
        "Waves, not learned": changed(
            # With as many windows as the learned atoms get.
            changed(ours, inpainting, "START_OVERLAP", 4),
            inpainting,
            "photo_atoms",
            lambda *_: None,
        ),
        "Random atoms": changed(
            ours, inpainting, "photo_atoms", lambda *_: random_atoms(512, 12, 12)
        ),
        "Biharmonic": lambda image, observed: inpaint_biharmonic(
            image.astype(np.float32), ~observed, channel_axis=axis_of(image)
        ),
    }


def hide(photo, observed):
    return (photo.T * observed.T).T.copy(), observed


def race(title, photos, damage, methods, folder):
    """Print each method's PSNR on each photo, their mean, and the mean CPU time."""
    damaged = {name: damage(photo) for name, photo in photos.items()}

    def rows():
        for label, method in methods.items():
            method(*damage(next(iter(photos.values()))[200:296, 200:296]))
            scores, seconds = [], 0
            for name, photo in photos.items():
                started = time.process_time()
                restored = method(*damaged[name])
                seconds += time.process_time() - started
                restored = restored.clip(0, 255).astype(np.float64)
                scores.append(10 * np.log10(255**2 / np.mean((restored - photo) ** 2)))
                if folder:
                    pair = np.hstack([damaged[name][0].clip(0, 255), restored]).round()
                    Image.fromarray(pair.astype(np.uint8)).save(
                        folder / f"{title} - {name} - {label}.png"
                    )
            cells = (f"{score:.2f}" for score in (*scores, np.mean(scores)))
            yield label, *cells, duration(seconds / len(photos))

    show(" | ".join([title, *photos, "Mean", "CPU time"]), rows())


def draw_before_and_after(path):
    """The README's picture: a part of each result."""
    photo = load_photos(colour=True)["astronaut"]
    noisy, (holed, observed) = add_noise(photo, 25), hide(photo, outside_text(photo.shape))
    panels = noisy, tl.denoise(noisy, channel_axis=-1), holed
    panels += (tl.inpaint(holed, observed, channel_axis=-1),)
    gap = np.full((220, 4, 3), 255)
    parts = [part for panel in panels for part in (gap, panel[20:240, 120:340])]
    Image.fromarray(np.hstack(parts[1:]).round().clip(0, 255).astype(np.uint8)).save(path)


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks.photos", description=__doc__)
    parser.add_argument("--only", choices=("denoise", "inpaint"), help="default: both")
    parser.add_argument("--pictures", type=Path, help="a folder for each before and after")
    args = parser.parse_args()
    if args.pictures:
        args.pictures.mkdir(parents=True, exist_ok=True)
        draw_before_and_after(args.pictures / "restoration.png")
    cv2.setNumThreads(1)
    threadpool_limits(1)
    for kind, sigmas in [("Gray", (25, 15, 50)), ("Colour", (25,))]:
        photos = load_photos(kind == "Colour")
        for sigma in sigmas if args.only != "inpaint" else ():
            race(
                f"{kind}, σ = {sigma}",
                photos,
                lambda photo, sigma=sigma: (add_noise(photo, sigma), sigma),
                denoisers(),
                args.pictures,
            )
        masks = {"text": outside_text, "80% missing": scattered}
        for name, mask in masks.items() if args.only != "denoise" else ():
            race(
                f"{kind}, {name}",
                photos,
                lambda photo, mask=mask: hide(photo, mask(photo.shape)),
                inpainters(),
                args.pictures,
            )


if __name__ == "__main__":
    main()
