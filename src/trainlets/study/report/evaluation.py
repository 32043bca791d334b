"""From trained dictionaries to the tables that figures and claims read."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import get_args

import numpy as np
import pandas as pd
from scipy.sparse import csr_array

from trainlets.dictionary.sparse import SparseDictionary
from trainlets.images.mosaics import stretch
from trainlets.io.models import load
from trainlets.pursuit.encode import sparse_encode_path
from trainlets.runtime.sampling import evenly_spaced
from trainlets.runtime.types import DeviceName
from trainlets.study.report import metrics
from trainlets.study.report.baselines import pca_errors, wavelet_errors
from trainlets.study.report.names import Coder, next_atoms
from trainlets.study.report.plan import FACE_PIXELS, Run
from trainlets.study.tables import Arrays

_FACES_SHOWN = 9


@dataclass(frozen=True)
class Trained:
    """The dictionary that one seed of a run ended with."""

    run: Run
    seed: int
    dictionary: SparseDictionary
    sweeps: float

    @property
    def key(self) -> dict[str, object]:
        return {"group": self.run.group, "label": self.run.label, "seed": self.seed}

    @property
    def is_shown(self) -> bool:
        """Whether pictures and histograms use it: they show a run's first seed."""
        return self.seed == self.run.seed

    def encode(
        self,
        signals: np.ndarray,
        counts: Sequence[int],
        method: Coder,
        n_jobs: int | None,
        device: DeviceName,
    ) -> list[csr_array]:
        return sparse_encode_path(
            signals,
            self.dictionary,
            counts,
            method=method,
            max_iter=self.run.settings["sp_max_iter"],
            cg_iter=self.run.settings["sp_cg_iter"],
            n_jobs=n_jobs,
            device=device,
        )


def load_trained(runs: Sequence[Run], files: Sequence[str]) -> Iterator[Trained]:
    """`files` holds a model for each seed of each run, in order."""
    repeats = [(run, seed) for run in runs for seed in run.all_seeds]
    for (run, seed), file in zip(repeats, files, strict=True):
        model = load(file)
        yield Trained(run, seed, model.dictionary_, float(model.history_["sweep"][-1]))


def atom_structure(trained: Sequence[Trained]) -> dict[str, pd.DataFrame]:
    """Tabulate how alike the atoms are, and their non-zeros where those are free to vary."""
    similarity, nonzeros = [], []
    no_rows = pd.DataFrame(columns=["group", "label", "seed", "least", "value", "atoms"])
    for one in trained:
        similarity.append(one.key | metrics.similarity_statistics(one.dictionary))
        if "min_atom_nonzeros" in one.run.settings:
            sizes, atoms = np.unique(
                np.diff(one.dictionary.coefficients.indptr), return_counts=True
            )
            least = one.run.settings["min_atom_nonzeros"]
            nonzeros.append(
                pd.DataFrame(one.key | {"least": least, "value": sizes, "atoms": atoms})
            )
    return {"similarity": pd.DataFrame(similarity), "nonzeros": pd.concat(nonzeros or [no_rows])}


def compression(
    trained: Sequence[Trained],
    faces: np.ndarray,
    counts: Sequence[int],
    *,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
) -> pd.DataFrame:
    """Code faces (n, h, w) at each count with each dictionary, by SP and by OMP."""
    signals, _ = metrics.centre(faces)
    rows = []
    for one in trained:
        for coder in get_args(Coder):
            path = one.encode(signals, counts, coder, n_jobs, device)
            for count, codes in zip(counts, path, strict=True):
                rebuilt = one.dictionary.synthesize(codes)
                measures = {
                    "sweeps": one.sweeps,
                    "of_training": count / one.run.settings["n_nonzero_coefs"],
                    "rmse": metrics.rmse(signals - rebuilt),
                    "roughness": metrics.roughness(rebuilt.reshape(faces.shape)),
                }
                rows.append(one.key | {"coder": coder, "nonzeros": count} | measures)
    return pd.DataFrame(rows)


def baseline_curves(train: np.ndarray, faces: np.ndarray, counts: Sequence[int]) -> pd.DataFrame:
    """The errors of plain wavelets, and of the principal components of `train`."""
    baselines = {
        "plain wavelets": wavelet_errors(faces, counts),
        "PCA": pca_errors(train, faces, counts),
    }
    return pd.concat(
        pd.DataFrame({"group": "baseline", "label": label, "nonzeros": counts, "rmse": rmse})
        for label, rmse in baselines.items()
    )


def compression_curves(errors: pd.DataFrame, baselines: pd.DataFrame) -> pd.DataFrame:
    """Average the errors of `compression` over seeds, and add the `baselines`."""
    points = errors.groupby(["group", "label", "coder", "nonzeros"], sort=False)
    means = points.agg(sweeps=("sweeps", "mean"), rmse=("rmse", "mean"), spread=("rmse", "std"))
    curves = pd.concat([means.reset_index(), baselines])
    return curves.assign(percent=100 * curves["nonzeros"].to_numpy() / FACE_PIXELS)


def atom_portraits(
    trained: Sequence[Trained],
    faces: np.ndarray,
    shown: int,
    *,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
) -> dict[str, pd.DataFrame | Arrays]:
    """Tabulate how often SP uses each atom on `faces`, and picture those of highest entropy."""
    signals, _ = metrics.centre(faces)
    summary, uses = [], []
    pictures: dict[str, np.ndarray] = {}
    for one in trained:
        count = one.run.settings["n_nonzero_coefs"]
        (codes,) = one.encode(signals, [count], "sp", n_jobs, device)
        used = np.bincount(codes.indices, minlength=codes.shape[1])
        atoms = one.dictionary.to_dense(metrics.rank_by_entropy(one.dictionary)[: 2 * shown])
        measures = {
            "unused": np.mean(used == 0),
            "use_variation": used.std() / used.mean(),
            "covered_area": metrics.covered_area(atoms[:shown]),
        }
        summary.append(one.key | measures)
        if one.is_shown:
            uses.append(pd.DataFrame(one.key | {"atom": np.arange(len(used)), "uses": used}))
            gray = stretch(atoms).reshape(-1, *faces.shape[1:])
            pictures |= {one.run.label: gray[:shown], next_atoms(one.run.label): gray[shown:]}
    tables = {"atoms": pd.DataFrame(summary), "uses": pd.concat(uses or [pd.DataFrame()])}
    return {**tables, "atom_pictures": pictures}


def reconstructions(
    trained: Sequence[Trained],
    faces: np.ndarray,
    counts: Sequence[int],
    *,
    n_jobs: int | None = None,
    device: DeviceName = "cpu",
) -> Arrays:
    """Rebuild nine faces by SP at five counts: an array (face, count, h, w) for each run."""
    originals = faces[evenly_spaced(len(faces), _FACES_SHOWN)]
    counts = sorted({counts[round(share * (len(counts) - 1))] for share in (0, 0.1, 0.3, 0.55, 1)})
    signals, means = metrics.centre(originals)
    table = {"originals": originals, "nonzeros": np.array(counts)}
    table["percent"] = 100 * table["nonzeros"] / FACE_PIXELS
    for one in trained:
        if one.is_shown:
            path = one.encode(signals, counts, "sp", n_jobs, device)
            rows = np.stack([one.dictionary.synthesize(codes) + means for codes in path], axis=1)
            gray = np.clip(np.rint(rows), 0, 255).astype(np.uint8)
            table[one.run.label] = gray.reshape(len(originals), len(counts), *faces.shape[1:])
    return table
