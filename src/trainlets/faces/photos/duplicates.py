"""Finding photos that are copies of each other: re-saved, resized or mirrored."""

from collections.abc import Callable

import cv2
import numpy as np
from PIL import Image

HASH_BYTES = 32
_MAX_DIFFERENT_BITS = 16
_BAND_BYTES = 3
_NEIGHBOURS = 32
_FREQUENCY = np.add.outer(np.arange(1, 17), np.arange(1, 17)).astype(np.float32)


def hash_photo(gray: Image.Image) -> bytes:
    """256 bits: which of the low frequencies are strong. Mirroring changes only their signs."""
    # Averaging by whole factors is several times faster than by any other.
    near = gray.reduce((max(1, gray.width // 128), max(1, gray.height // 128)))
    small = cv2.resize(
        cv2.resize(np.asarray(near), (128, 128)), (64, 64), interpolation=cv2.INTER_AREA
    )
    strength = (np.abs(cv2.dct(small.astype(np.float32))[:16, :16]) * _FREQUENCY).ravel()
    return np.packbits(strength > np.partition(strength, 128)[128]).tobytes()


def find_copies(hashes: np.ndarray, main_face: Callable[[int], np.ndarray]) -> np.ndarray:
    """Return the (n_pairs, 2) photos that are copies, from their (n, 32) uint8 hashes.

    Close hashes nearly always agree on some band of bytes, so only photos that share a band are
    compared. Their faces must look alike too, lest one backdrop make two people copies.
    """
    _, first, kind = np.unique(
        hashes.view(f"V{HASH_BYTES}").ravel(), return_index=True, return_inverse=True
    )
    repeats = np.flatnonzero(first[kind] != np.arange(len(hashes)))
    near = [np.stack([first[kind[repeats]], repeats], axis=1)]
    for start in range(0, HASH_BYTES - _BAND_BYTES, _BAND_BYTES):
        band = hashes[first, start : start + _BAND_BYTES] @ (256 ** np.arange(_BAND_BYTES))
        order = np.argsort(band, kind="stable")
        band, photos = band[order], first[order]
        for gap in range(1, _NEIGHBOURS + 1):
            shared = np.flatnonzero(band[gap:] == band[:-gap])
            pairs = np.stack([photos[shared], photos[shared + gap]], axis=1)
            different = np.bitwise_count(hashes[pairs[:, 0]] ^ hashes[pairs[:, 1]]).sum(axis=1)
            near.append(pairs[different <= _MAX_DIFFERENT_BITS])
    pairs = np.unique(np.sort(np.concatenate(near), axis=1), axis=0)
    alike = (_look_alike(main_face(one), main_face(other)) for one, other in pairs)
    return pairs[np.fromiter(alike, bool, len(pairs))]


def _look_alike(one: np.ndarray, other: np.ndarray) -> bool:
    if np.array_equal(one, other):
        return True
    # Sliding the middle of one over the other forgives the detector's jitter.
    one, other = _thumbnail(one), _thumbnail(other)
    middles = (other[4:-4, 4:-4], other[4:-4, -5:3:-1])
    return any(cv2.matchTemplate(one, m, cv2.TM_CCOEFF_NORMED).max() > 0.9 for m in middles)


def _thumbnail(face: np.ndarray) -> np.ndarray:
    """In gray, as the hash is, so that a gray copy of a colour photo is still a copy."""
    gray = face if face.ndim == 2 else cv2.cvtColor(face, cv2.COLOR_RGB2GRAY)
    return cv2.resize(gray, (32, 32), interpolation=cv2.INTER_AREA)
