import re
import sys
from pathlib import Path

from snakemake.exceptions import WorkflowError
from snakemake.settings.types import DeploymentMethod

from trainlets.runtime.code_hashes import code_fingerprint, fingerprint_imports
from trainlets.study.config.feasibility import check_settings
from trainlets.study.config.overrides import check_overrides
from trainlets.study.config.paths import as_input, expand_paths
from trainlets.study.config.schema import check_config, is_stock
from trainlets.study.figure import Section
from trainlets.study.jobs.conda import write_job_environment
from trainlets.study.jobs.forecast import expected_faces
from trainlets.study.jobs.locks import mark_live
from trainlets.study.report import costs
from trainlets.study.report.figures import report_figures
from trainlets.study.report.names import PUBLISHED_RUN, Label, Table, is_coded, stock_first
from trainlets.study.report.plan import Experiment, Group, RunName, plan_lighter, plan_runs
from trainlets.study.slides.figures import slides_figures

try:
    if workflow.is_main_process:
        check_overrides(sys.argv[1:], workflow.workdir_init)
    check_config(config, Path(workflow.basedir, "workflow", "schemas", "config.schema.yaml"))
    expand_paths(config)
    RUNS = {run.name: run for run in stock_first(plan_runs(config).values())}
    LIGHTER = stock_first(plan_lighter(config))
    check_settings(config, [*RUNS.values(), *LIGHTER])
except ValueError as error:
    raise WorkflowError(str(error)) from None

LIVE = mark_live(Path.cwd())
# Snakemake puts this path, and its folder, into its jobs' shell commands unquoted.
if Path(sys.executable).exists():
    sys.executable = re.sub(r"[^\w/.-]", r"\\\g<0>", sys.executable)

SCALE = config["scale"]
NAME = config["name"] or SCALE
RESULTS = f"results/{NAME}"
TABLES = f"{RESULTS}/tables"
LOGS = f"{RESULTS}/logs"
FIGURES = f"figures/{NAME}"
PUBLISHING = bool(config["publish"]["parts"])
# A priority above that of any training, for the jobs that lead to a published record.
BEFORE_TRAINING = 3 * PUBLISHING
GPUS = int(config["device"] == "cuda")
# A device is opened by name, so no import leads a fingerprint to its code.
DEVICE_CODE = ["trainlets.kernels.gpu"] * GPUS
ENV = f"{workflow.basedir}/environment.yml"
USES_CONDA = DeploymentMethod.CONDA in workflow.deployment_settings.deployment_method
if USES_CONDA:
    ENV = str(write_job_environment(Path(workflow.basedir), Path(".snakemake/envs"), bool(GPUS)))

# For estimates of time alone.
COSTED = costs.as_tested(RUNS, has_cfd=bool(config["cfd"]))
ALL_FIGURES = [*report_figures(config, RUNS, LIGHTER), *slides_figures(config["slides"])]


def job_code(script, *modules):
    """A rerun trigger for a job's script, and for the modules named with all that they import."""
    path = Path(workflow.basedir, "workflow", "scripts", f"{script}.py")
    return [fingerprint_imports([script], {script: path}.get), code_fingerprint(*modules)]


def rule_name(verb, subject):
    return re.sub(r"\W", "_", f"{verb}_{subject}")


def figure_files(section=None):
    return [
        f"{FIGURES}/{figure.name}.{kind}"
        for figure in ALL_FIGURES
        if section in (None, figure.section)
        for kind in figure.formats
    ]


def runs_of(experiment):
    return [run for run in RUNS.values() if run.experiment == experiment]


def minutes_to_train(run, threads):
    faces = expected_faces(PLANS["faces"], Path(FACE_SUMMARY))
    return costs.minutes(costs.training_seconds(COSTED[run.name], COSTED, faces, threads))


def turn_to_train(run, seed):
    """A priority by which one seed's runs of a group follow one another.

    Those are the pairs that claims compare, so a drift in the machine's speed hits them alike.
    """
    groups = list(dict.fromkeys(each.group for each in RUNS.values()))
    return 1 + 1 / (1 + int(seed) * len(groups) + groups.index(run.group))


def histories(runs):
    return [f"{RESULTS}/runs/{run.name}/steps/seed{n}.csv" for run in runs for n in run.all_seeds]


def models(runs):
    return [f"{RESULTS}/runs/{run.name}/models/seed{n}.npz" for run in runs for n in run.all_seeds]


def tables(**files):
    return {name: f"{TABLES}/{file}" for name, file in files.items()}


def tables_of(experiment, *kinds):
    return {str(kind): f"{TABLES}/{kind.file(experiment)}" for kind in kinds}
