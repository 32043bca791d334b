"""Online Sparse Dictionary Learning, as a scikit-learn estimator."""

from collections.abc import Callable
from functools import partial
from math import ceil, prod
from typing import Any, Self

import numpy as np
import scipy.sparse
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from trainlets.dictionary.resident import ResidentBasis
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.kernels.device import get_device
from trainlets.learning.centred import encode_centred, pursuit_rmse
from trainlets.learning.checkpoint import Checkpoint
from trainlets.learning.examples import PIXEL_RANGE, Examples
from trainlets.learning.loop import HISTORY_COLUMNS, History, Parts, run
from trainlets.learning.parts import make_part
from trainlets.learning.schedule import Schedule
from trainlets.learning.training import Training
from trainlets.pursuit.methods import Pursuit, gram_pays
from trainlets.validation import as_mask, check_count, check_positive, check_rows, working_dtype

# These change how a run is carried out, and not what it learns.
_INCIDENTAL = ("checkpoint", "checkpoint_interval", "device", "n_jobs", "test_n_jobs", "verbose")


class OSDL(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn atoms that are sparse sums of wavelets, a batch at a time.

    Minimises ‖Y − XAΦᵀ‖² with at most p non-zeros in each code x and k in each atom a, where Y
    holds the examples less their means. Choose it for whole images, or for more data than fits
    in memory. `pursuit`, `update`, `thresholding` and `clearing` each also take an object of your
    own, or its import path as "module:Name".

    Parameters
    ----------
    n_components, atom_nonzeros, n_nonzero_coefs : int, optional
        m, k and p. By default they follow from the number and size of the examples.
    batch_size : int
        The most examples in a step.
    n_sweeps : float
        Passes over the data; 0.4 stops part of the way through the first.
    pursuit : {"ormp", "omp", "sp"}
        With `sp_max_iter` and `sp_cg_iter` as `sparse_encode`'s `max_iter` and `cg_iter`.
    update : {"adaptive", "published"}
    thresholding : {"atomwise", "global"}
        Keep k entries an atom, or m·k in all with at least `min_atom_nonzeros` (⌈0.8k⌉) in each.
    clearing : {"auto", "worst", "post", "random", "keep"}
        What replaces an atom with under `min_uses` uses in the sweep, or an inner product above
        `max_similarity` with another: the example that three atoms represent worst, the one that
        the run's pursuit does, a random atom, or nothing. "auto" is the update's own choice.
    clearings_per_sweep : int
    clearing_subset : int, optional
        Inspect only this many atoms, chosen at random.
    test_pursuit : optional
        The pursuit for `fit`'s `test` data, which is scored `tests_per_sweep` times a sweep and
        at the end, on `test_n_jobs` threads. By default `pursuit`.
    wavelet : str
    image_shape : (height, width), optional
        Says that flat rows are images. Otherwise they are 1-D signals, of up to 4,096 values.
    data_range : float, optional
        The span of the values, such as 255. By default, that of a sample of the examples.
    use_gram : bool, optional
        Whether to hold the m × m Gram matrix; by default, if it pays and fits in memory.
    max_time : float, optional
        Stop after the step that passes this many seconds of training.
    checkpoint : path, optional
        Saved about every `checkpoint_interval` seconds, and resumed from if it exists. One from
        other settings, data or code is an error.
    n_jobs : int, optional
        Threads; by default every core that the process was given. The result does not depend on it.
    device : {"cpu", "cuda"}
    verbose : bool, optional
        Show a progress bar; by default, only on a terminal.
    random_state : int or RandomState, optional

    Attributes
    ----------
    dictionary_ : SparseDictionary
    history_ : dict of arrays, with an entry per step
        step, sweep, examples, seconds (without testing, saving or compiling), train_rmse (of the
        batch, before the step), test_rmse (NaN where untested) and replaced (atoms).
    image_shape_, atom_nonzeros_, n_nonzero_coefs_, data_range_, use_gram_
        The settings as used.
    """

    def __init__(
        self,
        n_components: int | None = None,
        atom_nonzeros: int | None = None,
        n_nonzero_coefs: int | None = None,
        *,
        batch_size: int = 128,
        n_sweeps: float = 5,
        pursuit: Any = "ormp",
        update: Any = "adaptive",
        thresholding: Any = "atomwise",
        min_atom_nonzeros: int | None = None,
        clearing: Any = "auto",
        clearings_per_sweep: int = 1,
        clearing_subset: int | None = None,
        min_uses: int = 1,
        max_similarity: float = 0.98,
        sp_max_iter: int = 100,
        sp_cg_iter: int = 30,
        test_pursuit: Any = None,
        tests_per_sweep: int = 1,
        wavelet: str = "sym4",
        image_shape: tuple[int, int] | None = None,
        data_range: float | None = None,
        use_gram: bool | None = None,
        max_time: float | None = None,
        checkpoint: Any = None,
        checkpoint_interval: float = 30,
        n_jobs: int | None = None,
        test_n_jobs: int | None = None,
        device: Any = "cpu",
        verbose: bool | None = None,
        random_state: Any = None,
    ) -> None:
        self.n_components = n_components
        self.atom_nonzeros = atom_nonzeros
        self.n_nonzero_coefs = n_nonzero_coefs
        self.batch_size = batch_size
        self.n_sweeps = n_sweeps
        self.pursuit = pursuit
        self.update = update
        self.thresholding = thresholding
        self.min_atom_nonzeros = min_atom_nonzeros
        self.clearing = clearing
        self.clearings_per_sweep = clearings_per_sweep
        self.clearing_subset = clearing_subset
        self.min_uses = min_uses
        self.max_similarity = max_similarity
        self.sp_max_iter = sp_max_iter
        self.sp_cg_iter = sp_cg_iter
        self.test_pursuit = test_pursuit
        self.tests_per_sweep = tests_per_sweep
        self.wavelet = wavelet
        self.image_shape = image_shape
        self.data_range = data_range
        self.use_gram = use_gram
        self.max_time = max_time
        self.checkpoint = checkpoint
        self.checkpoint_interval = checkpoint_interval
        self.n_jobs = n_jobs
        self.test_n_jobs = test_n_jobs
        self.device = device
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None, *, mask: Any = None, test: Any = None) -> Self:
        """Learn from `X`: (n, height, width) or flat rows; an array, memory map or face store.

        `mask` is True where a value is observed. `test` holds unseen examples for `history_`.
        """
        training = self._start(self._examples(X, mask, reset=True))
        parts, schedule = self._parts(), self._schedule(training, self.n_sweeps, training.seed)
        tests = None if test is None else self._examples(test, None, reset=False)
        history: History = {column: [] for column in HISTORY_COLUMNS}
        save = None
        if self.checkpoint is not None:
            settings = {
                k: v for k, v in self.get_params(deep=False).items() if k not in _INCIDENTAL
            }
            settings["parts"] = [training.pursuit, *vars(parts).values()]
            data = [each.fingerprint() for each in (training.examples, tests) if each is not None]
            checkpoint = Checkpoint(self.checkpoint, settings, data, self.checkpoint_interval)
            checkpoint.resume(training, history)
            schedule = self._schedule(training, self.n_sweeps, training.seed)
            save = partial(checkpoint.save, training, history)
        run(
            training,
            parts,
            schedule,
            history,
            first_step=training.steps_done,
            max_time=None if self.max_time is None else check_positive(self.max_time, "max_time"),
            test=None if tests is None else self._tester(training, tests),
            save=save,
            verbose=self.verbose,
        )
        self._memory = None
        return self._publish(training, history)

    def partial_fit(self, X: Any, y: Any = None, *, mask: Any = None) -> Self:
        """Make one more pass, over `X` alone. No atom is cleared at its end."""
        fitted = hasattr(self, "dictionary_")
        examples = self._examples(X, mask, reset=not fitted)
        training = self._continue(examples) if fitted else self._start(examples)
        history: History = {c: self.history_[c].tolist() if fitted else [] for c in HISTORY_COLUMNS}
        schedule = self._schedule(training, 1, training.seed + training.steps_done)
        run(training, self._parts(), schedule, history, open_ended=True, verbose=bool(self.verbose))
        self._memory = training.memory
        return self._publish(training, history)

    def transform(self, X: Any, *, mask: Any = None) -> scipy.sparse.csr_array:
        """Codes of shape (n, n_components + 1), with each example's mean in the last column."""
        check_is_fitted(self, "dictionary_")
        examples = self._examples(X, mask, reset=False)
        return encode_centred(examples, self.dictionary_, **self._coding(self.pursuit, self.n_jobs))

    def fit_transform(
        self, X: Any, y: Any = None, *, mask: Any = None, test: Any = None
    ) -> scipy.sparse.csr_array:
        """Fit, then code the same examples under the same mask."""
        return self.fit(X, mask=mask, test=test).transform(X, mask=mask)

    def inverse_transform(self, X: Any) -> np.ndarray:
        """The examples again from their codes, shaped as they were for `fit`."""
        check_is_fitted(self, "dictionary_")
        check_rows(np.shape(X), "codes", self._n_features_out)
        codes = scipy.sparse.csr_array(X)
        signals = self.dictionary_.synthesize(codes[:, :-1], self.n_jobs)
        signals += codes[:, -1:].toarray()
        return signals.reshape(-1, *self.sample_shape_)

    @property
    def _n_features_out(self) -> int:
        return self.dictionary_.shape[0] + 1

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _examples(self, X: Any, mask: Any, reset: bool) -> Examples:
        lazy = isinstance(getattr(X, "dtype", None), np.dtype) and not hasattr(X, "T")
        if not lazy:
            X = validate_data(
                self, X, reset=reset, ensure_2d=np.ndim(X) < 2 if hasattr(X, "ndim") else False,
                allow_nd=True, ensure_all_finite=False,
            )  # fmt: skip
        shape = tuple(X.shape)
        if len(shape) not in (2, 3) or 0 in shape:
            raise ValueError(f"X must be gray images (n, height, width) or flat rows, not {shape}")
        if reset:
            self.sample_shape_, self.n_features_in_ = shape[1:], prod(shape[1:])
            self.image_shape_ = tuple(shape[1:] if self.image_shape is None else self.image_shape)
        if prod(shape[1:]) != self.n_features_in_:
            raise ValueError(
                f"X has {prod(shape[1:])} features, but OSDL is expecting {self.n_features_in_} "
                "features as input"
            )
        if shape[1:] not in (self.image_shape_, (prod(self.image_shape_),)):
            raise ValueError(f"X has rows of shape {shape[1:]}, but images are {self.image_shape_}")
        masks = None if mask is None else as_mask(mask, shape)
        return Examples(X, masks, working_dtype(X.dtype, "X"))

    def _start(self, examples: Examples) -> Training:
        basis = WaveletBasis(self.image_shape_, self.wavelet)

        def size(name: str, default: float) -> int:
            chosen = getattr(self, name)
            return max(1, round(default)) if chosen is None else check_count(chosen, name)

        # In the proportions of the report's first experiment.
        n_atoms = size("n_components", min(len(examples) / 3, 4 * basis.n_features, 1500))
        nonzeros = size("atom_nonzeros", max(32, 0.75 * basis.n_features**0.5))
        count = size("n_nonzero_coefs", min(n_atoms / 9, basis.n_features / 8))
        self.atom_nonzeros_ = min(nonzeros, basis.n_wavelets)
        self.n_nonzero_coefs_ = min(count, n_atoms, basis.n_features)
        given = self.data_range is not None
        self.data_range_ = (
            check_positive(self.data_range, "data_range") if given else examples.value_range()
        )
        self.seed_ = int(check_random_state(self.random_state).randint(2**31 - 1))
        return self._training(basis, examples, n_atoms, self.use_gram)

    def _continue(self, examples: Examples) -> Training:
        learned = self.dictionary_
        examples.dtype = learned.dtype
        memory = getattr(self, "_memory", None)
        training = self._training(learned.basis, examples, learned.shape[0], self.use_gram_, memory)
        upload = training.device.upload
        unit = training.basis.upload(learned.coefficients)
        training.set_atoms(training.device.scale(unit, upload(self.atom_norms_)))
        training.notes = {name: upload(note.copy()) for name, note in self.notes_.items()}
        training.steps_done = int(self.history_["step"][-1])
        return training

    def _training(
        self,
        basis: WaveletBasis,
        examples: Examples,
        n_atoms: int,
        use_gram: bool | None,
        memory: Any = None,
    ) -> Training:
        examples.scale = PIXEL_RANGE / self.data_range_
        resident = ResidentBasis(basis, get_device(self.device, self.n_jobs), examples.dtype)
        if use_gram is None:
            needed = check_count(self.batch_size, "batch_size") * self.n_nonzero_coefs_
            use_gram = gram_pays(resident.device, n_atoms, examples.dtype, needed)
        return Training(
            resident, n_atoms, self.atom_nonzeros_, self.n_nonzero_coefs_,
            self._pursuit(self.pursuit), bool(use_gram), self.seed_, examples, memory,
        )  # fmt: skip

    def _pursuit(self, setting: Any) -> Pursuit:
        max_iter = check_count(self.sp_max_iter, "sp_max_iter", 0)
        cg_iter = check_count(self.sp_cg_iter, "sp_cg_iter")
        return make_part("pursuit", setting, max_iter=max_iter, cg_iter=cg_iter)

    def _parts(self) -> Parts:
        minimum, subset = self.min_atom_nonzeros, self.clearing_subset
        minimum = ceil(0.8 * self.atom_nonzeros_) if minimum is None else minimum
        if check_count(minimum, "min_atom_nonzeros", 0) > self.atom_nonzeros_:
            raise ValueError(f"min_atom_nonzeros is {minimum}, above k = {self.atom_nonzeros_}")
        step_rule = make_part("update", self.update)
        clearing = make_part(
            "clearing",
            getattr(step_rule, "clearing", "worst") if self.clearing == "auto" else self.clearing,
            subset=None if subset is None else check_count(subset, "clearing_subset"),
            min_uses=check_count(self.min_uses, "min_uses", 0),
            max_similarity=check_positive(self.max_similarity, "max_similarity"),
        )
        return Parts(
            step_rule, make_part("thresholding", self.thresholding, minimum=minimum), clearing
        )

    def _schedule(self, training: Training, n_sweeps: float, seed: int) -> Schedule:
        return Schedule(
            len(training.examples),
            check_count(self.batch_size, "batch_size"),
            check_positive(n_sweeps, "n_sweeps"),
            check_count(self.clearings_per_sweep, "clearings_per_sweep", 0),
            check_count(self.tests_per_sweep, "tests_per_sweep", 0),
            seed,
        )

    def _coding(self, pursuit: Any, n_jobs: int | None) -> dict[str, Any]:
        return {
            "n_nonzero_coefs": self.n_nonzero_coefs_,
            "method": self._pursuit(pursuit),
            "use_gram": self.use_gram,
            "n_jobs": n_jobs,
            "device": self.device,
        }

    def _tester(self, training: Training, tests: Examples) -> Callable[[], float]:
        options = self._coding(self.test_pursuit or self.pursuit, self.test_n_jobs or self.n_jobs)
        return lambda: pursuit_rmse(tests, _dictionary_of(training), **options)

    def _publish(self, training: Training, history: History) -> Self:
        download = training.device.download
        self.dictionary_, self.use_gram_, self.seed_ = (
            _dictionary_of(training),
            training.use_gram,
            training.seed,
        )
        self.history_ = {column: np.array(values) for column, values in history.items()}
        # What `partial_fit` needs to go on, apart from the momentum, which is too large to keep.
        self.atom_norms_ = download(training.dictionary.norms)
        self.notes_ = {name: download(note) for name, note in training.notes.items()}
        return self


def _dictionary_of(training: Training) -> SparseDictionary:
    return SparseDictionary(training.basis.wavelets, training.basis.download(training.atoms))
