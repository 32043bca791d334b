"""The shape and the channels that OSDL takes its examples to have."""

from math import prod
from typing import Any

from trainlets.dictionary.channels import stack_channel_axis
from trainlets.images.example_shapes import examples_channel_axis


def choose_layout(
    X: Any, image_shape: tuple[int, ...] | None, channel_axis: int | None
) -> tuple[tuple[int, ...], int | None]:
    """The shape of one example, and its `channel_axis` as counted from the end."""
    shape = tuple(X.shape)
    image = shape[1:] if image_shape is None else tuple(image_shape)
    if len(shape) == 4 and len(image) != 3:
        raise ValueError(f"image_shape is {image}, but X has examples of shape {shape[1:]}")
    if len(shape) > 3 or (len(shape) == 3 and image_shape is None):
        axis = examples_channel_axis(shape, channel_axis, X)
    elif (channel_axis is None) == (len(image) == 3):
        raise ValueError(
            "for flat rows with channels, give both channel_axis and an image_shape of three "
            "entries, such as (height, width, channels)"
        )
    else:
        # A shape that is stated is meant, however narrow.
        axis = stack_channel_axis(channel_axis, (shape[0], *image), "X")
    if axis is not None and prod(image) == image[axis] > 1:
        raise ValueError(
            "each channel loses its mean, which leaves nothing of one pixel: pass spectra as flat "
            "rows, without channel_axis"
        )
    return image, axis
