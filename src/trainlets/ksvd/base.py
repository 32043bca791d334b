"""What the estimators with dense atoms share: checks, sizes, the start, and coding."""

from copy import deepcopy
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted, validate_data
from tqdm.auto import tqdm

from trainlets.dictionary.base import Matrix
from trainlets.dictionary.channels import stack_channel_axis
from trainlets.dictionary.conversion import as_dictionary, is_model
from trainlets.dictionary.dense import DenseDictionary
from trainlets.dictionary.statistics import CodeStatistics
from trainlets.images.example_shapes import as_examples_mask, examples_channel_axis
from trainlets.kernels.device import get_device
from trainlets.ksvd.replacement import atoms_from_signals
from trainlets.ksvd.sweep import TrainingSignals, unit_atoms
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.gathering import measure_statistics, sample_size
from trainlets.pursuit.transformer import CodeMatrix, as_requested
from trainlets.runtime.sampling import evenly_spaced
from trainlets.runtime.threads import serial_blas
from trainlets.runtime.types import Data
from trainlets.runtime.validation import (
    as_complete,
    as_csr,
    check_count,
    check_rows,
    current_count,
    has_mask,
    read_whole,
    split_mask,
    working_dtype,
)


class DenseLearner(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Base of `KSVD` and `SizeReducingKSVD`."""

    components_: np.ndarray
    atom_shape_: tuple[int, ...]
    channel_axis_: int | None
    statistics_: CodeStatistics | None

    @property
    def dictionary_(self) -> DenseDictionary:
        """`components_`, shaped as the examples were, with `statistics_`."""
        atoms = np.reshape(self.components_, (len(self.components_), *self.atom_shape_))
        dictionary = DenseDictionary(atoms, self.channel_axis_)
        dictionary.statistics = getattr(self, "statistics_", None)
        return dictionary

    def transform(self, X: Data, *, mask: ArrayLike | None = None) -> CodeMatrix:
        """Code signals over the learned atoms. The model keeps its Gram matrix between calls.

        Parameters
        ----------
        X : array-like of shape (n_samples, n_features), or shaped as for `fit`
        mask : boolean array-like shaped like `X` or like one signal, optional
            True where an entry is observed. The other entries may hold anything, even NaN.
            Without the channels' axis, it holds for all channels.

        Returns
        -------
        csr_array of shape (n_samples, n_components)
            Dense without `sparse_output`.
        """
        check_is_fitted(self, "components_")
        signals, masks = self._check_signals(X, mask, reset=False)
        return as_requested(self._encode_given(signals, masks), self)

    def score(self, X: Data, y: object = None, *, mask: ArrayLike | None = None) -> float:
        """Minus the RMSE that the codes of `X` leave, where `mask` is True. `y` is ignored."""
        check_is_fitted(self, "components_")
        signals = TrainingSignals(*self._check_signals(X, mask, reset=False), self.n_jobs)
        codes = self._encode_given(signals.values, signals.mask, signals.unit)
        atoms = np.array(self.components_, signals.values.dtype, order="C")
        return -signals.rmse(signals.residual(atoms, codes))

    def fit_transform(
        self, X: Data, y: object = None, *, mask: ArrayLike | None = None
    ) -> CodeMatrix:
        """Fit to `X`, then code it under the same `mask`. `y` is ignored."""
        return self.fit(X, mask=mask).transform(X, mask=mask)

    def inverse_transform(self, X: Matrix) -> np.ndarray:
        """Rebuild signals, shaped as for `fit`, from their codes `X` (n_samples, n_components)."""
        check_is_fitted(self, "components_")
        codes = as_csr(X, "codes") if issparse(X) else as_complete(X, "codes")
        codes = check_array(codes, accept_sparse="csr", input_name="codes")
        if codes.shape[1] != len(self.components_):
            raise ValueError(
                f"the codes have {codes.shape[1]} columns, "
                f"but there are {len(self.components_)} atoms"
            )
        return self.dictionary_.synthesize(codes).reshape(-1, *self.atom_shape_)

    def _encode_given(
        self, signals: np.ndarray, masks: np.ndarray | None, unit: float = 1.0
    ) -> csr_array:
        coder = Coder(self, current_count(self), n_jobs=self.n_jobs, **self._coding_options(unit))
        return coder.transform(signals, mask=masks)

    def _progress(self) -> tqdm:
        """A bar over the iterations. Unasked, it shows only on a terminal, and for a long fit."""
        unasked = self.verbose is None
        return tqdm(
            total=check_count(self.max_iter, "max_iter"),
            desc=type(self).__name__,
            disable=None if unasked else not self.verbose,
            delay=1 if unasked else 0,
        )

    def _publish(self, atoms: np.ndarray, signals: TrainingSignals, errors: list[float]) -> None:
        self.components_, self.error_, self.n_iter_ = atoms, np.array(errors), len(errors)
        self.atom_shape_ = signals.example_shape
        self.channel_axis_ = stack_channel_axis(self.channel_axis, (1, *self.atom_shape_), "X")
        self.statistics_ = None

    def _gather_statistics(self, signals: TrainingSignals) -> None:
        """For the atoms that were published last. Flat ones are no images, and need none."""
        if len(self.atom_shape_) == 1:
            return
        learned, total = self.dictionary_, len(signals.values)
        chosen = evenly_spaced(total, sample_size(learned, total * self.n_iter_))
        device = get_device("cpu", self.n_jobs)
        self.statistics_ = measure_statistics(learned, signals.read, chosen, device)

    def _coding_options(self, unit: float = 1.0) -> dict[str, Any]:
        """The options of `sparse_encode` for signals that were divided by `unit`."""
        raise NotImplementedError

    def _start(
        self, X: Data, mask: ArrayLike | None, random: np.random.RandomState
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

        first = as_dictionary(self.dict_init, "dict_init")
        atoms = check_array(first.to_dense(), dtype=np.float64, input_name="dict_init")
        expected = (self.n_components or len(atoms), n_features)
        if atoms.shape != expected:
            raise ValueError(
                f"dict_init has shape {atoms.shape}, but (n_components, n_features) is {expected}"
            )
        check_rows((1, *signals.example_shape), "X", n_features, first.atom_shape)
        if not atoms.any():
            raise ValueError("dict_init is all zeros")
        return signals, unit_atoms(atoms).astype(signals.values.dtype, "C")

    def _check_signals(
        self, X: Any, mask: ArrayLike | None, reset: bool
    ) -> tuple[np.ndarray, np.ndarray | None]:
        source, X = X, read_whole(X)
        X, observed = split_mask(X) if has_mask(X) else (X, None)
        X = np.asarray(X) if isinstance(X, list | tuple) else X
        image = tuple(X.shape[1:]) if len(getattr(X, "shape", ())) > 2 else ()
        if image:
            X = np.asarray(X).reshape(X.shape[0], prod(image))
        X = validate_data(self, X, reset=reset, ensure_all_finite=False)
        shape = (len(X), *(image or X.shape[1:]))
        if reset:
            layout = shape[1:], examples_channel_axis(shape, self.channel_axis, source)
        else:
            layout = tuple(self.atom_shape_), self.channel_axis_
        check_rows(shape, "X", X.shape[1], layout[0])
        X = X.astype(working_dtype(X.dtype, "X"), copy=False)
        valid = np.isfinite(X)
        mask = None if mask is None else as_examples_mask(mask, shape, *layout)
        if observed is not None:
            observed = observed.reshape(X.shape)
            mask = observed if mask is None else observed & mask
        if mask is not None:
            valid |= ~mask
        if not valid.all():
            raise ValueError("X contains NaN or infinity; mark such entries False in `mask`")
        return X.reshape(shape), mask

    @property
    def _n_features_out(self) -> int:
        return len(self.components_)

    def __sklearn_clone__(self) -> Self:
        twin = super().__sklearn_clone__()
        if is_model(self.dict_init):
            # Cloned too, it would lose its atoms.
            twin.dict_init = deepcopy(self.dict_init)
        return twin

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags
