"""Remove white Gaussian noise, estimating its level unless it is given.

Examples:
  trainlets denoise noisy.png --out clean.png --compare both.png
  trainlets denoise faces.npz noisy_faces/ --sigma 25 --out clean_faces/
"""

import argparse
from typing import Any

from trainlets.cli.common import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_restoration(parser, "4 with a model, else all", needs_model=False)
    parser.add_argument(
        "--sigma",
        type=options.amount,
        help="the noise's standard deviation in the file's own units, such as 25 of 255 "
        "(default: estimated for each image)",
    )


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from trainlets.cli.common.restoring import Result, require_output, restore_files
    from trainlets.cli.common.stacks import Stack
    from trainlets.restoration.denoising import denoise
    from trainlets.restoration.noise import estimate_noise

    def restore(stack: Stack, part: slice, keywords: dict[str, Any]) -> Result:
        noisy = stack.pixels[part]
        if args.sigma:
            sigma, label = np.full(len(noisy), args.sigma), "sigma {:.4g}"
        else:
            sigma = estimate_noise(noisy, channel_axis=stack.channel_axis)
            label = "estimated sigma {:.4g}"
        return Result(denoise(noisy, sigma=args.sigma, **keywords), {label: sigma})

    require_output(args)
    restore_files(args, restore)
