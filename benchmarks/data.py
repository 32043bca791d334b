"""The benchmarks' inputs."""

import sys
from contextlib import redirect_stdout

import numpy as np

import trainlets as tl
from trainlets.faces.splits import make_split
from trainlets.faces.store.reading import is_store
from trainlets.runtime.threads import count_threads
from trainlets.study.report.metrics import centre

# Atoms, non-zeros in an atom, and non-zeros in a code.
SIZES = {"Experiment 1": (1500, 98, 163), "Experiment 2": (7000, 491, 655)}
_REACH = 12


def add_photos_option(parser):
    parser.add_argument("--photos", metavar="PATH", help="photos or a face store (default: ORL)")


def load_sides(photos):
    """Faces to learn from, and other people's to test on. Photos are cropped into the cache."""
    if not (photos and is_store(photos)):
        from trainlets.faces.cropping.settings import CropSettings
        from trainlets.faces.jobs import link_store
        from trainlets.faces.photos.orl_and_models import cache_folder, fetch_models, fetch_orl

        link = cache_folder() / "stores" / "benchmark.store"
        settings = CropSettings(models=fetch_models())
        with redirect_stdout(sys.stderr):
            link_store([photos or fetch_orl()], link, settings, count_threads(None))
        photos = link
    split = make_split(photos, min(270, len(tl.load_faces(photos)) // 16), per_person=4)
    return split.train(mirror=split.n_train < 5150).subset(slice(5150)), split.test()


class Shifted:
    """Lazily, `count` faces: those given, and then copies of them moved by up to 12 pixels."""

    dtype = np.dtype(np.uint8)

    def __init__(self, faces, count):
        self.faces, self.shape = faces, (count, *faces.shape[1:])
        self.corners = np.random.default_rng(0).integers(0, 2 * _REACH + 1, (count, 2))
        self.corners[: len(faces)] = _REACH

    def __getitem__(self, key):
        indices, margins = np.arange(self.shape[0])[key], [(0, 0), *[(_REACH, _REACH)] * 2]
        faces = np.pad(self.faces[indices % len(self.faces)], margins, "reflect")
        windows = np.lib.stride_tricks.sliding_window_view(faces, self.shape[1:], (1, 2))
        return windows[np.arange(len(indices)), *self.corners[indices].T]


def centred(faces, count, dtype=np.float32):
    return centre(Shifted(faces, count)[:], dtype)[0]


def patches(faces, side, count, dtype=np.float32):
    """Centred patches. Past 20,000 they repeat, which no coder notices."""
    drawn = centre(tl.RandomPatches(faces[:200], side, min(count, 20_000), 0)[:], dtype)[0]
    return np.resize(drawn, (count, side * side))


def rmse(signals, codes, dictionary):
    dense = isinstance(dictionary, np.ndarray)
    rebuilt = codes @ dictionary if dense else dictionary.synthesize(codes)
    return float(np.sqrt(np.mean((signals - rebuilt) ** 2, dtype=np.float64)))
