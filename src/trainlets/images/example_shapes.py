"""Checks that a stack of examples is read as its owner means it: as gray, or with channels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from trainlets.dictionary.channels import stack_channel_axis, without_channels
from trainlets.runtime.validation import as_mask

# Images 3 or 4 pixels wide are plausible as patches up to this height.
_TALLEST_NARROW_PATCH = 16


def check_not_one_photo(shape: tuple[int, ...], name: str) -> None:
    """Refuse a shape that is far likelier one RGB or RGBA photo than a stack of gray images."""
    if len(shape) == 3 and shape[2] in (3, 4) and shape[1] > _TALLEST_NARROW_PATCH:
        raise ValueError(
            f"{name} has shape {shape}, which looks like one colour photo. To learn from its "
            "patches, give channel_axis=-1 to RandomPatches([photo], ...) and to the learner. If "
            f"these are gray images of {shape[1]}×{shape[2]} pixels, pass {name}[..., None] with "
            "channel_axis=-1"
        )


def examples_channel_axis(
    shape: tuple[int, ...], channel_axis: int | None, source: Any = None
) -> int | None:
    """A learner's `channel_axis`, counted from the end, for training examples of `shape`.

    A `source` such as `RandomPatches` may state its own, and so leave no doubt about its shape.
    """
    if channel_axis is None and len(shape) > 3:
        raise ValueError(
            f"X must be gray images (n, height, width) or flat rows, not {shape}; for "
            "(n, height, width, channels), pass channel_axis=-1"
        )
    if channel_axis is not None and len(shape) == 3:
        raise ValueError(
            f"with channel_axis, X must be a stack of images with four axes, not {shape}; to learn "
            "from one photo, cut it with RandomPatches([photo], ..., channel_axis=-1)"
        )
    axis = stack_channel_axis(channel_axis, shape, "X")
    if not hasattr(source, "channel_axis"):
        check_not_one_photo(shape, "X")
    elif source.channel_axis != axis:
        raise ValueError(
            f"channel_axis is {channel_axis}, but X has its channels on axis {source.channel_axis}"
        )
    return axis


def as_examples_mask(
    mask: ArrayLike, shape: tuple[int, ...], image: tuple[int, ...], channel_axis: int | None
) -> np.ndarray:
    """`as_mask` for examples of the shape `image`. A mask of pixels holds for all channels."""
    pixels, given = without_channels(image, channel_axis), np.shape(mask)
    if channel_axis is not None and shape[0] > 1 and given == image == (shape[0], *pixels):
        raise ValueError(
            f"a mask of shape {given} may be for each image or for each channel: give it the "
            f"shape of X, {(shape[0], *image)}"
        )
    if channel_axis is None or given == image or given not in (pixels, (shape[0], *pixels)):
        return as_mask(mask, shape)
    values = np.expand_dims(np.ma.filled(mask, False), channel_axis)
    return as_mask(values.repeat(image[channel_axis], channel_axis), (shape[0], *image))
