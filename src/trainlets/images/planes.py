"""Between users' images and the gray planes that a dictionary codes."""

import numpy as np
from numpy.typing import ArrayLike

from trainlets.dictionary.channels import axis_from_end, channel_cosines, without_channels
from trainlets.runtime.validation import check_no_fill_value

# Values that are rotated at a time, so that a large photo is not held twice.
_CHUNK = 1 << 20


class Layout:
    """The axes of one image or a stack of them, gray or with channels.

    In the planes, channels are rotated by `channel_cosines`.
    """

    def __init__(self, shape: tuple[int, ...], channel_axis: int | None) -> None:
        self.shape, self.channel_axis = shape, channel_axis
        self.channels = 1 if channel_axis is None else shape[axis_from_end(channel_axis, shape)]
        sizes = without_channels(shape, channel_axis)
        if len(sizes) not in (2, 3) or 0 in shape:
            raise ValueError(
                "expected an image (height, width) or a stack (n, height, width), with "
                f"channel_axis for colour, not shape {shape}"
            )
        self.gray_shape = sizes
        self.count = sizes[0] if len(sizes) == 3 else 1
        self.height, self.width = sizes[-2:]
        self._rotation = channel_cosines(self.channels)

    def split(self, images: np.ndarray, mask: np.ndarray | None = None) -> np.ndarray:
        """Planes (count · channels, height, width) of floats, zero where `mask` is False."""
        if images.dtype.kind not in "buif":
            raise ValueError(f"pixels must be real numbers, not {images.dtype}")
        if self.channel_axis is not None:
            images = np.moveaxis(images, self.channel_axis, -3)
        dtype = np.float64 if images.dtype.kind == "f" and images.itemsize >= 8 else np.float32
        planes: np.ndarray = images.astype(dtype, order="C").reshape(self.count, self.channels, -1)
        if mask is not None:
            np.copyto(planes, 0, where=~mask.reshape(self.count, 1, -1))
        if not np.isfinite([planes.min(), planes.max()]).all():
            raise ValueError("the image holds NaN or infinity in pixels that are not masked out")
        check_no_fill_value(planes, "the image")
        _rotate(planes, self._rotation)
        return planes.reshape(-1, self.height, self.width)

    def join(self, planes: np.ndarray) -> np.ndarray:
        """Undo `split`, in the memory of `planes` if they are contiguous."""
        if self.channel_axis is None:
            return planes.reshape(self.shape)
        planes = planes.reshape(self.count, self.channels, -1)
        _rotate(planes, self._rotation.T)
        planes = planes.reshape(*self.gray_shape[:-2], self.channels, self.height, self.width)
        return np.moveaxis(planes, -3, self.channel_axis)

    def whole_pixels(self, observed: np.ndarray) -> np.ndarray:
        """Where a mask of the images' own shape observes every channel: (count, height, width)."""
        return self.check_mask(
            observed if self.channel_axis is None else observed.all(axis=self.channel_axis)
        )

    def check_mask(self, mask: ArrayLike) -> np.ndarray:
        """One mask for all images or one each, as booleans (count, height, width)."""
        mask = np.ma.filled(mask, False)
        if mask.shape not in (self.gray_shape, self.gray_shape[-2:]):
            raise ValueError(f"the mask's shape is {mask.shape}, but the image's is {self.shape}")
        if mask.dtype != bool and not np.isin(mask, (0, 1)).all():
            raise ValueError("the mask must be True (or 1) where observed and False (or 0) if not")
        return np.broadcast_to(mask.astype(bool), (self.count, self.height, self.width))


def check_colour_is_stated(shape: tuple[int, ...], channel_axis: int | None) -> None:
    """With no atoms to fit it, a colour photo would pass for a stack of narrow gray ones."""
    if channel_axis is None and len(shape) == 3 and shape[0] > 1 and shape[-1] <= 4:
        raise ValueError(f"the shape {shape} looks like one colour photo: pass channel_axis=-1")


def group_equal_masks(masks: np.ndarray) -> list[list[int]]:
    """The indices of the planes that have each distinct mask, so that they can share work."""
    groups: dict[bytes, list[int]] = {}
    for index, mask in enumerate(masks):
        groups.setdefault(mask.tobytes(), []).append(index)
    return list(groups.values())


def _rotate(planes: np.ndarray, rotation: np.ndarray) -> None:
    """Mix the channels of (n, channels, pixels) in place."""
    if len(rotation) > 1:
        step = max(1, _CHUNK // (len(planes) * len(rotation)))
        for start in range(0, planes.shape[2], step):
            part = planes[..., start : start + step]
            part[...] = rotation.astype(planes.dtype) @ part
