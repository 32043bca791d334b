"""The coder as a scikit-learn transformer."""

from copy import deepcopy
from typing import Any, Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn import get_config
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from trainlets.dictionary.conversion import DictionaryLike, as_dictionary
from trainlets.kernels.device import Device
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.method_choice import Method
from trainlets.pursuit.methods import Pursuit
from trainlets.pursuit.prepared_dictionary import forget
from trainlets.runtime.types import Data, DeviceName
from trainlets.runtime.validation import as_array, working_dtype

# Dense on request. With `np.ndarray` for `Any`, a type checker would refuse `codes.toarray()`.
type CodeMatrix = scipy.sparse.csr_array | Any


def as_requested(codes: scipy.sparse.csr_array, transformer: Any) -> CodeMatrix:
    """Dense codes if `sparse_output` is off, or if `set_output` has asked for a data frame."""
    # scikit-learn has no public way to read what `set_output` chose.
    chosen = getattr(transformer, "_sklearn_output_config", {}).get("transform")
    as_frame = (chosen or get_config()["transform_output"]) != "default"
    return codes if transformer.sparse_output and not as_frame else codes.toarray()


class SparseCoder(Coder, ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """`sparse_encode` with a dictionary that is prepared once, for any number of calls.

    It needs no `fit`, and several threads may use it at once. It keeps the unit atoms on the
    device, and their Gram matrix. After changing an array of atoms in place, call `fit` to prepare
    them again; a model's atoms are followed without that.

    Parameters
    ----------
    dictionary : array of atoms, SparseDictionary, DenseDictionary, or fitted model
        Atoms of any norm. Selection ignores the norms, and coefficients respect them.
    n_nonzero_coefs : int, optional
        The most atoms in a code. By default a tenth of the features or atoms, whichever are fewer;
        with `max_error`, no bound.
    method : {"ormp", "omp", "shortlist", "sp", "lasso"}
        Order-recursive OMP (the default, and the lowest error); textbook OMP; order-recursive steps
        among a short list of atoms, which is quicker for long codes; Subspace Pursuit; or the
        lasso, which goes by `alpha` and takes no count.
    use_gram : bool, optional
        Whether to hold the n_components² Gram matrix. By default, if it fits in memory, and either
        takes at most 256 MiB or pays within one call.
    max_error, alpha, positive, ridge, weights, min_score, max_iter, cg_iter, n_jobs, device
        As in `sparse_encode`.
    sparse_output : bool
        Whether `transform` gives a sparse array. `set_output` also makes it dense.
    """

    # scikit-learn and editors read the options from this signature, so it repeats the coder's.
    def __init__(
        self,
        dictionary: DictionaryLike,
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
        sparse_output: bool = True,
    ) -> None:
        super().__init__(
            dictionary, n_nonzero_coefs, method=method, max_error=max_error, use_gram=use_gram,
            ridge=ridge, weights=weights, min_score=min_score, max_iter=max_iter, cg_iter=cg_iter,
            alpha=alpha, positive=positive, n_jobs=n_jobs, device=device,
        )  # fmt: skip
        self.sparse_output = sparse_output

    def fit(self, X: Data | None = None, y: object = None) -> Self:
        """Check the options, and prepare the dictionary anew for signals like `X`.

        Nothing is learned, and `y` is ignored.
        """
        forget(self)
        if X is None:
            dictionary = as_dictionary(self.dictionary)  # type: ignore[arg-type]
            n_signals = max(np.size(self.min_score), np.size(self.max_error))  # type: ignore[arg-type]
            shape, dtype = (n_signals, *dictionary.atom_shape), dictionary.dtype
        else:
            signals = as_array(X, "signals")
            shape, dtype = tuple(signals.shape), working_dtype(signals.dtype, "signals")
        self._request(shape, dtype, [self.n_nonzero_coefs])
        return self

    def transform(self, X: Data, *, mask: ArrayLike | None = None) -> CodeMatrix:
        """The codes (n_signals, n_components) of the signals `X`, observed where `mask` is True."""
        return as_requested(super().transform(X, mask=mask), self)

    def fit_transform(
        self, X: Data, y: object = None, *, mask: ArrayLike | None = None
    ) -> CodeMatrix:
        """`fit`, then `transform` `X` under `mask`. `y` is ignored."""
        return self.fit(X).transform(X, mask=mask)

    @property
    def n_features_in_(self) -> int:
        """The number of values in a signal."""
        return as_dictionary(self.dictionary).shape[1]  # type: ignore[arg-type]

    @property
    def _n_features_out(self) -> int:
        return as_dictionary(self.dictionary).shape[0]  # type: ignore[arg-type]

    def __sklearn_clone__(self) -> Self:
        """Copy the dictionary: a model that was cloned with the coder would lose its atoms."""
        return deepcopy(self)

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
