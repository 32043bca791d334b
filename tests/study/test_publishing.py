"""The records of a published study. tests/workflow/ publishes a whole one, and redraws it."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
import yaml
from snakemake.utils import update_config
from study.made_up_tables import made_up
from study.test_plan import ROOT, SCHEMA, settings

from trainlets.study.config.feasibility import check_settings
from trainlets.study.config.schema import check_config
from trainlets.study.publishing.contents import Contents
from trainlets.study.publishing.records import Record, read_record, write_record
from trainlets.study.publishing.redraw import published_claims, read_studies, redraw
from trainlets.study.report.clocks import checked_pairs
from trainlets.study.tables import read_table

SP = "experiment2/SP/seed0"


def study(folder, name="replication", scale="paper", changes="{}"):
    config = settings(scale, (ROOT / f"config/{name}.yaml").read_text())
    update_config(config, yaml.safe_load(changes))
    return Contents(config, folder)


def publish(contents, path, processor="here"):
    steps = pd.DataFrame({"step": [1, 2], "processor": processor})
    write_record(
        contents.folder / path, Record({"settings": contents.settings[path]}, {"steps": steps})
    )


def test_the_replication_has_the_reports_sizes_and_medium_checks_its_projections(tmp_path):
    full, medium = study(tmp_path), study(tmp_path, "replication_medium", "medium")
    for contents in (full, medium):
        check_config(contents.config, SCHEMA)
        check_settings(contents.config, [*contents.runs.values(), *contents.lighter])
        contents.check()
    sizes = {
        (run.group, run.train, run.settings["n_components"], run.seeds)
        for run in full.runs.values()
    }
    assert sizes == {
        ("experiment1_low_k", 5150, 1500, 5),
        ("experiment1_high_k", 5150, 1500, 5),
        ("experiment1_larger", 20_556, 4000, 3),
        ("experiment2", 35_000, 7000, 1),
    }
    projected = [run.label for run in full.runs.values() if run.projected]
    assert (
        projected == [run.label for _, run in checked_pairs(medium.runs.values())] == ["SP", "OMP"]
    )
    assert full.config["publish"]["margins_from"] == medium.name
    assert "experiment2/OMP_parallel/seed2" in medium.needed()


def test_a_record_gives_back_its_tables_and_pictures_and_is_never_overwritten(tmp_path):
    table = pd.DataFrame({"label": "None", "seed": [0, 1], "peak_mb": np.nan, "rmse": [1 / 3, 2]})
    images = np.random.default_rng(0).integers(0, 256, (2, 3, 4, 6), dtype=np.uint8)
    pictures = {"grid.png": images, "stack.png": images[0]}
    write_record(tmp_path / "run", Record({"mine": 1}, {"errors": table}, pictures))
    write_record(tmp_path / "run", Record({"mine": 2}, {}))
    about, tables, shown = read_record(tmp_path / "run")
    assert about["mine"] == 1
    pd.testing.assert_frame_equal(tables["errors"], table, check_like=True, rtol=1e-6)
    np.testing.assert_equal(shown, pictures)


def test_a_record_that_was_cut_short_is_not_published_and_is_written_again(tmp_path):
    contents = study(tmp_path)
    publish(contents, SP)
    (tmp_path / SP).rename(tmp_path / "experiment2/SP/.seed0.partial")
    assert (contents.published(), contents.jobs_for([SP])) == ({}, [SP])
    publish(contents, SP)
    assert [path.name for path in (tmp_path / SP).parent.iterdir()] == ["seed0"]
    assert contents.jobs_for([SP]) == []


def test_runs_that_need_anothers_outputs_are_published_by_its_job(tmp_path):
    assert study(tmp_path).jobs_for(["experiment2/SP_Gram/seed0"]) == [SP]
    medium = study(tmp_path, "replication_medium", "medium")
    assert medium.jobs_for(["experiment3/OMP_equal_time/seed1"]) == ["experiment3/SP/seed1"]


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ("experiment2: {settings: {batch_size: 64}}", "published, but with another batch_size"),
        ("evaluation: {percentages: [1, 2, 3]}", "with another percentages"),
        ("experiment2: {runs: {SP: null, SP_Gram: null}}", "have no such run"),
        ("experiment2: {runs: {OMP: {test: 9}}}", "the same test faces"),
        ("judge: false", "needs judge"),
    ],
)
def test_settings_that_contradict_a_record_are_refused(changes, cause, tmp_path):
    publish(study(tmp_path), SP)
    study(tmp_path, changes="experiment2: {runs: {OMP_parallel: {n_sweeps: 4}}}").check()
    with pytest.raises(ValueError, match=cause):
        study(tmp_path, changes=changes).check()


def test_another_processor_is_named_before_a_run_of_the_same_group_starts(tmp_path):
    contents = study(tmp_path)
    publish(contents, SP, "an abacus")
    (warning,) = contents.processor_warnings(contents.runs.values())
    assert warning.startswith("experiment2 has runs that were timed on an abacus")


def test_each_part_is_judged_on_its_own_study_with_the_margins_of_the_one_it_names():
    def shown(scale, part, tables):
        publish = {"parts": [part], "margins_from": "small"}
        return SimpleNamespace(config={"scale": scale, "publish": publish}, tables=tables)

    one = {n: t if n == "data" else t[t["seed"] == 0] for n, t in made_up(1).items()}
    studies = {"large": shown("paper", "experiment2", one)}
    studies["small"] = shown("medium", "experiment3", made_up(-1))
    claims = published_claims(studies).set_index("id")
    second, third = claims.loc["sp-sweeps-quicker"], claims.loc["sp-sweeps-quicker-on-all-faces"]
    assert (second["verdict"], third["verdict"]) == ("reproduced", "not reproduced")
    assert second["note"].startswith("Scale: paper. One seed: the margin is borrowed from the 3")
    assert third["note"].startswith("Scale: medium. Times")
    with pytest.raises(ValueError, match="large and again both show experiment2"):
        published_claims(studies | {"again": studies["large"]})


def test_an_empty_folder_cannot_be_redrawn(tmp_path):
    with pytest.raises(ValueError, match="no study is published"):
        list(redraw(tmp_path, 15))


@pytest.mark.skipif(not (ROOT / "published/claims.csv").exists(), reason="nothing is published")
def test_the_published_claims_follow_from_the_published_records():
    derived = published_claims(read_studies(ROOT / "published")).astype(object).fillna("")
    committed = read_table(ROOT / "published/claims.csv").astype(object).fillna("")
    for column in ("id", "measured", "verdict", "control", "control_verdict", "note"):
        assert list(derived[column]) == list(committed[column])
