"""The slides' data, table, claims and figures."""

import numpy as np
import pandas as pd
import pytest
from PIL import Image

from trainlets.plots import slides as plots
from trainlets.study.slides.claims import CLAIMS
from trainlets.study.slides.data import patch_pool
from trainlets.study.slides.final_errors import PUBLISHED, summarise
from trainlets.study.slides.replacement import run_replacement
from trainlets.study.slides.size_reduction import run_shrinking, run_subspace
from trainlets.study.verdicts import judge_claims

SETTINGS = {
    "runs": 2,
    "patches": 96,
    "patch_size": 4,
    "nonzeros": 2,
    "iterations": 3,
    "atoms": [24],
}
POOL = patch_pool(None, SETTINGS["patch_size"], SETTINGS["patches"])
ORDERINGS = [
    "slides-substitution-matters",
    "slides-worst-signals-win",
    "slides-random-beats-none",
    "slides-post-wins-when-large",
    "slides-nsgk-copes-best",
]


@pytest.fixture(scope="module")
def tables():
    return {
        "replacement": run_replacement(SETTINGS, POOL, 2),
        "shrinking": run_shrinking(1),
        "subspace": run_subspace(1),
    }


def verdicts(tables):
    return judge_claims(CLAIMS, tables).set_index("id")["verdict"]


def published_history(transform=lambda error: error):
    """The slides' own table as a history of three runs, with "None" as both drop and keep."""
    rows = [
        (run, atoms, update, name, transform(error) * (1 + run / 1000))
        for (atoms, update), (none, *errors) in PUBLISHED.items()
        for name, error in zip(
            ("drop", "keep", "random", "worst", "post"), (none, none, *errors), strict=True
        )
        for run in (-1, 0, 1)
    ]
    history = pd.DataFrame(rows, columns=["run", "atoms", "update", "replacement", "rmse"])
    return history.assign(iteration=1, unused=1, revived=0)


def test_patches_tile_your_own_photo(tmp_path):
    photo = np.arange(9 * 13, dtype=np.uint8).reshape(9, 13)
    Image.fromarray(photo).save(tmp_path / "photo.png")
    patches = patch_pool([tmp_path / "photo.png"], 4, 6)
    tiles = [photo[y : y + 4, x : x + 4].ravel().tolist() for y in (0, 4) for x in (0, 4, 8)]
    assert sorted((255 * patches).round().tolist()) == tiles
    with pytest.raises(ValueError, match=r"need 7 patches.*hold 6"):
        patch_pool([tmp_path / "photo.png"], 4, 7)


def test_strategies_share_their_start_and_threads_change_nothing(tables):
    history = tables["replacement"]
    first = history.query("iteration == 1 and update == 'aksvd'").groupby("run")["rmse"]
    assert first.nunique().tolist() == [1, 1]
    assert first.first().nunique() == 2
    pd.testing.assert_frame_equal(run_replacement(SETTINGS, POOL, 1), history)


def test_none_drops_atoms_except_under_nsgk(tables):
    none = summarise(tables["replacement"]).query("strategy == 'None'").set_index("update")
    assert none["replacement"].to_dict() == dict.fromkeys(["ksvd", "aksvd", "sgk"], "drop") | {
        "nsgk": "keep"
    }
    assert none["published"].isna().all()


def test_published_values_sit_beside_their_cells():
    table = summarise(published_history()).dropna()
    assert len(table) == 48
    np.testing.assert_allclose(table["mean"], table["published"], rtol=1e-3)


def test_the_slides_own_table_passes_their_claims_and_its_reverse_fails(tables):
    own = verdicts(tables | {"replacement": published_history()})
    assert set(own[[*ORDERINGS, "slides-updates-agree", "slides-never-picked-up"]]) == {
        "reproduced"
    }
    reverse = published_history(lambda error: 0.031 - error).assign(revived=1)
    failed = verdicts(tables | {"replacement": reverse})
    assert set(failed[[*ORDERINGS, "slides-updates-agree", "slides-never-picked-up"]]) == {
        "not reproduced"
    }


@pytest.mark.parametrize(
    ("first", "last", "words"),
    [(5, 20, "2 of 2 fits, median iteration 5;"), (5, 15, "0 of 2 fits;")],
)
def test_the_dimension_counts_as_reached_only_if_it_is_kept(tables, first, last, words):
    right = tables["subspace"]["iteration"].between(first, last)
    subspace = tables["subspace"].assign(atoms=np.where(right, 4, 5))
    claims = judge_claims(CLAIMS, tables | {"subspace": subspace}).set_index("id")
    assert f"calibrated penalties: {words}" in claims.loc["slides-subspace-full", "measured"]


def test_tuned_numbers_and_iteration_counts_are_not_testable_and_say_why(tables):
    claims = judge_claims(CLAIMS, tables).query("verdict == 'not testable here'")
    tuned = ["shrinks-to-54", "svd-error", "near-svd", "subspace-full", "subspace-missing"]
    assert set(claims["id"]) == {f"slides-{name}" for name in [*tuned, "table-values"]}
    assert claims["note"].all()


def test_a_gain_that_comes_from_dropping_atoms_fails_its_control(tables):
    history = published_history()
    kept = history.query("replacement == 'random'").assign(replacement="keep")
    history = pd.concat([history.query("replacement != 'keep'"), kept])
    claims = judge_claims(CLAIMS, tables | {"replacement": history}).set_index("id")
    found = claims.loc["slides-random-beats-none", ["verdict", "control_verdict"]]
    assert list(found) == ["reproduced", "not reproduced"]


def test_figures_draw_the_tables(tables):
    history = tables["replacement"]
    descent = plots.draw_descent(history, [("ksvd", 24)]).axes[0]
    post = next(line for line in descent.lines if line.get_label() == "Post")
    runs = history.query("update == 'ksvd' and replacement == 'post'")["rmse"].to_numpy()
    np.testing.assert_allclose(post.get_ydata(), runs.reshape(2, -1).mean(axis=0))
    for missing in (False, True):
        errors = plots.draw_subspace(tables["subspace"], missing).axes[-1]
        assert sum(line.get_linestyle() == "--" for line in errors.lines) == 2 * missing
