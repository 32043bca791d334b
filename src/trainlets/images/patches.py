"""Training patches, cut from large images only when a batch asks for them."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import check_random_state

from trainlets.dictionary.channels import stack_channel_axis, without_channels
from trainlets.images.example_shapes import check_not_one_photo
from trainlets.runtime.types import LazyArray, RandomSeed
from trainlets.runtime.validation import as_complete


class RandomPatches:
    """A read-only array (n_patches, height, width) of patches at random places, for `OSDL.fit`.

    Every place in every image is equally likely. Only the places are stored.

    Parameters
    ----------
    images : sequence of 2-D arrays, or array-like of shape (n, height, width)
        Images of one dtype and any sizes, with one more axis for `channel_axis`. A memory map or a
        face store stays on disk. Masked arrays give masked patches.
    patch_shape : int or (int, int)
        A patch's height and width, or the side of a square one. It must fit in every image.
    n_patches : int
        How many places to draw. They are independent, so patches may overlap or repeat.
    random_state : int, RandomState or None, default=None
        Seeds the places.
    channel_axis : int, optional
        The axis of the stack that holds the channels, which patches keep. A list counts as a stack,
        so the learner takes the same number: -1 for channels last, 1 for channels first.

    Attributes
    ----------
    shape : tuple of int
        ``(n_patches, height, width)``, with any channels on their axis.
    dtype : numpy.dtype
        That of the images.
    fingerprint : str
        A hash of the pixels and the places.

    Examples
    --------
    >>> patches = RandomPatches([np.zeros((40, 60)), np.ones((30, 30))], 8, 1000, random_state=0)
    >>> patches[:5].shape
    (5, 8, 8)
    """

    def __init__(
        self,
        images: Sequence[np.ndarray] | LazyArray,
        patch_shape: int | tuple[int, int],
        n_patches: int,
        random_state: RandomSeed = None,
        *,
        channel_axis: int | None = None,
    ) -> None:
        self._sides = sides = tuple(np.broadcast_to(patch_shape, 2).tolist())
        if not all(isinstance(size, int | np.integer) and size > 0 for size in (n_patches, *sides)):
            raise ValueError(f"cannot draw {n_patches!r} patches of shape {patch_shape!r}")
        if hasattr(images, "shape"):
            if channel_axis is None:
                check_not_one_photo(tuple(images.shape), "images")
            shapes, dtypes = [images.shape[1:]] * len(images), {images[:1].dtype}  # type: ignore[union-attr]
        else:
            shapes, dtypes = [image.shape for image in images], {image.dtype for image in images}
        axes = 2 if channel_axis is None else 3
        if {len(shape) for shape in shapes} != {axes} or len(dtypes) != 1:
            raise ValueError(
                "patches need a list or stack of images with one dtype: 2-D gray images, or 3-D "
                "ones with channel_axis. For one image, pass [image]"
            )
        axis = stack_channel_axis(channel_axis, (len(shapes), *shapes[0]), "images")
        sizes = [n_patches, *sides]
        if axis is not None:
            if len(counts := {shape[axis] for shape in shapes}) > 1:
                raise ValueError(f"the images differ in their number of channels: {sorted(counts)}")
            sizes.insert(axis + 4, counts.pop())
        self.shape, self.ndim, self.channel_axis = tuple(sizes), len(sizes), axis
        places = np.array([without_channels(shape, axis) for shape in shapes]) - sides + 1
        if (small := np.flatnonzero(places.min(axis=1) < 1)).size:
            raise ValueError(
                f"image {small[0]} has shape {shapes[small[0]]}, too small for {sides}"
            )
        random = check_random_state(random_state)
        shares = places.prod(axis=1) / places.prod(axis=1).sum()
        owners = random.choice(len(shapes), n_patches, p=shares)
        self.dtype = dtypes.pop()
        self._images = images
        self._places = np.column_stack([owners, random.randint(places[owners])])

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, index: int | slice | np.ndarray) -> np.ndarray:
        places = self._places[index]
        height, width = self._sides
        patches = np.empty((places.size // 3, *self.shape[1:]), self.dtype)
        for number, (image, top, left) in enumerate(places.reshape(-1, 3).tolist()):
            window = [slice(top, top + height), slice(left, left + width)]
            if self.channel_axis is not None:
                window.insert(self.channel_axis + 3, slice(None))
            patch = self._images[image][*window]
            if isinstance(patch, np.ma.MaskedArray):
                patches = np.ma.asanyarray(patches)
            patches[number] = patch
        return patches.reshape(*places.shape[:-1], *self.shape[1:])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.asarray(as_complete(self[:], "the stack of patches"), dtype)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the pixels and the places, by which a checkpoint knows its data."""
        digest = hashlib.sha256(repr((self.shape, self.dtype)).encode() + self._places.tobytes())
        for index in np.unique(self._places[:, 0]).tolist():
            image = self._images[index]
            digest.update(repr(image.shape).encode())
            digest.update(np.ascontiguousarray(image).data)
            if np.ma.is_masked(image):
                digest.update(np.ascontiguousarray(np.ma.getmaskarray(image)).data)
        return digest.hexdigest()
