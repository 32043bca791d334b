"""Which pixels `inpaint` may trust."""

from pathlib import Path

import numpy as np

from trainlets.cli.common.stacks import Stack, read_stack
from trainlets.io.images.pages import full_scale


def read_mask(path: Path) -> np.ndarray:
    """True where a file is white, as (n, height, width). White may be 1, 255 or any other top."""
    stack = read_stack(path)
    levels = np.asarray(stack.pixels)
    levels = levels[..., :3].max(axis=-1) if stack.channel_axis else levels
    if stack.alpha is not None:
        if np.ptp(levels[stack.alpha > 0] if stack.alpha.max() > 0 else 0) == 0:
            # Strokes of one colour on a transparent layer: the strokes are the mark.
            return stack.alpha > stack.alpha.max() / 2
        levels = levels * (stack.alpha / full_scale(stack.alpha.dtype))
    if not np.isfinite(levels).all():
        raise ValueError(f"the mask {path} holds NaN or infinity")
    return levels > levels.max() / 2


def find_observed(
    stack: Stack, part: slice, mask: np.ndarray | None, boxes: list[list[int]], use_alpha: bool
) -> np.ndarray:
    """Join every source of missing pixels into one mask (n, height, width) of the others."""
    observed = np.isfinite(stack.pixels[part])
    observed = observed.all(axis=-1) if stack.channel_axis else observed
    count, height, width = stack.pixels.shape[:3]
    if mask is not None:
        if mask.shape not in ((1, height, width), (count, height, width)):
            raise ValueError(
                f"{count} image(s) of {height}×{width} pixels do not fit "
                f"{len(mask)} mask(s) of {mask.shape[1]}×{mask.shape[2]}"
            )
        observed &= mask if len(mask) == 1 else mask[part]
    for top, left, down, across in boxes:
        if not (0 <= top < top + down <= height and 0 <= left < left + across <= width):
            raise ValueError(
                f"--box {top} {left} {down} {across} is not inside the {height}×{width} image"
            )
        observed[:, top : top + down, left : left + across] = False
    if use_alpha and stack.alpha is not None:
        observed &= stack.alpha[part] > full_scale(stack.alpha.dtype) / 2
    return observed
