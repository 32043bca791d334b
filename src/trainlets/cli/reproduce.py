"""Run the study of the two papers, writing into the current folder.

examples:
  trainlets reproduce --cores 2
  trainlets reproduce --cores 2 check --config scale=medium photos=my_photos
  trainlets reproduce --report report.html
  trainlets reproduce --cores 2 -- --keep-going --forcerun data_summary
"""

import argparse
from importlib.util import find_spec
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "targets",
        nargs="*",
        metavar="TARGET",
        help="faces, experiment1, experiment2, experiment3, slides, beyond, own, figures, check, "
        "publish, redraw or a file (default: everything); after --, any option of Snakemake's",
    )
    parser.add_argument("-c", "--cores", default="all", help="cores to use (default: all)")
    for name, metavar, text in (
        ("--config", "KEY=VALUE", "change settings; may be repeated"),
        ("--configfile", "FILE", "YAML files of settings; may be repeated"),
    ):
        parser.add_argument(
            name, nargs="+", action="extend", default=[], metavar=metavar, help=text
        )
    parser.add_argument("--report", nargs=1, metavar="FILE", help="write a finished study's report")
    parser.add_argument("-n", "--dry-run", action="store_true", help="list the jobs; run none")


def run(args: argparse.Namespace) -> None:
    if find_spec("snakemake") is None:
        raise ImportError("the study needs the workflow extra: pip install 'trainlets[workflow]'")
    from trainlets.cli.common.snakemake_process import run_snakemake
    from trainlets.study.config.overrides import check_overrides

    # First, so that the default gives way to a --cores that follows `--`.
    command = ["--cores", args.cores, "--snakefile", str(find_snakefile()), *args.targets]
    for option in ("config", "configfile", "report"):
        if values := getattr(args, option):
            command += [f"--{option}", *values]
    command += ["--dry-run"] * args.dry_run
    # Snakemake reads the settings before the workflow can, and meets some with a traceback.
    check_overrides(command)
    if status := run_snakemake(command):
        raise SystemExit(status)


def find_snakefile() -> Path:
    """Return the wheel's copy of the workflow, or that of the checkout that the package is in."""
    package = Path(__file__).resolve().parents[1]
    bundled = package / "bundled" / "Snakefile"
    return bundled if bundled.exists() else package.parents[1] / "Snakefile"
