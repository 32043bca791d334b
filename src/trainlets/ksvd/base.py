"""What the estimators with dense atoms share: checks, sizes, the start, and coding."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_array
from sklearn.utils.validation import check_is_fitted, validate_data

from trainlets.ksvd.replacement import atoms_from_signals
from trainlets.ksvd.sweep import TrainingSignals, unit_atoms
from trainlets.pursuit.encode import sparse_encode
from trainlets.runtime.threads import serial_blas
from trainlets.runtime.validation import (
    as_complete,
    as_csr,
    as_mask,
    check_count,
    current_count,
    has_mask,
    split_mask,
    working_dtype,
)


class DenseLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base of `KSVD` and `SizeReducingKSVD`."""

    components_: np.ndarray

    def transform(self, X: Any, *, mask: Any = None) -> csr_array:
        """Code signals over the learned atoms.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features)
        mask : boolean array-like of shape (n_samples, n_features) or (n_features,), optional
            True where an entry is observed. The other entries may hold anything, even NaN.

        Returns
        -------
        csr_array of shape (n_samples, n_components)
        """
        check_is_fitted(self, "components_")
        X, mask = self._check_signals(X, mask, reset=False)
        atoms = self.components_.astype(X.dtype, copy=False)
        return sparse_encode(
            X, atoms, current_count(self), mask=mask, n_jobs=self.n_jobs, **self._coding_options()
        )

    def fit_transform(self, X: Any, y: Any = None, *, mask: Any = None) -> csr_array:
        """Fit, then code the same signals under the same mask."""
        return self.fit(X, mask=mask).transform(X, mask=mask)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """Rebuild signals (n_samples, n_features) from codes (n_samples, n_components)."""
        check_is_fitted(self, "components_")
        codes = as_csr(X, "codes") if issparse(X) else as_complete(X, "codes")
        codes = check_array(codes, accept_sparse="csr", input_name="codes")
        if codes.shape[1] != len(self.components_):
            raise ValueError(
                f"the codes have {codes.shape[1]} columns, "
                f"but there are {len(self.components_)} atoms"
            )
        dtype = working_dtype(codes.dtype, "codes")
        return codes.astype(dtype, copy=False) @ self.components_.astype(dtype, copy=False)

    def _coding_options(self) -> dict[str, Any]:
        """The options of `sparse_encode` that `transform` uses."""
        raise NotImplementedError

    def _start(
        self, X: Any, mask: Any, random: np.random.RandomState
    ) -> tuple[TrainingSignals, np.ndarray]:
        """Check the shared settings and the data, and return the signals and the first atoms."""
        check_count(self.max_iter, "max_iter")
        for name in ("n_components", "n_nonzero_coefs"):
            if getattr(self, name) is not None:
                check_count(getattr(self, name), name)
        signals = TrainingSignals(*self._check_signals(X, mask, reset=True), self.n_jobs)
        n_features = signals.values.shape[1]
        if self.dict_init is None:
            with serial_blas():
                return signals, atoms_from_signals(signals, self.n_components or n_features, random)

        atoms = check_array(
            as_complete(self.dict_init, "dict_init"), dtype=np.float64, input_name="dict_init"
        )
        expected = (self.n_components or len(atoms), n_features)
        if atoms.shape != expected:
            raise ValueError(
                f"dict_init has shape {atoms.shape}, but (n_components, n_features) is {expected}"
            )
        if not atoms.any():
            raise ValueError("dict_init is all zeros")
        return signals, unit_atoms(atoms).astype(signals.values.dtype, "C")

    def _check_signals(self, X: Any, mask: Any, reset: bool) -> tuple[np.ndarray, Any]:
        X, observed = split_mask(X) if has_mask(X) else (X, None)
        X = validate_data(self, X, reset=reset, ensure_all_finite=False)
        X = X.astype(working_dtype(X.dtype, "X"), copy=False)
        valid = np.isfinite(X)
        mask = None if mask is None else as_mask(mask, X.shape)
        if observed is not None:
            mask = observed if mask is None else observed & mask
        if mask is not None:
            valid |= ~mask
        if not valid.all():
            raise ValueError("X contains NaN or infinity; mark such entries False in `mask`")
        return X, mask

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
