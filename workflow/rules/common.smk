import re
from pathlib import Path

import yaml
from snakemake.exceptions import WorkflowError

from trainlets.fingerprint import code_fingerprint
from trainlets.study.config import check_config, is_stock
from trainlets.study.plan import plan_runs

try:
    check_config(config, Path(workflow.basedir, "workflow", "schemas", "config.schema.yaml"))
    RUNS = plan_runs(config)
except ValueError as error:
    raise WorkflowError(str(error)) from None

SCALE = config["scale"]
NAME = config["name"] or SCALE
RESULTS = f"results/{NAME}"
TABLES = f"{RESULTS}/tables"
LOGS = f"{RESULTS}/logs"
FIGURES = f"figures/{NAME}"
# Snakemake builds and enters this environment only with --sdm conda.
ENV = f"{workflow.basedir}/environment.yml"
GPUS = int(config["device"] == "cuda")

DECLARED_FIGURES = {}


def declare_figure(name, plot, *, tables, title, caption, category, data, **options):
    """Have `trainlets.plots.<module>:<function>` draw a figure from tables; see figures.smk."""
    DECLARED_FIGURES[name] = dict(
        plot=plot,
        tables=tables,
        title=title,
        caption=" ".join(caption.split()),
        category=category,
        data=data,
        options=options,
    )


def figure_files(prefix="", category=None):
    return [
        f"{FIGURES}/{name}.{kind}"
        for name, figure in DECLARED_FIGURES.items()
        if name.startswith(prefix) and category in (None, figure["category"])
        for kind in ("png", "pdf")
    ]


def runs_of(experiment):
    return [run for run in RUNS.values() if run.experiment == experiment]


def histories(runs):
    return [f"{RESULTS}/runs/{run.name}/history.csv" for run in runs]


def models(runs):
    return [f"{RESULTS}/runs/{run.name}/models" for run in runs]


def tables(**files):
    return {name: f"{TABLES}/{file}" for name, file in files.items()}
