"""Types that signatures across the package share."""

import os
from typing import Any, Literal, Protocol

import numpy as np
from numpy.typing import ArrayLike

PathLike = str | os.PathLike[str]
RandomSeed = int | np.random.RandomState | None
# Any other text is for "cuda:1" and the like.
DeviceName = Literal["cpu", "cuda"] | str


class LazyArray(Protocol):
    """Rows that are read on demand, as those of a face store or of `RandomPatches` are."""

    @property
    def shape(self) -> tuple[int, ...]: ...

    @property
    def dtype(self) -> np.dtype: ...

    def __len__(self) -> int: ...

    def __getitem__(self, key: Any, /) -> np.ndarray: ...


Data = ArrayLike | LazyArray
