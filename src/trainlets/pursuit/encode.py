"""`sparse_encode`: from users' arrays and options to a pursuit."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse

from trainlets.dictionary.resident import Resident, ResidentDense, unit_rows
from trainlets.dictionary.sparse import SparseDictionary
from trainlets.kernels.device import Device, get_device
from trainlets.pursuit.blocks import Request, encode_blocks
from trainlets.pursuit.methods import (
    MatchingPursuit,
    Pursuit,
    SubspacePursuit,
    gram_pays,
    least_weight,
    visible_share,
)
from trainlets.runtime.validation import (
    as_amounts,
    as_array,
    as_complete,
    as_mask,
    check_count,
    check_rows,
    working_dtype,
)

_NOT_FOR_SP = "max_error, ridge, weights and min_score need method 'omp' or 'ormp'"


def sparse_encode(
    signals: Any, dictionary: Any, n_nonzero_coefs: int | None = None, **options: Any
) -> scipy.sparse.csr_array:
    """Approximate each signal y by a few atoms: min ‖y − xD‖ with at most so many non-zeros in x.

    Parameters
    ----------
    signals : array-like of shape (n_signals, n_features) or (n_signals, height, width)
        Read a block at a time, so a memory map or a face store will do. Means are not removed.
        What a masked array hides counts as not observed.
    dictionary : array of shape (n_components, n_features), or SparseDictionary
        Atoms of any norm. Selection ignores the norms, and coefficients respect them.
    n_nonzero_coefs : int, optional
        An upper bound: pursuit also stops when no independent atom helps. By default a tenth of
        the features or atoms, whichever are fewer; with `max_error`, no bound.
    method : {"ormp", "omp", "sp"}
        Order-recursive OMP (the default, and the lowest error), OMP, or Subspace Pursuit.
    max_error : float or array of shape (n_signals,), optional
        Stop once the residual's norm (not its square) is at most this. Not for "sp".
    mask : bool array shaped like `signals` or like one signal, optional
        True where a value is observed. Makes a SparseDictionary dense while coding. A signal with
        nothing observed gets an empty code.
    use_gram : bool, optional
        Whether to hold the n_components² Gram matrix; by default, if it pays and fits in memory.
        A mask per signal never uses it.
    ridge : float
        Adds ridge·‖x‖² to the squared residual. Not for "sp".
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

    Returns
    -------
    scipy.sparse.csr_array of shape (n_signals, n_components)
        float64 if the signals are, and otherwise float32.
    """
    return sparse_encode_path(signals, dictionary, [n_nonzero_coefs], **options)[0]


def sparse_encode_path(
    signals: Any,
    dictionary: Any,
    counts: Sequence[int | None],
    *,
    method: str | Pursuit = "ormp",
    max_error: Any = None,
    mask: Any = None,
    use_gram: bool | None = None,
    ridge: float = 0.0,
    weights: Any = None,
    min_score: Any = 0.0,
    max_iter: int | None = None,
    cg_iter: int | None = None,
    n_jobs: int | None = None,
    device: str | Device = "cpu",
) -> list[scipy.sparse.csr_array]:
    """`sparse_encode` at each of several counts. One pass of OMP serves them all."""
    signals = as_array(signals, "signals")
    dtype = working_dtype(signals.dtype, "signals")
    options = {"weights": weights, "max_iter": max_iter, "cg_iter": cg_iter}
    pursuit = _choose_pursuit(method, {k: v for k, v in options.items() if v is not None})
    # A small residual is the difference of two large energies, which float32 cannot hold.
    precise = max_error is not None or _spans_widely(pursuit)
    arithmetic = np.dtype(np.float64) if precise else dtype
    resident = _bring(dictionary, get_device(device, n_jobs), arithmetic)
    n_atoms, n_features = resident.shape
    _check_shape(signals.shape, dictionary, n_features)
    n_signals = signals.shape[0]

    ridge = float(as_amounts(ridge, "ridge", 1)[0])
    min_scores = as_amounts(min_score, "min_score", n_signals)
    max_errors = None if max_error is None else as_amounts(max_error, "max_error", n_signals)
    if isinstance(pursuit, SubspacePursuit) and (
        max_error is not None or ridge or min_scores.any()
    ):
        raise ValueError(_NOT_FOR_SP)
    if type(pursuit) is MatchingPursuit and dtype != arithmetic:
        pursuit = replace(pursuit, precision=dtype)

    most = n_atoms if ridge else min(n_atoms, n_features)
    default = most if max_error is not None else max(1, most // 10)
    wanted = [
        default if c is None else min(check_count(c, "n_nonzero_coefs"), most) for c in counts
    ]
    if not wanted:
        return []
    levels = sorted(set(wanted))
    features, masks = None, None if mask is None else as_mask(mask, tuple(signals.shape))
    if masks is not None and len(masks) == 1 and masks.any():
        resident, features, masks = _restrict(resident, masks[0]), masks[0], None
    if masks is not None or np.ma.is_masked(signals):
        masks = None if masks is None else np.broadcast_to(masks, (n_signals, n_features))
        use_gram = False
    elif use_gram is None:
        use_gram = gram_pays(resident.device, n_atoms, arithmetic, n_signals * levels[-1])
    request = Request(
        signals, resident, pursuit, levels, dtype, features, masks, use_gram, ridge, max_errors,
        min_scores,
    )  # fmt: skip
    codes = dict(zip(levels, encode_blocks(request), strict=True))
    return [codes[count] for count in wanted]


def _choose_pursuit(method: str | Pursuit, options: dict[str, Any]) -> Pursuit:
    """The method with `options` in force: those that are the pursuit's, and not the problem's."""
    if method in ("omp", "ormp"):
        return MatchingPursuit(method == "ormp", options.get("weights"))
    method = SubspacePursuit() if method == "sp" else method
    if not callable(method):
        raise ValueError(f"method must be 'ormp', 'omp' or 'sp', not {method!r}")
    if isinstance(method, SubspacePursuit) and "weights" in options:
        raise ValueError(_NOT_FOR_SP)
    kind: Any = type(method)
    for name in options:
        # Never overrule what the object was made with.
        built_in = kind in (MatchingPursuit, SubspacePursuit) and hasattr(kind, name)
        if not built_in or not np.array_equal(getattr(method, name), getattr(kind, name)):
            raise ValueError(f"{name} cannot be given with this {kind.__name__}; set it there")
    return replace(method, **options) if options else method  # type: ignore[type-var]


def _spans_widely(pursuit: Pursuit) -> bool:
    """Whether some of its weights are too small beside the largest for float32."""
    if not isinstance(pursuit, MatchingPursuit) or pursuit.weights is None:
        return False
    sizes = np.asarray(pursuit.weights, np.float64)
    least = 2 * least_weight(np.dtype(np.float32)) * sizes.max(initial=0)
    return bool(((sizes > 0) & (sizes < least)).any())


def _bring(dictionary: Any, device: Device, dtype: np.dtype) -> Resident:
    if isinstance(dictionary, SparseDictionary):
        return dictionary.on(device, dtype)
    atoms = as_complete(dictionary, "dictionary")
    if atoms.ndim != 2 or atoms.size == 0:
        raise ValueError(
            "dictionary must be a SparseDictionary or an array of shape (n_components, "
            f"n_features), not a {type(dictionary).__name__} of shape {atoms.shape}"
        )
    working_dtype(atoms.dtype, "dictionary")
    return ResidentDense.normalise(device, atoms, dtype)


def _check_shape(shape: tuple[int, ...], dictionary: Any, n_features: int) -> None:
    check_rows(tuple(shape), "signals", n_features)
    if isinstance(dictionary, SparseDictionary) and len(shape) > 2:
        expected = dictionary.basis.shape
        if tuple(shape[1:]) != expected:
            raise ValueError(f"signals are {tuple(shape[1:])}, but the atoms are {expected}")


def _restrict(dictionary: Resident, observed: np.ndarray) -> ResidentDense:
    """The dictionary on the features that every signal observes: a problem with no mask."""
    device, dtype = dictionary.device, dictionary.dtype
    visible = device.download(dictionary.dense.atoms).compress(observed, axis=1)
    unit, norms = unit_rows(visible, dtype, "dictionary")
    hidden = norms**2 <= visible_share(dtype)
    unit[hidden], norms[hidden] = 0, 0
    norms = dictionary.norms * device.upload(norms.astype(dtype))
    return ResidentDense(device, device.upload(unit), norms, dtype)
