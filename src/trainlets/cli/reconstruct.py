"""Rebuild images from a few atoms each, and report PSNR and SSIM.

Example:
  trainlets reconstruct faces.npz face.png --nonzeros 160 --out rebuilt.png --compare both.png
"""

import argparse
from typing import Any

from trainlets.cli.common import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_restoration(parser, "1 for images of the atoms' size, else 2", needs_model=True)
    parser.add_argument(
        "--nonzeros",
        type=options.count,
        metavar="P",
        help="atoms for each window, and with gray atoms for each channel "
        "(default: as in training)",
    )
    parser.add_argument(
        "--data-range",
        type=options.amount,
        metavar="RANGE",
        help="white minus black, for PSNR and SSIM (default: 255 or 65535 for 8 or 16 bits, "
        "else each image's own range)",
    )


def run(args: argparse.Namespace) -> None:
    import numpy as np

    from trainlets.cli.common.restoring import Result, restore_files
    from trainlets.cli.common.stacks import Stack, cast
    from trainlets.images.quality import psnr, ssim
    from trainlets.restoration.reconstruction import reconstruct

    def score(before: np.ndarray, after: np.ndarray) -> tuple[float, float]:
        full = {"uint8": 255, "uint16": 65535}.get(before.dtype.name)
        span = args.data_range or full or float(before.max()) - float(before.min()) or 1
        first, second = (np.moveaxis(np.atleast_3d(image), -1, 0) for image in (before, after))
        likeness = np.mean([ssim(*pair, span) for pair in zip(first, second, strict=True)])
        return float(psnr(before.reshape(1, -1), after.reshape(1, -1), span)), float(likeness)

    def restore(stack: Stack, part: slice, keywords: dict[str, Any]) -> Result:
        before = stack.pixels[part]
        after = reconstruct(before, n_nonzero_coefs=args.nonzeros, **keywords)
        # Scored as it will be written, after rounding.
        scores = np.array(list(map(score, before, cast(after, before.dtype))))
        return Result(after, {"PSNR {:.2f} dB": scores[:, 0], "SSIM {:.4f}": scores[:, 1]})

    restore_files(args, restore)
