"""AK-SVD with a penalty that removes the atoms which the data do not need."""

from collections.abc import Iterator
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.sparse.linalg import norm
from sklearn.utils import check_random_state

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.ksvd.base import DenseLearner
from trainlets.ksvd.merging import merge_atoms
from trainlets.ksvd.noise import estimate_noise
from trainlets.ksvd.sweep import TrainingSignals, sweep
from trainlets.runtime.threads import serial_blas
from trainlets.runtime.types import Data, RandomSeed
from trainlets.runtime.validation import as_amounts

# Pure noise has singular values up to σ(√n_samples + √n_features). This much more allows for
# their scatter and for the error in σ.
NOISE_MARGIN = 1.03
# While many atoms share the load, the full penalty would remove them all in one sweep.
SWEEP_SHARE = 0.25
# Structure that is not yet learned looks like noise, so merging waits for gains to fall to this.
SETTLED_GAIN = 0.02
# Iterations without a removal after which the size is taken as final.
PATIENCE = 5


class SizeReducingKSVD(DenseLearner):
    """Learn dense atoms, and how many of them the data need.

    Minimises ½‖Y − XD‖² + ½μ₁‖X‖² + μ₂Σⱼ‖xⱼ‖ over unit-norm atoms D and sparse codes X, where xⱼ
    holds atom j's coefficients, and removes an atom when xⱼ = 0. Choose it to find a subspace
    and its dimension, with or without missing data, or an economical start for `KSVD`.

    Parameters
    ----------
    n_components : int, optional
        The number of atoms at the start. By default that of `dict_init`, or else `n_features`.
        Without `dict_init`, no more than a third of `n_samples` are used.
    n_nonzero_coefs : int, optional
        The most atoms that a signal uses, s. Dimensions up to 2s − 1 can be found. By default a
        third of a signal's observed entries, and at most 32.
    group_penalty : float, optional
        μ₂, in the data's units. By default just above the largest singular value of the noise,
        whose level is estimated in each iteration; the sweep then shrinks by less.
    ridge : float, optional
        μ₁. By default the noise's variance over a signal's mean energy.
    merge : bool
        Also remove an atom when what the others cannot take over from it falls below μ₂.
        Without this, `popularity` and `min_score` must be tuned, or the size stalls.
    popularity : float
        γ: while fitting, pursuit weighs an atom by (its last use count / the largest count)^γ.
    min_score : float
        τ, in the data's units: while fitting, pursuit stops when the best score falls to it.
    max_iter : int
    tol : float
        Stop early once the size is steady and the error changes by less than this share.
    dict_init : array of atoms, dictionary or fitted model, optional
        The first atoms, at any scale. By default, signals drawn at random.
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
    components_ : ndarray of shape (n_components_, n_features)
        The unit-norm atoms that are left: at least one, and not orthogonal.
    dictionary_ : DenseDictionary
        The same atoms, with the `atom_shape_` and `channel_axis_` of one example.
    statistics_ : CodeStatistics or None
        The mean and covariance of the codes, for `inpaint`. None for flat rows, or too few images.
    sizes_, error_ : ndarray of shape (n_iter_,)
        After each iteration, the number of atoms, and the RMSE per observed entry of new codes.
    noise_, group_penalty_, ridge_ : float
        The last estimate of the noise's standard deviation, and the last μ₂ and μ₁.
    n_components_, n_nonzero_coefs_, n_iter_ : int
    """

    def __init__(
        self,
        n_components: int | None = None,
        n_nonzero_coefs: int | None = None,
        *,
        group_penalty: float | None = None,
        ridge: float | None = None,
        merge: bool = True,
        popularity: float = 0.0,
        min_score: float = 0.0,
        max_iter: int = 50,
        tol: float = 1e-4,
        dict_init: DictionaryLike | None = None,
        channel_axis: int | None = None,
        sparse_output: bool = True,
        n_jobs: int | None = None,
        verbose: bool | None = None,
        random_state: RandomSeed = None,
    ) -> None:
        self.n_components = n_components
        self.n_nonzero_coefs = n_nonzero_coefs
        self.group_penalty = group_penalty
        self.ridge = ridge
        self.merge = merge
        self.popularity = popularity
        self.min_score = min_score
        self.max_iter = max_iter
        self.tol = tol
        self.dict_init = dict_init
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
        with self._progress() as bar:
            for _ in self.staged_fit(X, mask=mask):
                state = f"RMSE {self.error_[-1]:.4g}, {self.n_components_} atoms"
                bar.set_postfix_str(state, refresh=False)
                bar.update()
        return self

    def staged_fit(self, X: Data, *, mask: ArrayLike | None = None) -> Iterator[Self]:
        """Fit to `X` under `mask`, and yield the estimator, ready for use, after each iteration."""
        settings = {"popularity": self.popularity, "min_score": self.min_score, "tol": self.tol}
        settings |= {"group_penalty": self.group_penalty or 0, "ridge": self.ridge or 0}
        for name, value in settings.items():
            as_amounts(value, name, 1)
        random = check_random_state(self.random_state)
        signals, atoms = self._start(X, mask, random)
        if self.dict_init is None:
            # With an atom for every other signal, the fit is too close to show any noise.
            atoms = atoms[: max(1, len(signals.values) // 3)]
        seen = signals.n_observed // len(signals.values)
        self.n_nonzero_coefs_ = int(self.n_nonzero_coefs or np.clip(seen // 3, 1, 32))
        self.ridge_ = 1e-3 if self.ridge is None else float(self.ridge)
        with serial_blas():
            codes, residual = self._encode(signals, atoms, np.ones(len(atoms)))
            self._choose_penalties(signals, atoms, codes, residual, random)

        sizes, errors, settled = [], [], False
        for iteration in range(1, self.max_iter + 1):
            before = signals.rmse(residual)
            with serial_blas():
                atoms, uses = self._sweep(signals, atoms, codes, residual)
                codes, residual = self._encode(signals, atoms, uses)
                self._choose_penalties(signals, atoms, codes, residual, random)
                settled |= signals.rmse(residual) >= (1 - SETTLED_GAIN) * before
                settled |= 3 * iteration >= self.max_iter
                if self.merge and settled:
                    penalty = self.group_penalty_ / signals.unit
                    fewer, kept = merge_atoms(
                        signals, atoms, codes, residual, self.n_nonzero_coefs_, penalty
                    )
                    if not kept.all():
                        atoms = fewer
                        codes, residual = self._encode(signals, atoms, uses[kept])
            sizes.append(len(atoms))
            errors.append(signals.rmse(residual))
            self._publish(atoms.copy(), signals, errors)
            self.sizes_, self.n_components_ = np.array(sizes), len(atoms)
            yield self
            steady = iteration > PATIENCE and sizes[-1 - PATIENCE] == sizes[-1]
            if steady and abs(errors[-1] - before) < self.tol * before:
                break
        self._gather_statistics(signals)

    def _sweep(
        self, signals: TrainingSignals, atoms: np.ndarray, codes: csr_array, residual: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Update the atoms, and return those that are left with their use counts."""
        by_atom = codes.tocsc()
        uses, penalty = np.diff(by_atom.indptr), self.group_penalty_ / signals.unit
        if self.group_penalty is None:
            penalty = min(penalty, SWEEP_SHARE * np.median(norm(by_atom, axis=0)))
        sweep(signals, atoms, by_atom, residual, "aksvd", ridge=self.ridge_, group_penalty=penalty)
        kept = norm(by_atom, axis=0) > 0
        kept[uses.argmax()] |= not kept.any()
        return atoms[kept], uses[kept]

    def _encode(
        self, signals: TrainingSignals, atoms: np.ndarray, uses: np.ndarray
    ) -> tuple[csr_array, np.ndarray]:
        codes = signals.encode(
            atoms,
            self.n_nonzero_coefs_,
            weights=(uses / max(uses.max(), 1)) ** self.popularity if self.popularity else None,
            min_score=self.min_score / signals.unit,
            **self._coding_options(),
        )
        return codes, signals.residual(atoms, codes)

    def _choose_penalties(
        self,
        signals: TrainingSignals,
        atoms: np.ndarray,
        codes: csr_array,
        residual: np.ndarray,
        random: np.random.RandomState,
    ) -> None:
        n_samples, n_features = residual.shape
        noise = estimate_noise(
            signals, atoms, codes, residual, self.n_nonzero_coefs_, random, **self._coding_options()
        )
        level = signals.rmse(signals.values)
        # Pursuit resolves half of the type's digits. With missing entries the fit converges so
        # slowly that its own error would pass for structure long before that.
        floor = float(np.finfo(residual.dtype).eps) ** 0.5 if signals.mask is None else 3e-3
        self.noise_ = float(max(noise, floor * level))
        if self.ridge is None:
            self.ridge_ = (self.noise_ / level) ** 2 / n_features if level else 0.0
        edge = np.sqrt(signals.n_observed / residual.size) * (n_samples**0.5 + n_features**0.5)
        given = self.group_penalty
        self.group_penalty_ = float(NOISE_MARGIN * self.noise_ * edge if given is None else given)

    def _coding_options(self, unit: float = 1.0) -> dict[str, Any]:
        return {"method": "omp", "ridge": self.ridge_}
