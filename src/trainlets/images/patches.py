"""Training patches, cut from large images only when a batch asks for them."""

import hashlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from numpy.typing import DTypeLike
from sklearn.utils import check_random_state

from trainlets.runtime.types import LazyArray, RandomSeed
from trainlets.runtime.validation import as_complete


class RandomPatches:
    """A read-only array (n_patches, height, width) of patches at random places, for `OSDL.fit`.

    Every place in every image is equally likely. Only the places are stored.

    Parameters
    ----------
    images : sequence of 2-D arrays, or array-like of shape (n, height, width)
        Gray images of one dtype and any sizes. A memory map or a face store stays on disk.
        Masked arrays give masked patches.
    patch_shape : int or (int, int)
        A patch's height and width, or the side of a square one. It must fit in every image.
    n_patches : int
        How many places to draw. They are independent, so patches may overlap or repeat.
    random_state : int, RandomState or None, default=None
        Seeds the places.

    Attributes
    ----------
    shape : (int, int, int)
        ``(n_patches, height, width)``.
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

    ndim = 3

    def __init__(
        self,
        images: Sequence[np.ndarray] | LazyArray,
        patch_shape: int | tuple[int, int],
        n_patches: int,
        random_state: RandomSeed = None,
    ) -> None:
        self.shape = (n_patches, *np.broadcast_to(patch_shape, 2).tolist())
        if not all(isinstance(size, int | np.integer) and size > 0 for size in self.shape):
            raise ValueError(f"cannot draw {n_patches!r} patches of shape {patch_shape!r}")
        if hasattr(images, "shape"):
            shapes, dtypes = [images.shape[1:]] * len(images), {images[:1].dtype}  # type: ignore[union-attr]
        else:
            shapes, dtypes = [image.shape for image in images], {image.dtype for image in images}
        if {len(shape) for shape in shapes} != {2} or len(dtypes) != 1:
            raise ValueError("patches need a list or stack of 2-D gray images with one dtype")
        places = np.array(shapes) - self.shape[1:] + 1
        if (small := np.flatnonzero(places.min(axis=1) < 1)).size:
            raise ValueError(
                f"image {small[0]} has shape {shapes[small[0]]}, too small for {self.shape[1:]}"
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
        _, height, width = self.shape
        patches = np.empty((places.size // 3, height, width), self.dtype)
        for number, (image, top, left) in enumerate(places.reshape(-1, 3).tolist()):
            patch = self._images[image][top : top + height, left : left + width]
            if isinstance(patch, np.ma.MaskedArray):
                patches = np.ma.asanyarray(patches)
            patches[number] = patch
        return patches.reshape(*places.shape[:-1], height, width)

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
