"""Approximating an image's windows, apart from their means, by a dictionary's atoms."""

import math
import warnings

import numpy as np

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.channels import channel_cosines, without_channels
from trainlets.dictionary.conversion import DictionaryLike, as_dictionary
from trainlets.dictionary.dense import DenseDictionary
from trainlets.images.planes import Layout
from trainlets.kernels.layouts import Array
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.prepared_dictionary import prepare
from trainlets.pursuit.small import MOST_ELEMENTS
from trainlets.runtime.validation import current_count

_WITHOUT_AXIS = "give channel_axis if it is in colour, or else use gray atoms"


def window_shape(dictionary: Dictionary) -> tuple[int, int]:
    """The atoms' height and width. One-dimensional wavelets make windows of one row."""
    shape = without_channels(dictionary.atom_shape, dictionary.channel_axis)
    if len(shape) == 2:
        return shape[0], shape[1]
    if len(shape) > 2:
        raise ValueError(
            f"the atoms have shape {shape}, but must be gray, or say where their channels are: "
            "DenseDictionary(atoms, channel_axis=-1)"
        )
    if not isinstance(dictionary, DenseDictionary):
        return 1, shape[0]
    side = math.isqrt(shape[0])
    remedy = "learn from examples of shape (n, height, width), or give atoms of that shape"
    if side**2 != shape[0]:
        raise ValueError(f"the atoms are flat rows of {shape[0]} values: {remedy}")
    warnings.warn(
        f"the atoms are flat rows, which are read as {side}×{side} pixels; to state their shape, "
        f"{remedy}",
        stacklevel=4,
    )
    return side, side


class WindowCoder:
    """Takes and gives windows as flat rows on the host. The atoms stay on the device.

    A row holds `channels` of the layout's planes, one after another: one for gray atoms, which
    serve any image, and all for atoms with channels.
    """

    def __init__(
        self,
        model: DictionaryLike,
        layout: Layout,
        dtype: np.dtype,
        n_jobs: int | None,
        device: str,
    ) -> None:
        dictionary = as_dictionary(model, "model")
        self.shape, self.dtype = window_shape(dictionary), dtype
        self._in_atoms, self.channels = dictionary.channels, dictionary.channels.count
        if self.channels not in (1, layout.channels):
            remedy = "use gray atoms" if layout.channel_axis is not None else _WITHOUT_AXIS
            raise ValueError(
                f"the atoms have {self.channels} channels, and the image {layout.channels}: "
                f"{remedy}"
            )
        self._rotation = channel_cosines(self.channels).astype(dtype)
        given = (
            dictionary.for_centred_signals() if isinstance(dictionary, DenseDictionary) else model
        )
        self._atoms = prepare(given, device, n_jobs).at(dtype)
        self._device = self._atoms.device
        default = max(1, min(dictionary.shape[0] // 9, dictionary.shape[1] // 8))
        self.nonzeros = current_count(model) if hasattr(model, "n_nonzero_coefs_") else default

    def approximate(
        self, windows: np.ndarray, nonzeros: int, threshold: float = 0
    ) -> tuple[np.ndarray, np.ndarray]:
        """Rows (n, pixels) as their planes' means plus at most `nonzeros` atoms; and how many.

        Pursuit stops sooner if no atom would lower the squared error by `threshold`².
        """
        planes = windows.reshape(len(windows) * self.channels, -1)
        means = planes.mean(axis=1, dtype=np.float64, keepdims=True).astype(self.dtype)
        rows = self._upload((planes - means).reshape(windows.shape))
        if isinstance(rows, np.ndarray) and math.prod(self._atoms.shape) <= MOST_ELEMENTS:
            # Dense codes would cost several times the pursuit of such small windows.
            atoms = self._atoms.dense
            codes = Coder(atoms, nonzeros, min_score=threshold).transform(rows)
            rows, counts = codes @ (atoms.atoms * atoms.norms[:, None]), np.diff(codes.indptr)
        else:
            found = Coder(self._atoms, nonzeros, min_score=threshold).approximate(rows)
            rows, counts = found.rows, self._device.download((found.codes != 0).sum(1))
        planes = self._download(rows).reshape(planes.shape)
        planes += means
        return planes.reshape(windows.shape), counts

    def synthesize(self, codes: np.ndarray) -> np.ndarray:
        """From dense codes (n, n_atoms) to rows (n, pixels)."""
        return self._download(self._atoms.synthesize(self._device.upload(codes)))

    def correlate(self, windows: np.ndarray) -> np.ndarray:
        """The adjoint of `synthesize`."""
        return self._device.download(self._atoms.correlate(self._upload(windows)))

    def _upload(self, windows: np.ndarray) -> Array:
        """From rotated planes to the atoms' own channels, in their order."""
        if self.channels > 1:
            planes = self._rotation.T @ windows.reshape(len(windows), self.channels, -1)
            runs = planes.reshape(len(windows), self.channels, self._in_atoms.runs, -1)
            windows = runs.swapaxes(1, 2).reshape(windows.shape)
        return self._device.upload(windows)

    def _download(self, signals: Array) -> np.ndarray:
        """Undo `_upload`."""
        rows = self._device.download(signals)
        if self.channels == 1:
            return rows
        planes = self._in_atoms.view(rows).swapaxes(1, 2).reshape(len(rows), self.channels, -1)
        return (self._rotation @ planes).reshape(rows.shape)
