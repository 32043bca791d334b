"""K-SVD, AK-SVD, SGK and NSGK, with a choice of what becomes of unused atoms."""

from typing import Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csc_array
from sklearn.utils import check_random_state

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.ksvd.base import DenseLearner
from trainlets.ksvd.replacement import REPLACEMENTS, replace_unused
from trainlets.ksvd.splitting import split_atoms, split_is_due
from trainlets.ksvd.sweep import RULES, TrainingSignals, sweep
from trainlets.pursuit.lasso import Lasso, check_lasso_settings, warn_of_empty_codes
from trainlets.runtime.threads import serial_blas
from trainlets.runtime.types import Data, RandomSeed

Update = Literal["ksvd", "aksvd", "sgk", "nsgk"]
Replacement = Literal["split", "post", "worst", "random", "keep", "drop"]
_CHOICES = {
    "update": (None, *RULES),
    "replacement": (*REPLACEMENTS, "split"),
    "pursuit": (None, "omp", "ormp", "lasso"),
}


class KSVD(DenseLearner):
    """Learn dense atoms by coding every signal and then updating each atom in turn.

    Minimises ‖Y − XD‖² over unit-norm atoms D and codes X with a few non-zeros a row. Choose it
    for short signals that fit in memory, such as patches. Means are not removed.

    Parameters
    ----------
    n_components : int, optional
        The number of atoms. By default that of `dict_init`, or else `n_features`.
    n_nonzero_coefs : int, optional
        The most atoms that a signal uses. By default a tenth of `n_features`.
    update : {"ksvd", "aksvd", "sgk", "nsgk"}, optional
        With F the residual of the signals that use an atom d, plus d's own part, and x their
        coefficients: "ksvd" takes F's leading singular pair; "aksvd" sets d ∝ Fᵀx and then
        x = Fd; "sgk" sets only d; "nsgk" is "sgk" with the previous iteration's x.
        A name gives that algorithm as published, with textbook OMP. The default is what learns
        best: AK-SVD's update with order-recursive pursuit.
    replacement : {"split", "post", "worst", "random", "keep", "drop"}
        What an unused atom becomes. "post": one of the worst represented distinct signals, after
        the sweep. "worst": the worst signal at that point of the sweep. "random": Gaussian noise.
        "keep": itself. "drop": zero. "split", which learns best, is "post" and also gives up the
        least useful atoms to split the most strained ones; the error may rise for an iteration.
    max_iter : int
    dict_init : array of atoms, dictionary or fitted model, optional
        The first atoms, at any scale. By default, signals drawn at random.
    pursuit : {"omp", "ormp", "lasso"}, optional
        Overrides the pursuit that `update` implies. The lasso takes no `n_nonzero_coefs`, and only
        the update "sgk", since the others would undo its penalty.
    alpha, positive
        The lasso's, as in `sparse_encode`.
    channel_axis : int, optional
        The axis of `X` that holds the channels: -1 for (n_samples, height, width, channels).
    sparse_output : bool
        Whether `transform` gives a sparse array. `set_output` also makes it dense.
    n_jobs : int, optional
        Threads. By default, every core given to the process.
    verbose : bool, optional
        Show a progress bar; by default, only on a terminal.
    random_state : int or RandomState, optional

    Attributes
    ----------
    components_ : ndarray of shape (n_components, n_features)
        Unit-norm atoms. Dropped ones are zero.
    dictionary_ : DenseDictionary
        The same atoms, with the `atom_shape_` and `channel_axis_` of one example.
    statistics_ : CodeStatistics or None
        The mean and covariance of the codes, for `inpaint`. None for flat rows, or too few images.
    error_ : ndarray of shape (max_iter,)
        RMSE per observed entry after each iteration's update.
    unused_ : ndarray of shape (max_iter,)
        How many atoms no signal used in each iteration.
    revived_ : ndarray of shape (max_iter,)
        How many atoms came back into use in each iteration, after falling out of it.
    n_nonzero_coefs_, n_iter_ : int
    """

    def __init__(
        self,
        n_components: int | None = None,
        n_nonzero_coefs: int | None = None,
        *,
        update: Update | None = None,
        replacement: Replacement = "split",
        max_iter: int = 50,
        dict_init: DictionaryLike | None = None,
        pursuit: Literal["omp", "ormp", "lasso"] | None = None,
        alpha: float | None = None,
        positive: bool = False,
        channel_axis: int | None = None,
        sparse_output: bool = True,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        random_state: RandomSeed = None,
    ) -> None:
        self.n_components = n_components
        self.n_nonzero_coefs = n_nonzero_coefs
        self.update = update
        self.replacement = replacement
        self.max_iter = max_iter
        self.dict_init = dict_init
        self.pursuit = pursuit
        self.alpha = alpha
        self.positive = positive
        self.channel_axis = channel_axis
        self.sparse_output = sparse_output
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.random_state = random_state

    def fit(self, X: Data, y: object = None, *, mask: ArrayLike | None = None) -> Self:
        """Learn from `X`: flat rows (n_samples, n_features), or images (n_samples, height, width).

        Images have one more axis with `channel_axis`, and the atoms take their shape. `mask` is
        True where an entry is observed. `y` is ignored.
        """
        for name, choices in _CHOICES.items():
            if getattr(self, name) not in choices:
                raise ValueError(f"{name} must be one of {choices}, not {getattr(self, name)!r}")
        if self.pursuit == "lasso" and self.update not in (None, "sgk"):
            raise ValueError(f"update {self.update!r} would undo the lasso's penalty: use 'sgk'")
        random = check_random_state(self.random_state)
        signals, atoms = self._start(X, mask, random)
        self.n_nonzero_coefs_ = int(self.n_nonzero_coefs or max(1, atoms.shape[1] // 10))

        errors, used = [], []
        codes = None
        with serial_blas(), self._progress() as bar:
            for iteration in range(1, self.max_iter + 1):
                codes, residual = self._iterate(signals, atoms, codes, random)
                errors.append(signals.rmse(residual))
                used.append(np.diff(codes.indptr) > 0)
                if self.replacement == "split" and split_is_due(iteration, self.max_iter):
                    split_atoms(signals, atoms, codes, residual, random, self.positive)
                bar.set_postfix_str(f"RMSE {errors[-1]:.4g}", refresh=False)
                bar.update()

        if self.pursuit == "lasso" and not np.any(used):
            warn_of_empty_codes()
        self._publish(atoms, signals, errors)
        self._gather_statistics(signals)
        in_use = np.array(used)
        self.unused_ = np.sum(~in_use, axis=1)
        lapsed = np.logical_or.accumulate(in_use) & ~in_use
        self.revived_ = np.append(0, np.sum(in_use[1:] & lapsed[:-1], axis=1))
        return self

    def _iterate(
        self,
        signals: TrainingSignals,
        atoms: np.ndarray,
        previous: csc_array | None,
        random: np.random.RandomState,
    ) -> tuple[csc_array, np.ndarray]:
        """Code the signals and update `atoms` in place. Return the codes and their residual."""
        codes = signals.encode(atoms, self.n_nonzero_coefs_, **self._coding_options(signals.unit))
        by_atom, residual = codes.tocsc(), signals.residual(atoms, codes)
        # NSGK sweeps Y + (X₀ − X)D with the codes X₀, which leaves the same residual Y − XD.
        swept = previous if self.update == "nsgk" and previous is not None else by_atom
        spares = offset = None
        if self.replacement == "worst":
            spares = signals.completed(atoms, codes)
            if swept is not by_atom:
                offset = signals.residual(atoms, swept.tocsr()) - residual
        update = self.update or ("sgk" if self.pursuit == "lasso" else "aksvd")
        sweep(signals, atoms, swept, residual, update, spares=spares, offset=offset)

        # "post" follows the sweep, so under NSGK too it goes by the codes and errors of Y itself.
        replacement = "post" if self.replacement == "split" else self.replacement
        if replacement == "post" and swept is not by_atom:
            swept, residual = by_atom, signals.residual(atoms, codes)
        unused = np.flatnonzero(np.diff(swept.indptr) == 0)
        replace_unused(replacement, unused, signals, atoms, codes, residual, random)
        if swept is not by_atom:
            residual = signals.residual(atoms, codes)
        return by_atom, residual

    def _coding_options(self, unit: float = 1.0) -> dict[str, Any]:
        check_lasso_settings([self.pursuit], self.alpha, self.positive, self.n_nonzero_coefs)
        if self.pursuit == "lasso":
            return {"method": Lasso(self.alpha, self.positive).in_units_of(unit)}
        return {"method": self.pursuit or ("omp" if self.update else "ormp")}
