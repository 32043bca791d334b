"""Read a dictionary from a Matlab .mat file.

Examples:
  trainlets import faces.mat --out faces.npz                (a file from `trainlets export`)
  trainlets import osdl.mat --size 128 --out osdl.npz       (from the original OSDL code)
  trainlets import mine.mat --base Phi --out mine.npz       (after save -v7 mine.mat A Phi)
"""

import argparse
from pathlib import Path

from trainlets.cli.common import options
from trainlets.cli.common.messages import say
from trainlets.cli.common.output_paths import check_outputs, check_suffix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="a .mat file, version 7 or older")
    parser.add_argument("--out", type=Path, required=True, help="the .npz dictionary to write")
    parser.add_argument(
        "--variable", default="A", metavar="NAME", help="the sparse matrix (default: A)"
    )
    parser.add_argument("--base", metavar="NAME", help="the 1-D base dictionary that A refers to")
    parser.add_argument(
        "--size",
        type=options.size,
        metavar="HxW",
        help="for a file without a base: take A to refer to this package's wavelets of that size",
    )
    parser.add_argument("--wavelet", help="the result's wavelet (default: the file's, or sym4)")
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from trainlets.io.matlab import load_matlab
    from trainlets.io.models import save

    check_outputs([args.out], [args.file], args.force)
    check_suffix(args.out, [".npz"], "a dictionary")
    dictionary = load_matlab(
        args.file,
        variable=args.variable,
        base=args.base,
        image_shape=args.size,
        wavelet=args.wavelet,
    )
    save(dictionary, args.out)
    say(f"wrote {args.out}: {dictionary.shape[0]} atoms")
