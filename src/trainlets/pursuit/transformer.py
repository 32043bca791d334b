"""The coder as a scikit-learn transformer."""

from copy import deepcopy
from typing import Self

import numpy as np
import scipy.sparse
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags

from trainlets.dictionary.conversion import as_dictionary
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.prepared_dictionary import forget
from trainlets.runtime.types import Data
from trainlets.runtime.validation import as_array, working_dtype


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
    method : {"ormp", "omp", "shortlist", "sp"}
        Order-recursive OMP (the default, and the lowest error); textbook OMP; order-recursive steps
        among a short list of atoms, which is quicker for long codes; or Subspace Pursuit.
    use_gram : bool, optional
        Whether to hold the n_components² Gram matrix. By default, if it fits in memory, and either
        takes at most 256 MiB or pays within one call.
    max_error, ridge, weights, min_score, max_iter, cg_iter, n_jobs, device
        As in `sparse_encode`.
    """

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

    # scikit-learn's `set_output` sees only what the class itself defines.
    transform = Coder.transform

    def fit_transform(
        self, X: Data, y: object = None, *, mask: ArrayLike | None = None
    ) -> scipy.sparse.csr_array:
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
