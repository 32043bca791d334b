"""Fill holes or scattered missing pixels.

Pixels are missing where --missing, --observed or --box says so, and where they are NaN.
With none of those options, the transparent pixels are missing too.

Examples:
  trainlets inpaint photo.jpg --missing scratches.png --out repaired.png
  trainlets inpaint faces.npz face.png --box 32 24 32 32 --out filled.png --compare both.png
"""

import argparse
from pathlib import Path
from typing import Any

from trainlets.cli.common import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_restoration(parser, "4", needs_model=False)
    masks = parser.add_mutually_exclusive_group()
    masks.add_argument(
        "--missing", type=Path, metavar="MASK", help="an image or .npy, white where to fill"
    )
    masks.add_argument(
        "--observed", type=Path, metavar="MASK", help="an image or .npy, white where to keep"
    )
    parser.add_argument(
        "--box",
        type=int,
        nargs=4,
        action="append",
        default=[],
        metavar=("TOP", "LEFT", "HEIGHT", "WIDTH"),
        help="a rectangle to fill, in pixels from 0; may be repeated",
    )


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from trainlets.cli.common.masks import find_observed, read_mask
    from trainlets.cli.common.restoring import Result, require_output, restore_files
    from trainlets.cli.common.stacks import Stack
    from trainlets.restoration.inpainting import inpaint

    require_output(args)
    mask_file = args.missing or args.observed
    mask = read_mask(mask_file) if mask_file else None
    mask = ~mask if mask is not None and args.missing else mask
    use_alpha = not mask_file and not args.box
    filled = 0

    def restore(stack: Stack, part: slice, keywords: dict[str, Any]) -> Result:
        nonlocal filled
        observed = find_observed(stack, part, mask, args.box, use_alpha)
        filled = int(np.count_nonzero(~observed)) + (filled if part.start else 0)
        if not filled and part.stop == len(stack.pixels):
            raise ValueError("no pixel is missing: mark some with --missing, --observed or --box")
        after = inpaint(stack.pixels[part], observed, **keywords)
        return Result(after, {"filled {:.1%}": 1 - observed.mean(axis=(1, 2))}, observed)

    restore_files(args, restore, mask=mask_file, fills_transparency=use_alpha)
