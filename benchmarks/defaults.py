"""How well `OSDL` does with its default sizes: `python -m benchmarks.defaults`.

Every method has each example's mean for free, and as many coefficients as OSDL chose. Errors are
on data that was not learned from. The sizes were chosen on other seeds, photos and splits.
"""

import argparse

import numpy as np
import pywt.data
import scipy.fft
import skimage.color
import skimage.data
from numpy.lib.stride_tricks import sliding_window_view
from sklearn.datasets import load_digits

import trainlets as tl
from benchmarks.data import add_photos_option, load_sides, rmse
from benchmarks.measure import clock, duration, show
from trainlets.study.report.baselines import pca_errors
from trainlets.study.report.metrics import centre

# Atoms × values, past which a dense dictionary takes minutes to learn.
_KSVD_LIMIT = 2**19


def photo_patches(side, count, seed):
    """Patches of three photos, and of two others."""

    def draw(names, count):
        photos = [255 * skimage.color.rgb2gray(getattr(skimage.data, name)()) for name in names]
        return tl.RandomPatches(photos, side, count, seed)[:]

    return draw(["coffee", "rocket", "hubble_deep_field"], count), draw(
        ["astronaut", "chelsea"], 1000
    )


def digits(count):
    images = load_digits().images
    return images[:count], images[900:]


def ecg_windows(length):
    """Every window of the record's first 640 samples, and of its last 384."""
    return tuple(sliding_window_view(part, length) for part in np.split(pywt.data.ecg(), [640]))


def sums_of_tones(length, count, seed):
    """Three sines each, of any frequency and phase, and a little noise."""
    random, shape = np.random.default_rng(seed), (count + 500, 3, 1)
    cycles = random.uniform(0, 0.5, shape) * np.arange(length) + random.random(shape)
    sums = (random.uniform(0.5, 1.5, shape) * np.sin(2 * np.pi * cycles)).sum(axis=1)
    return np.split(sums + random.normal(0, 0.05, sums.shape), [count])


def cases(photos, seed):
    """A name, training data and test data."""
    seen, unseen = load_sides(photos)
    for faces in (seen.subset(slice(0, 100, 2)), seen):
        yield "Faces, 128×128", faces[:], unseen[:]
    for side, count in ((8, 500), (8, 10_000), (16, 3000), (32, 3000)):
        yield f"Patches, {side}×{side}", *photo_patches(side, count, seed)
    for count in (50, 900):
        yield "Digits, 8×8", *digits(count)
    for length in (64, 256):
        yield f"ECG, {length}", *ecg_windows(length)
    for length, count in ((64, 2000), (256, 200), (256, 2000), (512, 4000)):
        yield f"Tones, {length}", *sums_of_tones(length, count, seed)


def dct_rmse(test, count):
    """With each example's largest terms."""
    centred = centre(test, np.float64)[0].reshape(test.shape)
    terms = scipy.fft.dctn(centred, axes=range(1, test.ndim), norm="ortho")
    dropped = np.sort(terms.reshape(len(test), -1) ** 2)[:, :-count]
    return float(np.sqrt(dropped.sum() / test.size))


def atoms_rmse(test, atoms, count):
    signals = centre(test)[0]
    return rmse(signals, tl.sparse_encode(signals, atoms, count, method="ormp"), atoms)


def compare(train, test, seed):
    """A default `OSDL`, and its test error beside those of the baselines and the control."""
    train, test = train.astype(np.float32), test.astype(np.float32)
    model = tl.OSDL(random_state=seed, verbose=False).fit(train, test=test)
    count, shape = model.n_nonzero_coefs_, model.dictionary_.shape
    noise = np.random.default_rng(seed).standard_normal(shape, np.float32)
    return model, {
        "OSDL": model.history_["test_rmse"][-1],
        "DCT": dct_rmse(test, count),
        "PCA": pca_errors(train, test, [count])[0],
        "Random atoms": atoms_rmse(test, noise, count),
    }


def row(name, train, test, seed, always_ksvd):
    model, errors = compare(train, test, seed)
    (n_atoms, n_features), count = model.dictionary_.shape, model.n_nonzero_coefs_
    cells = [name, f"{len(train):,}", f"{n_atoms:,}, {model.atom_nonzeros_}, {count}"]
    cells += [f"{error:#.3g}" for error in errors.values()]
    seconds = [duration(model.history_["seconds"][-1])]
    if not always_ksvd and n_atoms * n_features > _KSVD_LIMIT:
        return [*cells, "", *seconds, ""]
    taken, dense = clock(tl.KSVD(n_atoms, count, random_state=seed).fit, centre(train)[0])
    return [*cells, f"{atoms_rmse(test, dense.components_, count):#.3g}", *seconds, duration(taken)]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    add_photos_option(parser)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--only", default="", metavar="WORD", help="rows whose names start so")
    parser.add_argument("--always-ksvd", action="store_true", help="even where it takes minutes")
    args = parser.parse_args()
    # So that no row is charged for compiling.
    tl.KSVD(64, 8, max_iter=12, random_state=0).fit(centre(digits(200)[0])[0])
    show(
        "Data | Examples | m, k, p | OSDL | DCT | PCA | Random atoms | KSVD | OSDL's time | KSVD's",
        (
            row(name, train, test, args.seed, args.always_ksvd)
            for name, train, test in cases(args.photos, args.seed)
            if name.lower().startswith(args.only.lower())
        ),
    )


if __name__ == "__main__":
    main()
