"""Speed, memory and yield of face preparation. docs/data.md holds the results.

python -m benchmarks.cropping rate PHOTOS        # against the bare detector
python -m benchmarks.cropping scaling ARCHIVES   # against ten copies of them
python -m benchmarks.cropping groups FOLDER      # with a boxes.csv: file, left, top, width, height
python -m benchmarks.cropping levelling PHOTOS   # test error with plain and levelled crops
python -m benchmarks.cropping reading STORE      # OSDL on its faces, repeated to a million (16 GB)
"""

import argparse
import csv
import itertools
import os
import shutil
import subprocess
import sys
import tempfile
import time
from contextlib import closing, suppress
from pathlib import Path

import numpy as np
import psutil

import trainlets as tl
from trainlets.faces.cropping.detection import open_model, run_model
from trainlets.faces.cropping.settings import CropSettings
from trainlets.faces.photos.orl_and_models import fetch_models
from trainlets.faces.photos.sources import list_parts, read_entries
from trainlets.faces.splits import make_split
from trainlets.faces.store.build import build_store
from trainlets.faces.store.overview import total_counts
from trainlets.faces.store.reading import HEADER, INDEX, SHARDS, read_header, shard_path
from trainlets.io.images.eight_bit import has_photo_suffix, read_image
from trainlets.runtime.atomic_files import write_json
from trainlets.runtime.threads import count_threads

CORES = count_threads(None)


def rate(photos, scratch):
    entries = (entry for _, entry in read_entries(list_parts([photos])))
    usable = (e for e in entries if has_photo_suffix(e.name) and not isinstance(e.content, tuple))
    files = [entry.content for entry in itertools.islice(usable, 600)]
    before = _bare_rates(files)
    seconds, _, counts = _crop(photos, scratch / "store")
    after = _bare_rates(files)
    total = sum(counts.values())
    found = counts["kept"] + counts.get("duplicate", 0)
    print(f"{total} files in {seconds:.1f} s on {CORES} cores: {total / seconds:.0f}/s; {counts}")
    print(f"a face in {found / total:.2%}")
    for name, *rates in zip(("full range", "short range"), before, after, strict=True):
        share = total / seconds / (CORES * np.mean(rates))
        print(f"bare {name}, one core: {rates[0]:.0f} and {rates[1]:.0f}/s; ours is {share:.0%}")


def scaling(archives, scratch):
    (scratch / "copies").mkdir()
    for copy in range(10):
        (scratch / "copies" / f"{copy}-{archives.name}").symlink_to(archives.resolve())
    runs = [_crop(archives, scratch / "once"), _crop(scratch / "copies", scratch / "tenfold")]
    for seconds, memory, counts in runs:
        print(f"{sum(counts.values())} files: {seconds:.1f} s, {memory / 1e6:.0f} MB")
    print(f"time ×{runs[1][0] / runs[0][0]:.1f}, memory ×{runs[1][1] / runs[0][1]:.2f}")


def groups(folder, scratch):
    store = build_store([folder], scratch / "store", CropSettings(min_size=24)).path
    found = [row for row in _rows(store / "manifest.csv") if row["face"]]
    labels = _rows(folder / "boxes.csv")
    hits = sum(any(_overlap(label, face) > 0.5 for face in found) for label in labels)
    print(f"{hits} of {len(labels)} labelled faces among the {len(found)} kept")


def levelling(photos, scratch):
    errors = {}
    for level in (False, True):
        settings = CropSettings(level_eyes=level, max_photos=3000)
        faces = build_store([photos], scratch / str(level), settings, workers=CORES)
        errors[level] = np.array([_test_error(faces, seed) for seed in range(5)])
        print(f"level_eyes={level}: {len(faces)} faces, test RMSE {errors[level].mean():.2f}")
    change = errors[True] - errors[False]
    tilt = np.std(
        [float(row["angle"]) for row in _rows(faces.path / "manifest.csv") if row["face"]]
    )
    print(f"change by seed {change.round(2)}; the eye line's standard deviation is {tilt:.1f}°")


def reading(store, scratch):
    faces = _TimedFaces(tl.load_faces(_repeat_to_a_million(store, scratch / "million")))
    settings = {"n_components": 1500, "atom_nonzeros": 98, "n_nonzero_coefs": 163}
    tl.OSDL(**settings, n_sweeps=1).fit(faces.faces[:128])  # Compiles.
    model = tl.OSDL(**settings, n_sweeps=100 * 128 / len(faces), random_state=0).fit(faces)
    elapsed, worked, memory = np.array(faces.reads[-100:]).T
    clock = model.history_["seconds"][-1]
    # A thread reads the next batch during each step, so the loop waits only if that takes longer.
    waited = elapsed[0] + (elapsed[1:] - np.diff(model.history_["seconds"]).min()).clip(0).sum()
    print(f"{len(faces)} faces; 100 steps took {clock:.1f} s. Of that time:")
    print(f"- a read was in flight for {elapsed.sum() / clock:.1%}")
    print(f"- reading used a core for {worked.sum() / clock:.1%}")
    print(f"- the loop waited for at most {waited / clock:.1%}")
    print(f"MB at batches 10, 50 and 100: {memory[[9, 49, 99]] // 1e6}")


class _TimedFaces:
    """Notes each read's elapsed and CPU seconds, and the process's memory after it."""

    def __init__(self, faces):
        self.faces, self.shape, self.dtype, self.reads = faces, faces.shape, faces.dtype, []

    def __len__(self):
        return len(self.faces)

    def __getitem__(self, key):
        start = np.array([time.perf_counter(), time.thread_time()])
        batch = self.faces[key]
        seconds = [time.perf_counter(), time.thread_time()] - start
        self.reads.append((*seconds, psutil.Process().memory_info().rss))
        return batch


def _test_error(faces, seed):
    split = make_split(faces.path, min(270, len(faces) // 12), seed=seed)
    train = split.train(min(2048, 2 * split.n_train), mirror=split.n_train < 2048)
    model = tl.OSDL(400, 98, 40, n_sweeps=2, update="published", pursuit="omp", random_state=seed)
    return model.fit(train, test=split.test()).history_["test_rmse"][-1]


def _repeat_to_a_million(store, folder):
    """Real copies, dropped from the page cache, so that every read goes to the disk."""
    header, sizes = read_header(store), []
    (folder / SHARDS).mkdir(parents=True)
    for shard, size in itertools.cycle(enumerate(header["shards"])):
        copy = shutil.copyfile(shard_path(store, shard), shard_path(folder, len(sizes)))
        with copy.open("rb") as file:
            os.fsync(file.fileno())
            os.posix_fadvise(file.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
        sizes.append(size)
        if sum(sizes) >= 10**6:
            break
    np.savez(folder / INDEX, rows=np.arange(10**6))
    write_json(folder / HEADER, header | {"shards": sizes})
    return folder


def _bare_rates(files):
    """Both models' rates, held to one core: MediaPipe starts threads of its own."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, [min(allowed)])
    rates = [_bare_rate(model, files) for model in fetch_models()]
    os.sched_setaffinity(0, allowed)
    return rates


def _bare_rate(path, files):
    """Photos a second, for decoding and one pass of a model, once it is warm."""
    with closing(open_model(path, 0.5)) as model:
        run_model(model, np.asarray(read_image(files[0])))
        start = time.perf_counter()
        for file in files:
            run_model(model, np.asarray(read_image(file)))
        return len(files) / (time.perf_counter() - start)


def _crop(photos, store):
    """Seconds, peak memory of all processes, and counts, for a whole `trainlets crop`."""
    command = [sys.executable, "-c", "from trainlets.cli import main; main()", "crop", photos]
    start, peak = time.perf_counter(), 0
    with psutil.Popen([*command, "--out", store], stdout=subprocess.DEVNULL) as run:
        while run.poll() is None:
            with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
                peak = max(peak, sum(p.memory_info().rss for p in [run, *run.children()]))
                run.wait(0.25)
    return time.perf_counter() - start, peak, total_counts(read_header(store)["counts"])


def _rows(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def _overlap(label, face):
    """Intersection over union."""
    corners = np.array([[box["left"], box["top"]] for box in (label, face)], float)
    sizes = np.array([[label["width"], label["height"]], [face["size"]] * 2], float)
    both = ((corners + sizes).min(axis=0) - corners.max(axis=0)).clip(0).prod()
    return (label["file"] == face["photo"]) * both / (sizes.prod(axis=1).sum() - both)


if __name__ == "__main__":
    checks = {check.__name__: check for check in (rate, scaling, groups, levelling, reading)}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("check", choices=checks)
    parser.add_argument("path", type=Path)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        checks[args.check](args.path, Path(scratch))
