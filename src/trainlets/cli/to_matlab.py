"""Write a dictionary as a Matlab .mat file.

In Matlab, the atoms are the columns of kron(Phi_columns, Phi_rows) * A.

Example:
  trainlets export faces.npz --out faces.mat
"""

import argparse
from pathlib import Path

from trainlets.cli.common import options
from trainlets.cli.common.messages import say
from trainlets.cli.common.output_paths import check_outputs, check_suffix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a dictionary from `train`")
    parser.add_argument("--out", type=Path, required=True, help="the .mat file to write")
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from trainlets.io.matlab import save_matlab
    from trainlets.io.models import load

    check_outputs([args.out], [args.model], args.force)
    check_suffix(args.out, [".mat"], "a Matlab file")
    save_matlab(load(args.model), args.out)
    say(f"wrote {args.out}")
