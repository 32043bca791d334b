"""Online Sparse Dictionary Learning, as a scikit-learn estimator."""

import inspect
from collections.abc import Callable
from functools import partial
from math import inf, prod
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import Tags, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from trainlets.dictionary.base import Matrix
from trainlets.dictionary.channels import Channels, axis_from_end
from trainlets.dictionary.resident import ResidentBasis
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.images.example_shapes import as_examples_mask
from trainlets.kernels.device import Device, get_device
from trainlets.learning.atom_memory import Memory, download_memory
from trainlets.learning.centred_coding import decode_centred, encode_centred, pursuit_rmse
from trainlets.learning.checkpoints.checkpoint import Checkpoint
from trainlets.learning.clearing import Clearing
from trainlets.learning.image_layout import choose_layout
from trainlets.learning.loop import HISTORY_COLUMNS, History, run
from trainlets.learning.part_registry import Part
from trainlets.learning.settings import (
    Settings,
    check_none_ignored,
    check_pursuit_settings,
    make_basis,
    make_parts,
    make_pursuit,
    make_schedule,
    memory_may_be_coarse,
    resolve,
)
from trainlets.learning.steps import StepRule
from trainlets.learning.thresholding import Thresholding
from trainlets.learning.training_data import PIXEL_RANGE, Examples
from trainlets.learning.training_state import Training
from trainlets.pursuit.coder import Coder
from trainlets.pursuit.gathering import measure_statistics, sample_size
from trainlets.pursuit.lasso import Lasso, warn_of_empty_codes
from trainlets.pursuit.method_choice import Method
from trainlets.pursuit.methods import Pursuit
from trainlets.pursuit.transformer import CodeMatrix, as_requested
from trainlets.runtime.npz_container import check_array
from trainlets.runtime.types import Data, DeviceName, PathLike, RandomSeed
from trainlets.runtime.validation import (
    as_array,
    as_csr,
    current_count,
    has_mask,
    working_dtype,
)

# These change how a run is carried out, and not what it learns.
_INCIDENTAL = (
    "checkpoint", "checkpoint_interval", "device", "n_jobs", "sparse_output", "test_n_jobs",
    "verbose",
)  # fmt: skip
_NOTHING_OBSERVED = "the mask leaves no entry observed (True means observed)"


class OSDL(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """Learn atoms that are sparse sums of wavelets, a batch at a time.

    Minimises ‖Y − XAΦᵀ‖² with at most p non-zeros in each code x and k in each atom a, where Y
    holds the examples less their means. Choose it for whole images, or for more data than fits
    in memory. `pursuit`, `update`, `thresholding` and `clearing` each also take an object of your
    own, or its import path as "module:Name" (in type-checked code, pass the class itself).

    Parameters
    ----------
    n_components, atom_nonzeros, n_nonzero_coefs : int, optional
        m, k and p. By default they follow from the number and size of the examples. A p that is
        set after fitting is used from then on.
    batch_size : int
        The most examples in a step.
    n_sweeps : float
        Passes over the data; 0.4 stops part of the way through the first.
    pursuit : {"auto", "ormp", "omp", "shortlist", "sp", "lasso"}
        With `sp_max_iter` and `sp_cg_iter` as `sparse_encode`'s `max_iter` and `cg_iter`. "auto"
        trains with "shortlist" where that is the quicker, and is "ormp" for all else.
    alpha, positive
        The lasso's, as in `sparse_encode`, in the units of `X`. The lasso takes no p.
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
        With `channel_axis` it has three entries, such as (height, width, channels).
    channel_axis : int, optional
        The axis of `X` that holds the channels: -1 for (n, height, width, channels). An atom then
        spans all channels, and each channel of an example has its own mean.
    sparse_output : bool
        Whether `transform` gives a sparse array. `set_output` also makes it dense.
    data_range : float, optional
        The span of the values, such as 255. By default, that of a sample of the examples.
    use_gram : bool, optional
        Whether to hold the m × m Gram matrix; by default, if it pays and fits in memory.
    max_time : float, optional
        Stop after the step that passes this many seconds of training.
    checkpoint : path, optional
        Saved about every `checkpoint_interval` seconds, and resumed from if it exists. One from
        other data, settings or custom parts is an error.
    n_jobs : int, optional
        Threads; by default every core that the process was given. The result does not depend on it.
    device : {"cpu", "cuda"}
    verbose : bool, optional
        Show a progress bar; by default, only on a terminal.
    random_state : int or RandomState, optional

    Attributes
    ----------
    dictionary_ : SparseDictionary
        After `fit`, its `statistics` hold the mean and covariance of the codes, for `inpaint`.
    components_ : ndarray of shape (n_components, n_features)
    history_ : dict of arrays, with an entry per step
        step, sweep, examples, seconds (without testing, saving or compiling), train_rmse (of the
        batch, before the step), test_rmse (NaN where untested) and replaced (atoms).
    image_shape_, channel_axis_, atom_nonzeros_, n_nonzero_coefs_, data_range_, use_gram_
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
        pursuit: Literal["auto"] | Method | Part[Pursuit] = "auto",
        alpha: float | None = None,
        positive: bool = False,
        update: Literal["adaptive", "published"] | Part[StepRule] = "adaptive",
        thresholding: Literal["atomwise", "global"] | Part[Thresholding] = "atomwise",
        min_atom_nonzeros: int | None = None,
        clearing: Literal["auto", "worst", "post", "random", "keep"] | Part[Clearing] = "auto",
        clearings_per_sweep: int = 1,
        clearing_subset: int | None = None,
        min_uses: int = 1,
        max_similarity: float = 0.98,
        sp_max_iter: int = 100,
        sp_cg_iter: int = 30,
        test_pursuit: Method | Part[Pursuit] | None = None,
        tests_per_sweep: int = 1,
        wavelet: str = "sym4",
        image_shape: tuple[int, ...] | None = None,
        channel_axis: int | None = None,
        sparse_output: bool = True,
        data_range: float | None = None,
        use_gram: bool | None = None,
        max_time: float | None = None,
        checkpoint: PathLike | None = None,
        checkpoint_interval: float = 30,
        n_jobs: int | None = None,
        test_n_jobs: int | None = None,
        device: DeviceName | Device = "cpu",
        verbose: bool | None = None,
        random_state: RandomSeed = None,
    ) -> None:
        self.n_components = n_components
        self.atom_nonzeros = atom_nonzeros
        self.n_nonzero_coefs = n_nonzero_coefs
        self.batch_size = batch_size
        self.n_sweeps = n_sweeps
        self.pursuit = pursuit
        self.alpha = alpha
        self.positive = positive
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
        self.channel_axis = channel_axis
        self.sparse_output = sparse_output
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

    def fit(
        self, X: Data, y: object = None, *, mask: ArrayLike | None = None, test: Data | None = None
    ) -> Self:
        """Learn from `X`: (n, height, width) or flat rows; an array, memory map or face store.

        Images have one more axis with `channel_axis`. `mask` is True where a value is observed, or
        a pixel in all its channels, and a masked array hides its own values too.
        `test` holds unseen examples for `history_`. `y` is ignored.
        """
        examples, device = self._examples(X, mask, reset=True), get_device(self.device, self.n_jobs)
        if examples.masks is not None and not examples.masks.any():
            raise ValueError(_NOTHING_OBSERVED)
        tests = None if test is None else self._examples(test, None, reset=False)
        used = resolve(self._given(), examples, len(examples), device)
        checkpoint = None
        if self.checkpoint is not None:
            checkpoint = Checkpoint(self.checkpoint, self.checkpoint_interval, examples, tests)
            kept = checkpoint.claim(used, self._defaults())
            used = resolve(used | kept, examples, len(examples), device)
        training = _start(used, examples, device)
        history: History = {column: [] for column in HISTORY_COLUMNS}
        if checkpoint:
            checkpoint.resume(training, history)
        schedule = make_schedule(used, len(examples), used["n_sweeps"], training.seed)
        run(
            training,
            make_parts(used),
            schedule,
            history,
            first_step=training.steps_done,
            max_time=used["max_time"],
            test=None if tests is None else self._tester(used, training, tests),
            save=partial(checkpoint.save, training, history) if checkpoint else None,
            verbose=self.verbose,
        )
        if isinstance(training.pursuit, Lasso) and not training.uses.any():
            warn_of_empty_codes()
        self._memory: Memory = None
        learned = self._publish(used, training, history).dictionary_
        # Its memory and Gram matrix make room for what follows.
        del training
        chosen = schedule.first_examples(sample_size(learned, history["examples"][-1]))
        learned.statistics = measure_statistics(
            learned, examples.raw, chosen, device, used["use_gram"]
        )
        return self

    def partial_fit(self, X: Data, y: object = None, *, mask: ArrayLike | None = None) -> Self:
        """Make one more pass, over `X` alone. No atom is cleared at its end.

        Default sizes are those for a long stream, however small its first batch is. `mask` and `y`
        are as in `fit`. It gathers no statistics for `inpaint`, and outdates those that `fit` did:
        call `gather_statistics` when the stream ends.
        """
        fitted, device = hasattr(self, "dictionary_"), get_device(self.device, self.n_jobs)
        examples = self._examples(X, mask, reset=not fitted)
        if fitted:
            examples.dtype = self.dictionary_.dtype
        used = resolve(self._given_again() if fitted else self._given(), examples, inf, device)
        training = _start(used, examples, device, getattr(self, "_memory", None))
        if fitted:
            self._continue(training)
        history: History = {c: self.history_[c].tolist() if fitted else [] for c in HISTORY_COLUMNS}
        schedule = make_schedule(used, len(examples), 1, training.seed + training.steps_done)
        parts = make_parts(used)
        run(training, parts, schedule, history, open_ended=True, verbose=bool(self.verbose))
        # On the host, so that the model can be pickled, or go on with another device.
        self._memory = download_memory(device, training.memory)
        before = self.dictionary_ if fitted else None
        self._publish(used, training, history)
        if before is not None:
            self.dictionary_.inherit_statistics(before)
        return self

    def transform(self, X: Data, *, mask: ArrayLike | None = None) -> CodeMatrix:
        """Codes of `X`, observed where `mask` is True, as a matrix (n, n_components + 1).

        The last column holds each example's mean; with channels, there is such a column for each.
        The model keeps its Gram matrix between calls.
        """
        check_is_fitted(self, "dictionary_")
        codes = encode_centred(self._examples(X, mask, reset=False), self._coder())
        return as_requested(codes, self)

    def score(self, X: Data, y: object = None, *, mask: ArrayLike | None = None) -> float:
        """Minus the RMSE that the codes of `X` leave, where `mask` is True. `y` is ignored."""
        check_is_fitted(self, "dictionary_")
        error = pursuit_rmse(self._examples(X, mask, reset=False), self._coder())
        if np.isnan(error):
            raise ValueError(_NOTHING_OBSERVED)
        return -error

    def fit_transform(
        self, X: Data, y: object = None, *, mask: ArrayLike | None = None, test: Data | None = None
    ) -> CodeMatrix:
        """`fit` to `X`, with `y`, `mask` and `test` as there, then code it under that mask."""
        return self.fit(X, mask=mask, test=test).transform(X, mask=mask)

    def inverse_transform(self, X: Matrix) -> np.ndarray:
        """The examples again from their codes `X`, shaped as they were for `fit`."""
        check_is_fitted(self, "dictionary_")
        return decode_centred(X, self.dictionary_, self.n_jobs).reshape(-1, *self.sample_shape_)

    @property
    def components_(self) -> np.ndarray:
        """The unit atoms as flat rows. Formed anew each time, so an edit is refused."""
        check_is_fitted(self, "dictionary_")
        atoms = self.dictionary_.to_dense()
        atoms.flags.writeable = False
        return atoms

    @property
    def _n_features_out(self) -> int:
        return self.dictionary_.shape[0] + self.dictionary_.channels.count

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float64", "float32"]
        return tags

    def _coder(self) -> Coder:
        check_pursuit_settings(vars(self))
        return Coder(
            self, current_count(self), method=make_pursuit(dict(vars(self)), self.pursuit),
            use_gram=self.use_gram, n_jobs=self.n_jobs, device=self.device,
        )  # fmt: skip

    def _examples(self, X: Any, mask: ArrayLike | None, reset: bool) -> Examples:
        lazy = isinstance(getattr(X, "dtype", None), np.dtype) and not hasattr(X, "T")
        if not lazy:
            masked = as_array(X, "X") if has_mask(X) else None
            X = validate_data(
                self, X, reset=reset, ensure_2d=np.ndim(X) < 2 if hasattr(X, "ndim") else False,
                allow_nd=True, ensure_all_finite=False,
            )  # fmt: skip
            X = X if masked is None else np.ma.masked_array(X, masked.mask)
        shape = tuple(X.shape)
        if len(shape) < 2 or 0 in shape:
            raise ValueError(f"X must be a stack of images or flat rows, not {shape}")
        if reset:
            layout = choose_layout(X, self.image_shape, self.channel_axis)
            self.image_shape_, self.channel_axis_ = layout
            self.sample_shape_, self.n_features_in_ = shape[1:], prod(shape[1:])
        if prod(shape[1:]) != self.n_features_in_:
            raise ValueError(
                f"X has {prod(shape[1:])} features, but OSDL is expecting {self.n_features_in_} "
                "features as input"
            )
        if shape[1:] not in (self.image_shape_, (prod(self.image_shape_),)):
            raise ValueError(f"X has rows of shape {shape[1:]}, but images are {self.image_shape_}")
        layout = self.image_shape_, self.channel_axis_
        masks = None if mask is None else as_examples_mask(mask, shape, *layout)
        return Examples(X, masks, working_dtype(X.dtype, "X"), channels=Channels.of(*layout))

    def _given(self, seed: int | None = None) -> Settings:
        """The settings that decide what is learned."""
        names = {*inspect.signature(OSDL).parameters, *self.get_params(deep=False)}
        given = {name: getattr(self, name) for name in sorted(names - set(_INCIDENTAL))}
        check_none_ignored(given, self._defaults())
        random_state = given.pop("random_state")
        if seed is None:
            seed = int(check_random_state(random_state).randint(2**31 - 1))
        layout = {"image_shape": self.image_shape_, "channel_axis": self.channel_axis_}
        return given | layout | {"seed": seed}

    def _given_again(self) -> Settings:
        """The settings as they are now, with those that are None as they were fitted."""
        given, learned = self._given(self.seed_), self.dictionary_
        stack = (1, *learned.atom_shape)
        axis = None if self.channel_axis is None else axis_from_end(self.channel_axis, stack)
        fixed: dict[str, tuple[Any, Any]] = {
            "n_components": (self.n_components, learned.shape[0]),
            "wavelet": (self.wavelet, learned.basis.wavelet),
            "image_shape": (self.image_shape, learned.basis.shape),
            "channel_axis": (axis, learned.channel_axis),
        }
        for name, (now, then) in fixed.items():
            if now is not None and not np.array_equal(now, then):
                raise ValueError(f"{name} was {then}, and partial_fit cannot change it; use fit")
            given[name] = then
        for name in ("atom_nonzeros", "n_nonzero_coefs", "data_range", "use_gram"):
            if given[name] is None:
                given[name] = getattr(self, f"{name}_")
        return given

    def _defaults(self) -> list[str]:
        """The names of the settings that are left to their defaults."""
        return [
            "seed" if name == "random_state" else name
            for name, parameter in inspect.signature(OSDL).parameters.items()
            if isinstance(value := getattr(self, name), str | int | float | None)
            and value == parameter.default
            and name not in _INCIDENTAL
        ]

    def _continue(self, training: Training) -> None:
        upload = training.device.upload
        unit = training.basis.upload(as_csr(self.dictionary_.coefficients, "coefficients"))
        shape, dtype = (training.n_atoms,), training.basis.dtype
        norms = check_array(self.atom_norms_, "atom_norms_", shape, dtype, least=0)
        training.set_atoms(training.device.scale(unit, upload(norms)), check=False)
        training.notes = {name: upload(note.copy()) for name, note in self.notes_.items()}
        training.steps_done = int(self.history_["step"][-1])

    def _tester(self, used: Settings, training: Training, tests: Examples) -> Callable[[], float]:
        coder = partial(
            Coder,
            n_nonzero_coefs=training.n_nonzero_coefs,
            method=make_pursuit(used, used["test_pursuit"] or self.pursuit),
            use_gram=self.use_gram,
            n_jobs=self.test_n_jobs or self.n_jobs,
            device=self.device,
        )
        return lambda: pursuit_rmse(tests, coder(_dictionary_of(training)))

    def _publish(self, used: Settings, training: Training, history: History) -> Self:
        download = training.device.download
        self.dictionary_ = _dictionary_of(training)
        self.atom_nonzeros_, self.n_nonzero_coefs_ = used["atom_nonzeros"], used["n_nonzero_coefs"]
        self.data_range_, self.use_gram_ = used["data_range"], used["use_gram"]
        self.seed_ = used["seed"]
        self.history_ = {column: np.array(values) for column, values in history.items()}
        # What `partial_fit` needs to go on, apart from the momentum, which is too large to keep.
        self.atom_norms_ = download(training.dictionary.norms)
        self.notes_ = {name: download(note) for name, note in training.notes.items()}
        return self


def _start(used: Settings, examples: Examples, device: Device, memory: Memory = None) -> Training:
    examples.scale = PIXEL_RANGE / used["data_range"]
    basis = ResidentBasis(make_basis(used), device, examples.dtype)
    return Training(
        basis, used["n_components"], used["atom_nonzeros"], used["n_nonzero_coefs"],
        make_pursuit(used, used["pursuit"], examples.scale), used["use_gram"], used["seed"],
        examples, memory, memory_may_be_coarse(used, basis),
    )  # fmt: skip


def _dictionary_of(training: Training) -> SparseDictionary:
    return SparseDictionary(training.basis.wavelets, training.basis.download(training.atoms))
