"""The `trainlets` command: a module for each subcommand."""

import argparse
import warnings
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version
from typing import NoReturn

from trainlets.cli.common.messages import complain, describe

COMMANDS = {
    "train": "train",
    "info": "info",
    "reconstruct": "reconstruct",
    "inpaint": "inpaint",
    "denoise": "denoise",
    "export": "to_matlab",
    "import": "from_matlab",
    "crop": "crop",
    "reproduce": "reproduce",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        complain(f"error: {message} (see {self.prog} --help)")
        raise SystemExit(2)


class _ShowVersion(argparse.Action):
    def __call__(self, *_: object, **__: object) -> NoReturn:
        print("trainlets", version("trainlets"))
        raise SystemExit(0)


def build_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="trainlets",
        description="Learn sparse dictionaries from whole images, and put them to work.",
        epilog="Each command's --help has an example.",
    )
    parser.add_argument("--version", action=_ShowVersion, nargs=0, help="show the version and exit")
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name, module_name in COMMANDS.items():
        module = import_module(f"trainlets.cli.{module_name}")
        summary, _, example = (module.__doc__ or "").partition("\n")
        command = commands.add_parser(
            name,
            help=summary,
            description=summary,
            epilog=example.strip("\n"),
            formatter_class=argparse.RawDescriptionHelpFormatter,
            allow_abbrev=False,
        )
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run a command, and return its exit status."""
    args = build_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: complain(f"warning: {message}")
            args.run(args)
    except (ValueError, OSError, ImportError, MemoryError) as error:
        complain(f"error: {describe(error)}")
        return 1
    except KeyboardInterrupt as interrupt:
        complain(f"interrupted. {interrupt}")
        return 130
    return 0
