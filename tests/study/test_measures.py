"""The study's measures and tables, against values worked out another way."""

import itertools

import numpy as np
import pandas as pd
import pytest
import scipy.sparse

import trainlets as tl
from trainlets.study.installation_check import compare, key_figures
from trainlets.study.report import metrics
from trainlets.study.report.baselines import pca_errors, wavelet_errors
from trainlets.study.report.histories import differences, error_curves, final_results
from trainlets.study.tables import read_table, write_table


@pytest.fixture
def faces():
    return np.random.default_rng(0).integers(0, 256, (30, 16, 16), dtype=np.uint8)


def history(seed, steps, offset=0.0):
    step = np.arange(1, steps + 1)
    about = {"group": "experiment2", "label": "SP", "seed": seed, "threads": 2, "device": "cpu"}
    columns = {"step": step, "sweep": step / 3, "examples": 10 * step, "seconds": step + offset}
    tested = (step % 3 == 0) | (step == steps)
    more = {"cleared": step % 3 == 0, "gram": True, "peak_mb": 300}
    more |= {"processor": "one", "projected": False}
    errors = {"train_rmse": 20.0 - step, "test_rmse": np.where(tested, 30 - step + offset, np.nan)}
    return pd.DataFrame(about | columns | errors | {"replaced": 2 * (step == 3)} | more)


def test_similarity_statistics_match_a_loop_over_pairs():
    basis = tl.WaveletBasis(shape=(8, 8))
    rows = scipy.sparse.random_array((15, basis.n_wavelets), density=0.2, rng=0, format="csr")
    dictionary = tl.SparseDictionary(basis, rows)
    atoms = dictionary.to_dense()
    pairs = sorted(abs(a @ b) for a, b in itertools.combinations(atoms, 2))
    nearest = [sorted(np.abs(atoms @ atom))[-2] for atom in atoms]
    assert metrics.similarity_statistics(dictionary) == pytest.approx(
        {
            "highest": pairs[-1],
            "highest_50": np.mean(pairs[-50:]),
            "mean_of_pairs": np.mean(pairs),
            "mean_of_largest": np.mean(nearest),
        }
    )


def test_covered_area_counts_the_pixels_that_hold_most_energy():
    assert metrics.covered_area(np.eye(1, 25)) == 1 / 25
    assert metrics.covered_area(np.ones((1, 25))) == 23 / 25


def test_grain_raises_roughness_and_brightness_does_not(faces):
    flat = np.full(faces.shape, 100.0)
    assert metrics.roughness(flat) == 0
    assert metrics.roughness(flat + faces / 10) > 10


def test_the_pca_baseline_matches_a_projection(faces):
    train, test = (metrics.centre(part)[0].astype(float) for part in (faces[:12], faces[12:]))
    components = np.linalg.svd(train - train.mean(axis=0), full_matrices=False)[2]
    test -= train.mean(axis=0)
    expected = [metrics.rmse(test - test @ components[:n].T @ components[:n]) for n in (1, 5)]
    assert pca_errors(faces[:12], faces[12:], [1, 5]) == pytest.approx(expected, rel=1e-4)


def test_the_wavelet_baseline_keeps_the_largest_terms():
    # Two Haar wavelets: halves at ±10, and one 2×2 checkerboard at ±4.
    image = np.full((1, 16, 16), 100.0)
    image[0, :, :8] += 20
    image[0, :2, :2] += [[4, -4], [-4, 4]]
    assert wavelet_errors(image, [1, 2], "haar") == pytest.approx([8 / 16, 0], abs=0.01)


def test_curves_average_the_seeds_and_star_only_whole_sweeps():
    curve = error_curves(pd.concat([history(0, 7), history(1, 7, offset=2).assign(threads=4)]))
    assert list(curve["step"][curve["ends_sweep"]]) == [3, 6]
    assert list(curve["test_rmse"].dropna()) == [28, 25, 24]
    assert list(curve["seconds"]) == list(range(2, 9))


def test_seeds_that_a_time_budget_ended_apart_keep_their_own_results():
    both = pd.concat([history(0, 4), history(1, 7)])
    assert list(error_curves(both)["test_rmse"].dropna()) == [27, 26]
    results = final_results(both)[["examples", "test_rmse", "replaced", "clearings"]]
    assert results.to_numpy().tolist() == [[40, 26, 2, 1], [70, 23, 2, 2]]


def test_the_first_clearing_counts_even_if_it_replaces_nothing():
    steps = history(0, 7)
    late = steps.assign(seed=1, replaced=5 * (steps["step"] == 6))
    results = final_results(pd.concat([steps, late, history(2, 2)], ignore_index=True))
    assert results["first_replaced"].fillna(-1).tolist() == [2, 0, -1]


def test_differences_are_taken_when_the_quicker_run_ends_and_at_both_ends():
    base = history(0, 6).assign(label="B")
    slow = base.assign(label="G", seconds=1.5 * base["seconds"])
    table = differences(pd.concat([slow, base]).dropna()).set_index(["label", "basis"])["mean"]
    # When B ends at 24, G is at its fourth step, a third of the way from 27 to 24.
    expected = {("G", "time"): 100 * (26 / 24 - 1), ("G", "end"): 0}
    assert table.to_dict() == pytest.approx(expected | {("B", "time"): 0, ("B", "end"): 0})


def test_the_reference_check_passes_small_changes_and_fails_large_or_missing_ones():
    def figures(error, labels=("SP", "timed")):
        run = pd.DataFrame({"group": "experiment2", "label": labels, "test_rmse": error, "seed": 0})
        results = pd.concat([run, run.assign(seed=1, test_rmse=run["test_rmse"] + 0.2)])
        slides = {"strategy": ["Post"], "update": "aksvd", "atoms": 128, "mean": 0.02}
        pca = pd.DataFrame({"group": ["baseline"], "label": ["PCA"], "rmse": [20.0]})
        tables = {"results": results, "compression": pca, "data": {"faces": 397}}
        tables["slides"] = pd.DataFrame(slides | {"spread": 0.001, "runs": 2})
        return key_figures(tables, bound_by_time=["experiment2/timed"])

    reference = figures([25.0, 30.0])
    assert compare(figures([25.2, 99.0]), reference)["matches"].all()
    for wrong, labels in [
        (figures([28.0, 30.0]), ["SP"]),
        (figures([25.0, 30.0], ["other", "timed"]), ["SP", "other"]),
    ]:
        missed = compare(wrong, reference).query("~matches")["id"]
        assert list(missed) == [f"test RMSE of experiment2/{label}" for label in labels]


def test_a_run_may_be_called_none(tmp_path):
    table = pd.DataFrame({"label": ["None", "NA"], "error": [np.nan, 1.0]})
    write_table(table, tmp_path / "table.csv")
    pd.testing.assert_frame_equal(read_table(tmp_path / "table.csv"), table)
