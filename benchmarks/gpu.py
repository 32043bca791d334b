"""Check a GPU against the CPU, then time it: `python -m benchmarks.gpu`.

The peer is `orthogonal-matching-pursuit-gpu`. Exits with 1 if the devices disagree.
"""

import argparse
import time
from functools import partial
from math import ceil
from statistics import median

import numpy as np

import trainlets as tl
from benchmarks.data import SIZES, add_photos_option, centred, load_sides, rmse
from benchmarks.measure import show
from benchmarks.steps import BATCH_SIZE, train
from trainlets.dictionary.norms import unit_rows
from trainlets.dictionary.resident import ResidentDense
from trainlets.kernels.device import get_device
from trainlets.pursuit.methods import Goal, MatchingPursuit
from trainlets.pursuit.problem import make_problem

BATCHES = (128, 2048)
SWEEP_FACES, WARM_STEPS = 960_728, 10
TOLERANCE = 0.005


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
            train(seen, size, 20, device=each, update=update, pursuit="ormp").dictionary_
            for each in ("cpu", device)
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
    """Textbook OMP in float32. Rows of: what was timed, our seconds, and the peer's."""
    import orthogonal_matching_pursuit_gpu as peer

    dense = dictionary.to_dense()
    atoms = ResidentDense.normalise(device, dense)
    unit, gram = unit_rows(device, device.upload(signals), "signals")[0], atoms.gram
    goal = Goal([count], np.full(len(signals), -1.0), np.zeros(len(signals)))

    def peer_from_numpy():
        arrays = device.upload(dense).T, device.upload(signals)
        return device.download(peer.run_omp(*arrays, count, normalize=False, fit_intercept=False))

    ours, _ = timed(
        lambda: MatchingPursuit(False)(atoms, make_problem(atoms, unit, True), goal), device
    )
    theirs, _ = timed(lambda: peer.omp_v0(atoms.atoms.T, unit, gram, count), device)
    yield "pursuit alone", ours, theirs
    theirs, their_codes = timed(peer_from_numpy, device)
    their_error = rmse(signals[:128], their_codes[:128], dictionary)
    for kind, given in (("dense", dense), ("sparse", dictionary)):
        encode = partial(tl.sparse_encode, signals, given, count, method="omp", device=device)
        ours, our_codes = timed(encode, device)
        our_error = rmse(signals[:128], our_codes[:128], dictionary)
        if not abs(our_error / their_error - 1) <= TOLERANCE:
            raise SystemExit(f"our RMSE is {our_error}, but the peer's is {their_error}")
        yield f"whole call, our atoms {kind}", ours, theirs


def step_seconds(model):
    """The mean, leaving out the first steps, which compile the kernels."""
    return float(np.diff(model.history_["seconds"][WARM_STEPS - 1 :]).mean())


def main(argv=None):
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--device", default="cuda", help="default: %(default)s")
    add_photos_option(parser)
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

    seen, unseen = load_sides(args.photos)
    models = {
        (name, pursuit): train(seen, size, WARM_STEPS + args.steps, device=device, pursuit=pursuit)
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
        "OMP | Batch | Timed | Ours, ms | Peer, ms | Speed-up",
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
