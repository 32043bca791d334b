"""What a face costs without a learned dictionary: plain wavelets and PCA."""

import warnings
from collections.abc import Sequence

import numpy as np
import pywt
from sklearn.decomposition import PCA

from trainlets.study.report.metrics import centre


def wavelet_errors(faces: np.ndarray, counts: Sequence[int], wavelet: str = "sym4") -> np.ndarray:
    """Return the RMSE of faces (n, h, w) from their largest terms in an orthogonal wavelet."""
    images = centre(faces)[0].reshape(faces.shape)
    depth = int(np.log2(min(faces.shape[1:])))
    with warnings.catch_warnings():
        # At full depth every term wraps round the edge, which periodisation allows.
        warnings.filterwarnings("ignore", "Level value")
        levels = pywt.wavedec2(images, wavelet, mode="periodization", level=depth)
    terms = pywt.coeffs_to_array(levels, axes=(1, 2))[0].reshape(len(faces), -1)
    return _errors_left(images, np.sort(np.abs(terms), axis=1)[:, ::-1], counts)


def pca_errors(train: np.ndarray, faces: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    """Return the RMSE of faces (n, h, w) from the first principal components of `train`."""
    pca = PCA(min(max(counts), len(train)), copy=False, svd_solver="randomized", random_state=0)
    pca.fit(centre(train)[0])
    signals = centre(faces)[0] - pca.mean_
    return _errors_left(signals, signals @ pca.components_.T, counts)


def _errors_left(signals: np.ndarray, terms: np.ndarray, counts: Sequence[int]) -> np.ndarray:
    # In an orthonormal basis the error is the energy that the first terms leave out.
    kept = np.cumsum(np.square(terms).sum(axis=0, dtype=np.float64))
    left = np.square(signals).sum(dtype=np.float64) - kept[np.minimum(counts, len(kept)) - 1]
    return np.sqrt(np.maximum(left, 0) / signals.size)
