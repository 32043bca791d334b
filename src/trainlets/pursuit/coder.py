"""The one coder, through which `sparse_encode`, the learners and restoration all go."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike

from trainlets.dictionary.base import Matrix
from trainlets.dictionary.conversion import DictionaryLike, as_dictionary, is_model
from trainlets.dictionary.resident import Resident
from trainlets.kernels.device import Device
from trainlets.kernels.layouts import Array, float_type
from trainlets.pursuit.blocks import Approximation, approximate_block, encode_blocks
from trainlets.pursuit.lasso import Lasso
from trainlets.pursuit.method_choice import Method, choose_pursuit, needs_float64
from trainlets.pursuit.methods import BUILT_IN, MatchingPursuit, Pursuit
from trainlets.pursuit.prepared_dictionary import prepare
from trainlets.pursuit.problem import gram_pays, restrict
from trainlets.pursuit.request import Request
from trainlets.pursuit.shortcut import find_shortcut, keep_shortcut
from trainlets.pursuit.small import is_small, make_small_coder
from trainlets.runtime.types import Data, DeviceName
from trainlets.runtime.validation import (
    as_amounts,
    as_array,
    as_mask,
    check_count,
    check_rows,
    working_dtype,
)

# A coder that is kept holds a Gram matrix up to this size, however few signals come at a time.
_KEPT_GRAM_BYTES = 2**28


class Coder:
    """`SparseCoder` less what scikit-learn needs, which takes half a second to import.

    `dictionary` may also be one that is already resident on a device.
    """

    # Whether more calls will come, so that preparing for them pays.
    _reused = True

    def __init__(
        self,
        dictionary: DictionaryLike | Resident,
        n_nonzero_coefs: int | None = None,
        *,
        method: Method | Pursuit = "ormp",
        max_error: ArrayLike | None = None,
        alpha: float | None = None,
        positive: bool = False,
        use_gram: bool | None = None,
        ridge: float = 0.0,
        weights: ArrayLike | None = None,
        min_score: ArrayLike = 0.0,
        max_iter: int | None = None,
        cg_iter: int | None = None,
        n_jobs: int | None = None,
        device: DeviceName | Device = "cpu",
    ) -> None:
        self.dictionary = dictionary
        self.n_nonzero_coefs = n_nonzero_coefs
        self.method = method
        self.max_error = max_error
        self.alpha = alpha
        self.positive = positive
        self.use_gram = use_gram
        self.ridge = ridge
        self.weights = weights
        self.min_score = min_score
        self.max_iter = max_iter
        self.cg_iter = cg_iter
        self.n_jobs = n_jobs
        self.device = device

    def transform(self, X: Data, *, mask: ArrayLike | None = None) -> scipy.sparse.csr_array:
        """The codes (n_signals, n_components) of the signals `X`, observed where `mask` is True."""
        small = find_shortcut(self, X) if mask is None else None
        if small and (codes := small.code_few(X)) is not None:  # type: ignore[arg-type]
            return codes
        return self.transform_path(X, [self.n_nonzero_coefs], mask=mask)[0]

    def transform_path(
        self, X: Data, counts: Sequence[int | None], *, mask: ArrayLike | None = None
    ) -> list[scipy.sparse.csr_array]:
        """As `transform` of `X` under `mask`, at each of `counts`. One pass of OMP serves all."""
        signals = as_array(X, "signals")
        shape, dtype = tuple(signals.shape), working_dtype(signals.dtype, "signals")
        request, wanted = self._request(shape, dtype, counts)
        if not wanted:
            return []
        whole = request.dictionary
        features, masks = None, None if mask is None else as_mask(mask, shape)
        if masks is not None and len(masks) == 1 and masks.any():
            features, masks = masks[0], None
            request.dictionary = restrict(whole, features)
        if masks is not None:
            masks = np.broadcast_to(masks, (shape[0], masks.shape[1]))
        elif not np.ma.is_masked(signals):
            request.use_gram = self._wants_gram(request, shape[0], kept=features is None)
        masked = masks is not None or np.ma.is_masked(signals)
        small = (
            make_small_coder(request)
            if (request.use_gram or masked) and is_small(request)
            else None
        )
        found = encode_blocks(request, signals, features, masks, small)
        # A shortcut would go past a subclass's own method.
        reused = self._reused and type(self).transform_path is Coder.transform_path
        if small and reused and mask is None and list(counts) == [self.n_nonzero_coefs]:
            keep_shortcut(self, signals, small)
        whole.drop_dense_copy()
        codes = dict(zip(request.counts, found, strict=True))
        return [codes[count] for count in wanted]

    def inverse_transform(self, X: Matrix) -> np.ndarray:
        """Signals shaped as the atoms are, from their codes `X` (n_signals, n_components)."""
        dictionary = as_dictionary(self.dictionary)  # type: ignore[arg-type]
        return dictionary.synthesize(X, self.n_jobs).reshape(-1, *dictionary.atom_shape)

    def approximate(self, rows: Array, masks: Array | None = None) -> Approximation:
        """Code flat `rows` that are on the device, and leave the result there.

        This is for learners. The rows must be zero wherever `masks` hides them.
        """
        request, _ = self._request(tuple(rows.shape), float_type(rows), [self.n_nonzero_coefs])
        if masks is None:
            request.use_gram = self._wants_gram(request, len(rows), kept=True)
        return approximate_block(request, rows, masks)

    def _request(
        self, shape: tuple[int, ...], dtype: np.dtype, counts: Sequence[int | None]
    ) -> tuple[Request, list[int]]:
        """Check the options against signals of that shape. Also returns the counts as used."""
        check_rows(shape, "signals")
        ridge = float(as_amounts(self.ridge, "ridge", 1)[0])
        min_scores = as_amounts(self.min_score, "min_score", shape[0])
        by_error = self.max_error is not None
        max_errors = as_amounts(self.max_error, "max_error", shape[0]) if by_error else None
        options = {
            name: getattr(self, name) for name in ("weights", "max_iter", "cg_iter", "alpha")
        }
        posed = {
            "n_nonzero_coefs": any(count is not None for count in counts),
            "max_error": by_error,
            "min_score": min_scores.any(),
            "ridge": ridge,
        }
        pursuit = choose_pursuit(
            self.method, options | {"positive": self.positive or None}, {*filter(posed.get, posed)}
        )
        # A small residual is the difference of two large energies, which float32 cannot hold.
        precise = by_error or needs_float64(pursuit)
        dictionary = self._resident(np.dtype(np.float64) if precise else dtype, shape)
        if (
            isinstance(pursuit, MatchingPursuit)
            and type(pursuit) in BUILT_IN
            and dtype.itemsize < dictionary.dtype.itemsize
        ):
            pursuit = replace(pursuit, precision=dtype)

        most = dictionary.shape[0] if ridge else min(dictionary.shape)
        default = most if by_error or isinstance(pursuit, Lasso) else max(1, most // 10)
        wanted = [
            default if c is None else min(check_count(c, "n_nonzero_coefs"), most) for c in counts
        ]
        levels = sorted(set(wanted))
        return Request(dictionary, pursuit, levels, dtype, ridge, max_errors, min_scores), wanted

    def _resident(self, dtype: np.dtype, shape: tuple[int, ...]) -> Resident:
        """The dictionary, checked against signals of that shape."""
        if isinstance(self.dictionary, Resident):
            check_rows(shape, "signals", self.dictionary.shape[1])
            return self.dictionary
        prepared = prepare(
            self.dictionary, self.device, self.n_jobs, self if self._reused else None
        )
        check_rows(shape, "signals", prepared.dictionary.shape[1], prepared.dictionary.atom_shape)
        return prepared.at(dtype)

    def _wants_gram(self, request: Request, n_signals: int, kept: bool) -> bool:
        """Decide from this call alone, so that an earlier one cannot change its rounding."""
        if self.use_gram is not None:
            return bool(self.use_gram)
        dictionary, needed = request.dictionary, n_signals * request.counts[-1]
        n_atoms, dtype = dictionary.shape[0], dictionary.dtype
        kept &= self._reused or is_model(self.dictionary)
        if kept and n_atoms**2 * dtype.itemsize <= _KEPT_GRAM_BYTES:
            needed = n_atoms
        return gram_pays(dictionary.device, n_atoms, dtype, needed, held=dictionary.holds_gram)


class SingleUseCoder(Coder):
    """Prepares no more than one call needs."""

    _reused = False
