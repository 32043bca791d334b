"""Dictionaries that stay on their device between calls, with their Gram matrices."""

import threading
from copy import deepcopy
from weakref import WeakKeyDictionary

import numpy as np

from trainlets.dictionary.base import Dictionary
from trainlets.dictionary.conversion import DictionaryLike, as_dictionary, is_model
from trainlets.dictionary.resident import Resident
from trainlets.kernels.device import Device, get_device


class Prepared:
    """A dictionary, brought to a device once for each precision that is asked for."""

    def __init__(self, dictionary: Dictionary, device: str | Device, n_jobs: int | None) -> None:
        self.dictionary, self.settings = dictionary, (device, n_jobs)
        self._device, self._lock = get_device(device, n_jobs), threading.Lock()
        self._residents: dict[np.dtype, Resident] = {}

    def at(self, dtype: np.dtype) -> Resident:
        with self._lock:
            if dtype not in self._residents:
                self._residents[dtype] = self.dictionary.on(self._device, dtype)
            return self._residents[dtype]


# By the model or coder that keeps it, with what it was made from. Not an attribute of theirs, so
# that it is never pickled, cloned or saved; it goes when they do.
_kept: WeakKeyDictionary[object, tuple[object, Prepared]] = WeakKeyDictionary()


def prepare(
    given: DictionaryLike, device: str | Device, n_jobs: int | None, keeper: object = None
) -> Prepared:
    """A model keeps its own, for as long as its atoms are unchanged. Otherwise `keeper` does."""
    if is_model(given):
        current, (_, prepared) = as_dictionary(given), _kept.get(given, (None, None))
        if not (prepared and prepared.settings == (device, n_jobs)) or not current.equals(
            prepared.dictionary
        ):
            # A copy, by which to notice an edit in place.
            prepared = Prepared(deepcopy(current), device, n_jobs)
            _kept[given] = None, prepared
        return prepared
    if keeper is None:
        return Prepared(as_dictionary(given), device, n_jobs)
    source, prepared = _kept.get(keeper, (None, None))
    if not (prepared and prepared.settings == (device, n_jobs) and source is given):
        prepared = Prepared(as_dictionary(given), device, n_jobs)
        _kept[keeper] = given, prepared
    return prepared


def forget(keeper: object) -> None:
    _kept.pop(keeper, None)
