"""Colour atoms against a channel at a time: `python -m benchmarks.colour --photos PATH`.

PATH holds aligned colour faces, in folders or archives. Both sides get the same faces, sweeps and
wavelets in an atom, and the same total of coefficients, means included. The rival codes brightness
and two colour differences with a gray dictionary each. Its shares of the atoms and coefficients
are searched on the first 300 faces. All is reported on the next 300, and learned from the rest.
"""

import argparse
from itertools import islice, product
from operator import itemgetter
from typing import NamedTuple

import numpy as np
from PIL import ImageOps

import trainlets as tl
from benchmarks.measure import duration, show
from trainlets.dictionary.channels import channel_cosines
from trainlets.faces.photos.sources import list_parts, read_entries
from trainlets.io.images.eight_bit import read_image

CHANNELS = 3
HELD_OUT = 300
# Of brightness and the two differences.
ATOM_SHARES = [(0.7, 0.2, 0.1), (0.8, 0.14, 0.06), (0.88, 0.08, 0.04), (0.94, 0.04, 0.02)]
FIRST_GUESS = (0.87, 0.11, 0.02)


class Trial(NamedTuple):
    error: float
    counts: tuple
    sizes: tuple
    models: list


def read_faces(photos, side, count):
    entries = (entry for _, entry in read_entries(list_parts([photos])) if entry.is_photo)
    images = (read_image(entry.content, "RGB") for entry in islice(entries, count))
    faces = np.array([ImageOps.fit(image, (side, side)) for image in images], np.float32)
    if len(faces) < count:
        raise SystemExit(f"{photos} has {len(faces)} photos, and {count} are needed")
    return faces


def opponent(faces):
    """(3, n, height, width). The rotation is orthonormal, so errors are those of RGB."""
    return np.einsum("kc,nhwc->knhw", channel_cosines(CHANNELS).astype(np.float32), faces)


def divide(total, shares):
    return np.diff(np.rint(np.cumsum([0, *shares]) * total)).astype(int)


def squared_errors(model, images, counts):
    """Of each image at each of the counts, as (counts, n). A count of zero leaves the means."""
    centred = images - images.mean(axis=(1, 2), keepdims=True)
    rows = centred.reshape(len(images), -1).astype(np.float64)
    energies, overlaps = np.vecdot(rows, rows), model.dictionary_.correlate(rows)
    # A least-squares fit x of y leaves ‖y‖² − ⟨x, Dy⟩.
    paths = tl.sparse_encode_path(rows, model, [max(count, 1) for count in counts])
    fitted = [codes.multiply(overlaps).sum(axis=1) for codes in paths]
    return energies - np.array(fitted) * (np.array(counts) > 0)[:, None]


def best_counts(models, planes, total):
    """Of every way to share `total` among the channels, the best for these faces, and its error."""
    first, second, third = (
        squared_errors(model, plane, range(total + 1)).sum(axis=1)
        for model, plane in zip(models, planes, strict=True)
    )
    ways = [(a, b, total - a - b) for a, b in product(range(total + 1), repeat=2) if a + b <= total]
    return min((first[a] + second[b] + third[c], (a, b, c)) for a, b, c in ways)


def compare(faces, atoms, total, settings):
    """Rows of: the method, its atoms, its coefficients, each test face's error, and the seconds."""
    choosing, test, train = np.split(faces, [HELD_OUT, 2 * HELD_OUT])
    train_planes, choosing_planes, test_planes = map(opponent, (train, choosing, test))
    # Each side spends one coefficient on each channel's mean.
    nonzeros = total - CHANNELS

    def learn(sizes, counts):
        return [
            tl.OSDL(int(size), n_nonzero_coefs=max(int(count), 1), **settings).fit(plane)
            for size, count, plane in zip(sizes, counts, train_planes, strict=True)
        ]

    def row(name, models, images, counts):
        errors = sum(
            squared_errors(*each, [int(count)])[0]
            for *each, count in zip(models, images, counts, strict=True)
        )
        seconds = sum(model.history_["seconds"][-1] for model in models)
        return name, [model.dictionary_.shape[0] for model in models], counts, errors, seconds

    def tried(sizes, counts):
        models = learn(sizes, counts)
        return Trial(*best_counts(models, choosing_planes, nonzeros), tuple(sizes), models)

    colour = tl.OSDL(atoms, n_nonzero_coefs=nonzeros, channel_axis=-1, **settings).fit(train)
    yield row("Colour atoms", [colour], [test], [nonzeros])
    guess = divide(nonzeros, FIRST_GUESS)
    best = min((tried(divide(atoms, shares), guess) for shares in ATOM_SHARES), key=itemgetter(0))
    # Once more, now trained at the counts that it will code with.
    best = min(best, tried(best.sizes, best.counts), key=itemgetter(0))
    yield row("Best shares", best.models, test_planes, best.counts)
    thirds = [1 / CHANNELS] * CHANNELS
    equal = divide(nonzeros, thirds)
    yield row("Equal shares", learn(divide(atoms, thirds), equal), test_planes, equal)
    ample = tried([atoms] * CHANNELS, best.counts)
    yield row("Best shares, three times the atoms", ample.models, test_planes, ample.counts)


def step_time(channels):
    """On 128 smooth 8×8 patches, with 200 atoms of 64 wavelets and codes of 16."""
    patches = np.random.default_rng(0).random((128, 8, 8, channels), np.float32)
    model = tl.OSDL(200, 64, 16, n_sweeps=8, channel_axis=-1, random_state=0, verbose=False)
    model.fit(patches.cumsum(1).cumsum(2).cumsum(3))
    return duration(np.median(np.diff(model.history_["seconds"])))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--photos", metavar="PATH", required=True)
    parser.add_argument("--size", type=int, default=64, help="the faces' side")
    parser.add_argument("--faces", type=int, default=5200, help="to learn from")
    parser.add_argument("--atoms", type=int, default=750)
    parser.add_argument("--atom-nonzeros", type=int, default=100)
    parser.add_argument("--coefficients", type=int, nargs="+", default=[100])
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    faces = read_faces(args.photos, args.size, args.faces + 2 * HELD_OUT)
    settings = {"atom_nonzeros": args.atom_nonzeros, "random_state": args.seed, "verbose": False}

    def psnr(errors):
        return 10 * np.log10(255**2 * faces[0].size / errors.mean(axis=-1))

    def rows(total):
        resampled = np.random.default_rng(0).integers(HELD_OUT, size=(2000, HELD_OUT))
        colour = None
        for name, sizes, counts, errors, seconds in compare(faces, args.atoms, total, settings):
            colour = errors if colour is None else colour
            low, high = np.quantile(
                psnr(colour[resampled]) - psnr(errors[resampled]), [0.025, 0.975]
            )
            lead = f"{psnr(colour) - psnr(errors):.2f} ({low:.2f} to {high:.2f})"
            shares = (" + ".join(map(str, each)) for each in (sizes, counts))
            yield (
                name,
                *shares,
                f"{psnr(errors):.2f}",
                lead * (errors is not colour),
                f"{seconds:.1f}",
            )

    for total in args.coefficients:
        columns = "Atoms | Non-zeros | PSNR, dB | Colour's lead (95% interval) | Training, s"
        show(f"{total} coefficients | {columns}", rows(total))
    show("Channels | A step", ((str(count), step_time(count)) for count in (1, 3, 31, 200)))


if __name__ == "__main__":
    main()
