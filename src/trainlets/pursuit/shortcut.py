"""A coder's last small call, kept so that a like one need not be checked and prepared again."""

from operator import attrgetter, is_
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from trainlets.dictionary.resident import Resident
from trainlets.pursuit.prepared_dictionary import Prepared, prepare
from trainlets.pursuit.small import SmallCoder

# With more signals, a second thread saves more than the checks cost.
_FEW = 256
_options = attrgetter(
    "n_nonzero_coefs", "method", "max_error", "use_gram", "ridge", "weights", "min_score",
    "max_iter", "cg_iter", "alpha", "positive",
)  # fmt: skip


class _Shortcut(NamedTuple):
    options: tuple[Any, ...]
    signal: tuple[tuple[int, ...], np.dtype]
    prepared: Prepared
    small: SmallCoder


# Not an attribute of the coder, so that it is never pickled or cloned.
_kept: WeakKeyDictionary[Any, _Shortcut] = WeakKeyDictionary()


def keep_shortcut(coder: Any, signals: Any, small: SmallCoder) -> None:
    options = _options(coder)
    # An array may be edited in place, and may hold a value for each signal.
    plain = all(isinstance(value, str | int | float | np.number | None) for value in options)
    if plain and _are_few(signals) and not isinstance(coder.dictionary, Resident):
        _kept[coder] = _Shortcut(options, _kind(signals), _prepared(coder), small)


def find_shortcut(coder: Any, signals: Any) -> SmallCoder | None:
    kept = _kept.get(coder)
    if not (kept and _are_few(signals) and _kind(signals) == kept.signal):
        return None
    same = all(map(is_, _options(coder), kept.options)) and _prepared(coder) is kept.prepared
    return kept.small if same else None


def _are_few(signals: Any) -> bool:
    return type(signals) is np.ndarray and signals.ndim > 1 and 0 < len(signals) <= _FEW


def _kind(signals: np.ndarray) -> tuple[tuple[int, ...], np.dtype]:
    return signals.shape[1:], signals.dtype


def _prepared(coder: Any) -> Prepared:
    return prepare(coder.dictionary, coder.device, coder.n_jobs, coder)
