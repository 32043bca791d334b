"""`sparse_encode`: the coder as a function, for a single call."""

from collections.abc import Sequence

import scipy.sparse
from numpy.typing import ArrayLike

from trainlets.dictionary.conversion import DictionaryLike
from trainlets.kernels.device import Device
from trainlets.pursuit.coder import SingleUseCoder
from trainlets.pursuit.method_choice import Method
from trainlets.pursuit.methods import Pursuit
from trainlets.runtime.types import Data, DeviceName


def sparse_encode(
    signals: Data,
    dictionary: DictionaryLike,
    n_nonzero_coefs: int | None = None,
    *,
    method: Method | Pursuit = "ormp",
    max_error: ArrayLike | None = None,
    alpha: float | None = None,
    positive: bool = False,
    mask: ArrayLike | None = None,
    use_gram: bool | None = None,
    ridge: float = 0.0,
    weights: ArrayLike | None = None,
    min_score: ArrayLike = 0.0,
    max_iter: int | None = None,
    cg_iter: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName | Device = "cpu",
) -> scipy.sparse.csr_array:
    """Approximate each signal y by a few atoms: min ‖y − xD‖ with at most so many non-zeros in x.

    Each call prepares the dictionary. For many calls on one, use a `SparseCoder`.

    Parameters
    ----------
    signals : array-like of shape (n_signals, n_features) or (n_signals, height, width)
        Read a block at a time, so a memory map or a face store will do. Means are not removed.
        What a masked array hides counts as not observed.
    dictionary : array of atoms, SparseDictionary, DenseDictionary, or fitted model
        Atoms of any norm, flat or shaped as the signals are. Selection ignores the norms, and
        coefficients respect them. A model stands for its atoms alone.
    n_nonzero_coefs : int, optional
        An upper bound: pursuit also stops when no independent atom helps. By default a tenth of
        the features or atoms, whichever are fewer; with `max_error`, no bound.
    method : {"ormp", "omp", "shortlist", "sp", "lasso"}
        Order-recursive OMP (the default, and the lowest error); textbook OMP; order-recursive steps
        among a short list of atoms, which is quicker for long codes; Subspace Pursuit; or the
        minimum of ½‖y − xD‖² + alpha·‖x‖₁, with no count, `max_error`, `weights` or `min_score`.
    max_error : float or array of shape (n_signals,), optional
        Stop once the residual's norm (not its square) is at most this. Not for "sp".
    alpha : float
        The lasso's penalty, in the signals' units. A larger one gives fewer atoms.
    positive : bool
        Keep the lasso's coefficients at zero or above.
    mask : bool array shaped like `signals` or like one signal, optional
        True where a value is observed. Makes a SparseDictionary dense while coding. A signal with
        nothing observed gets an empty code.
    use_gram : bool, optional
        Whether to hold the n_components² Gram matrix; by default, if it pays and fits in memory.
        A mask per signal never uses it.
    ridge : float
        Adds ridge·‖x‖² to the squared residual, which makes the lasso an elastic net. Not for "sp".
    weights : array of shape (n_components,), optional
        Multiply each atom's score, its normalised correlation with the residual. Not for "sp".
        A positive weight counts as at least 1e-77 of the largest.
    min_score : float or array of shape (n_signals,)
        Stop once no weighted score is above this. Not for "sp".
    max_iter, cg_iter : int
        Subspace Pursuit's caps on its rounds (100) and on conjugate gradient steps (30).
    n_jobs : int, optional
        Threads; by default every core that the process was given.
    device : {"cpu", "cuda"}
        Where the pursuit runs; "cuda:1" names a second GPU.

    Returns
    -------
    scipy.sparse.csr_array of shape (n_signals, n_components)
        float64 if the signals are, and otherwise float32.
    """
    coder = SingleUseCoder(
        dictionary, n_nonzero_coefs, method=method, max_error=max_error, use_gram=use_gram,
        ridge=ridge, weights=weights, min_score=min_score, max_iter=max_iter, cg_iter=cg_iter,
        alpha=alpha, positive=positive, n_jobs=n_jobs, device=device,
    )  # fmt: skip
    return coder.transform(signals, mask=mask)


def sparse_encode_path(
    signals: Data,
    dictionary: DictionaryLike,
    counts: Sequence[int | None],
    *,
    method: Method | Pursuit = "ormp",
    max_error: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    use_gram: bool | None = None,
    ridge: float = 0.0,
    weights: ArrayLike | None = None,
    min_score: ArrayLike = 0.0,
    max_iter: int | None = None,
    cg_iter: int | None = None,
    n_jobs: int | None = None,
    device: DeviceName | Device = "cpu",
) -> list[scipy.sparse.csr_array]:
    """`sparse_encode` at each of several counts. One pass of OMP serves them all.

    Parameters
    ----------
    counts : sequence of int
        The values of `n_nonzero_coefs`, in any order.
    signals, dictionary, method, max_error, mask, use_gram, ridge, weights, min_score
        As in `sparse_encode`, less the lasso.
    max_iter, cg_iter, n_jobs, device
        Likewise.

    Returns
    -------
    list of scipy.sparse.csr_array of shape (n_signals, n_components)
        The codes at each of `counts`.
    """
    if isinstance(method, str) and method == "lasso":
        raise ValueError("the lasso takes no counts: call sparse_encode for each alpha")
    coder = SingleUseCoder(
        dictionary, method=method, max_error=max_error, use_gram=use_gram, ridge=ridge,
        weights=weights, min_score=min_score, max_iter=max_iter, cg_iter=cg_iter, n_jobs=n_jobs,
        device=device,
    )  # fmt: skip
    return coder.transform_path(signals, counts, mask=mask)
