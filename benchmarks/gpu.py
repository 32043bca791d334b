"""Check a GPU against the CPU, then time it: `python -m benchmarks.gpu`.

The faces are ORL's, mirrored and shifted to make as many as are needed, with the last tenth kept
for coding. The peer is `orthogonal-matching-pursuit-gpu`. Exits with 1 if the devices disagree.
"""

import argparse
import time
from functools import partial
from math import ceil
from statistics import median

import numpy as np

import trainlets as tl
from trainlets.dictionary.resident import ResidentDense, unit_rows
from trainlets.kernels.device import get_device
from trainlets.pursuit.methods import Goal, MatchingPursuit, pose

# Atoms, non-zeros in an atom, and non-zeros in a code.
SIZES = {"Experiment 1": (1500, 98, 163), "Experiment 2": (7000, 491, 655)}
BATCHES = (128, 2048)
SWEEP_FACES, BATCH_SIZE, WARM_STEPS = 960_728, 128, 10
TOLERANCE = 0.005


class Shifted:
    """Lazily, `count` copies of some faces, each moved by up to 12 pixels and perhaps mirrored."""

    dtype = np.dtype(np.uint8)

    def __init__(self, faces, count):
        self.faces, self.shape = faces, (count, *faces.shape[1:])
        self.corners = np.random.default_rng(0).integers(0, 25, (count, 2))

    def __getitem__(self, key):
        indices, (height, width) = np.arange(self.shape[0])[key], self.shape[1:]
        faces = np.pad(
            self.faces[indices % len(self.faces)], [(0, 0), (12, 12), (12, 12)], "reflect"
        )
        windows = np.lib.stride_tricks.sliding_window_view(faces, (height, width), (1, 2))
        return windows[np.arange(len(indices)), *self.corners[indices].T]


def default_faces():
    from trainlets.faces.build import build_store
    from trainlets.faces.fetch import cache_folder, fetch_orl

    return build_store([fetch_orl()], cache_folder() / "orl-store", overwrite=True)


def halves(faces):
    """Faces to learn from, and other people's to code."""
    edge = len(faces) * 9 // 10
    return faces.subset(slice(edge), mirror=True), faces.subset(slice(edge, None), mirror=True)


def centred(faces, count):
    rows = Shifted(faces, count)[:].reshape(count, -1).astype(np.float32)
    return rows - rows.mean(axis=1, keepdims=True)


def train(faces, size, steps, device, **settings):
    model = tl.OSDL(
        *size, batch_size=BATCH_SIZE, n_sweeps=1, data_range=255, device=device, random_state=0,
        verbose=False, **settings,
    )  # fmt: skip
    return model.fit(Shifted(faces, steps * BATCH_SIZE))


def rmse(signals, codes, dictionary):
    return float(np.sqrt(np.mean((signals - dictionary.synthesize(codes)) ** 2, dtype=np.float64)))


def agreement(seen, unseen, dictionaries, device):
    """Rows of: what was compared, and its test RMSE on the CPU and on the device."""
    signals = centred(unseen, 32)
    for name, dictionary in dictionaries.items():
        for method in ("omp", "ormp", "sp"):
            encode = partial(tl.sparse_encode, signals, dictionary, SIZES[name][2], method=method)
            yield (
                f"{method}, {name}",
                *(rmse(signals, encode(device=each), dictionary) for each in ("cpu", device)),
            )
    name, size = next(iter(SIZES.items()))
    signals = centred(unseen, 256)
    for update in ("published", "adaptive"):
        learned = [
            train(seen, size, 20, each, update=update).dictionary_ for each in ("cpu", device)
        ]
        yield (
            f"20 steps of the {update} update, {name}",
            *(rmse(signals, tl.sparse_encode(signals, d, size[2]), d) for d in learned),
        )


def timed(call, device):
    """The median seconds of a call, until the device has finished, and its result."""
    result, seconds = call(), []
    while len(seconds) < 2 or (len(seconds) < 9 and sum(seconds) < 1):
        device.download(device.zeros((1,), np.float32))
        started = time.perf_counter()
        call()
        device.download(device.zeros((1,), np.float32))
        seconds.append(time.perf_counter() - started)
    return median(seconds), result


def race(signals, dictionary, count, device):
    """Textbook OMP in float32. Rows of: where the data starts, our seconds, and the peer's."""
    import orthogonal_matching_pursuit_gpu as peer

    dense = dictionary.to_dense()
    atoms = ResidentDense.normalise(device, dense, np.float32)
    unit, gram = device.upload(unit_rows(signals, np.float32, "signals")[0]), atoms.gram
    goal = Goal([count], np.full(len(signals), -1.0), np.zeros(len(signals)))

    def peer_from_numpy():
        arrays = device.upload(dense).T, device.upload(signals)
        return device.download(peer.run_omp(*arrays, count, normalize=False, fit_intercept=False))

    ours, _ = timed(lambda: MatchingPursuit(False)(atoms, pose(atoms, unit, True), goal), device)
    theirs, _ = timed(lambda: peer.omp_v0(atoms.atoms.T, unit, gram, count), device)
    yield "on the GPU", ours, theirs
    encode = partial(tl.sparse_encode, signals, dictionary, count, method="omp", device=device)
    (ours, our_codes), (theirs, their_codes) = timed(encode, device), timed(peer_from_numpy, device)
    errors = [rmse(signals[:128], codes[:128], dictionary) for codes in (our_codes, their_codes)]
    if not abs(errors[0] / errors[1] - 1) <= TOLERANCE:
        raise SystemExit(f"our RMSE is {errors[0]}, but the peer's is {errors[1]}")
    yield "in NumPy", ours, theirs


def step_seconds(model):
    """The mean, leaving out the first steps, which compile the kernels."""
    return float(np.diff(model.history_["seconds"][WARM_STEPS - 1 :]).mean())


def show(header, rows):
    print(f"\n| {header} |\n|{'---|' * (header.count('|') + 1)}")
    for row in rows:
        print(f"| {' | '.join(row)} |", flush=True)


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", default="cuda", help="default: %(default)s")
    parser.add_argument("--faces", metavar="STORE", help="default: ORL, fetched and cropped")
    parser.add_argument("--steps", type=int, default=100, help="timed steps (default: %(default)s)")
    args = parser.parse_args(argv)
    try:
        device = get_device(args.device)
        import orthogonal_matching_pursuit_gpu  # noqa: F401
    except ValueError as error:
        parser.error(str(error))
    except ModuleNotFoundError as error:
        parser.error(f"{error}: pip install orthogonal-matching-pursuit-gpu")
    torch = device.xp
    card = torch.cuda.get_device_name(device.place) if device.place.type == "cuda" else "CPU"
    print(f"{card}, PyTorch {torch.__version__}")

    seen, unseen = halves(tl.load_faces(args.faces) if args.faces else default_faces())
    models = {
        (name, pursuit): train(seen, size, WARM_STEPS + args.steps, device, pursuit=pursuit)
        for name, size in SIZES.items()
        for pursuit in ("ormp", "omp", "sp")
    }
    dictionaries = {name: models[name, "ormp"].dictionary_ for name in SIZES}
    compared = list(agreement(seen, unseen, dictionaries, device))
    show(
        "Test RMSE | CPU | GPU | Difference",
        (
            (work, f"{cpu:.4f}", f"{gpu:.4f}", f"{gpu / cpu - 1:+.3%}")
            for work, cpu, gpu in compared
        ),
    )
    show(
        "OMP | Batch | Data starts | Ours, ms | Peer, ms | Speed-up",
        (
            (name, f"{n:,}", where, f"{1e3 * us:,.1f}", f"{1e3 * peer:,.1f}", f"{peer / us:.1f}×")
            for name, size in SIZES.items()
            for n in BATCHES
            for where, us, peer in race(centred(unseen, n), dictionaries[name], size[2], device)
        ),
    )
    steps = ceil(SWEEP_FACES / BATCH_SIZE)
    show(
        f"OSDL | Pursuit | Step, ms | Sweep of {SWEEP_FACES:,} faces, minutes",
        (
            (*key, f"{1e3 * step_seconds(model):.1f}", f"{steps * step_seconds(model) / 60:.1f}")
            for key, model in models.items()
        ),
    )
    if not all(abs(gpu / cpu - 1) <= TOLERANCE for _, cpu, gpu in compared):
        raise SystemExit(f"the devices' errors differ by more than {TOLERANCE:.1%}")


if __name__ == "__main__":
    main()
