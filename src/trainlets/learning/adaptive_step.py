"""The default step rule: a step of its own for each atom, on a dense copy that forgets slowly."""

from functools import cache
from types import ModuleType

import numpy as np
import scipy.sparse

from trainlets.dictionary.norms import energies, reciprocal
from trainlets.dictionary.wavelets import WaveletBasis
from trainlets.kernels.checks import checked_array
from trainlets.kernels.layouts import Array, Move
from trainlets.learning.colour_start import favour_strong_cosines
from trainlets.learning.new_atoms import cosine_atoms, random_atoms
from trainlets.learning.training_state import Batch, Training
from trainlets.pursuit.lasso import is_positive
from trainlets.runtime.sampling import evenly_spaced

_SAMPLE = 256
_MAX_OVERLAP = 0.9
# A shorter signal has little left of a tone, once its mean is gone.
_FOR_TONES = 8
# An outlier has this many times the norm that a hundredth of the latest examples reach.
_OUTLIER, _LATEST = 5.0, 1024
_NORMS_NOTE = "adaptive step: latest norms"


class AdaptiveStep:
    """Atom j moves by η·Σᵢ wᵢxᵢⱼΦᵀrᵢ / eⱼ, where eⱼ is a running mean of Σᵢ wᵢxᵢⱼ².

    What thresholding cuts from an atom stays in its memory, so a weak entry that batch after batch
    agrees on gets in, while one batch's noise does not. Examples that are fitted badly get a
    smaller weight w, so that a few cluttered ones do not take over. Every term is a ratio, so the
    data's units drop out.
    """

    clearing = "keep"

    def __init__(self, rate: float = 0.5, shrinkage: float = 0.3) -> None:
        self.rate, self.shrinkage = rate, shrinkage

    def start(self, training: Training) -> scipy.sparse.csr_array:
        """The single wavelets of highest mean energy, in both signs if codes have only one.

        Once those run out, signals get tones, which wavelets suit worst, and images random atoms.
        """
        basis, device = training.basis, training.device
        sample = training.examples.read(evenly_spaced(len(training.examples), _SAMPLE)).rows
        norms = np.linalg.norm(sample, axis=1)
        sample *= np.sqrt(_trust(np, norms, norms))[:, None]
        energy = device.download((basis.analyze(device.upload(sample)) ** 2).sum(0))
        energy = favour_strong_cosines(energy, basis.wavelets)
        usable = np.flatnonzero(distinct_wavelets(basis.wavelets))
        best = usable[np.argsort(-energy[usable], kind="stable")[: training.n_atoms]]
        singles = scipy.sparse.eye_array(len(energy), format="csr")[best]
        if is_positive(training.pursuit):
            singles = scipy.sparse.kron(singles, [[1], [-1]], format="csr")[: training.n_atoms]
        parts = [singles]
        if left := training.n_atoms - singles.shape[0]:
            is_signal = len(basis.wavelets.shape) == 1 and basis.wavelets.n_features >= _FOR_TONES
            parts.append((cosine_atoms if is_signal else random_atoms)(training, left))
        return scipy.sparse.vstack(parts, format="csr")

    def move(self, training: Training, batch: Batch) -> Move:
        device, xp, dictionary = training.device, training.device.xp, training.dictionary
        earlier = training.notes.get(_NORMS_NOTE, batch.norms[:0]).reshape(-1)
        training.notes[_NORMS_NOTE] = latest = xp.concatenate([earlier[-_LATEST:], batch.norms])
        trust = _trust(xp, batch.norms, latest)
        misfit = energies(device, batch.residuals) * trust
        weights = trust * (misfit * reciprocal(xp, misfit.mean()) + 0.05) ** -0.7
        weighted = batch.codes * weights[:, None]
        usage = (weighted * batch.codes).sum(0)
        rate = self._rate(training, len(misfit))
        # No atom may go past the best fit to its own batch.
        inverse = reciprocal(xp, xp.maximum(self._usual(training, usage), rate * usage))
        # How far each atom goes towards that fit, and so how much of its memory is out of date.
        share = rate * usage * inverse

        # Entries no larger than their own noise are pulled towards zero.
        noise = xp.sqrt(misfit.mean() / batch.residuals.shape[1] * inverse)
        signs = dictionary.atoms._replace(values=xp.sign(dictionary.atoms.values))
        pull = device.scale(signs, self.shrinkage * share * noise).values
        pulled = dictionary.atoms.values - pull

        errors = training.basis.analyze(batch.residuals)
        errors *= device.upload(distinct_wavelets(training.basis.wavelets))
        decay = (1 - share) * reciprocal(xp, dictionary.norms)
        return Move(
            decay, rate * weighted * inverse, errors, usage > 0, absorbs=True, values=pulled
        )

    def _rate(self, training: Training, batch_size: int) -> float:
        """η. Many atoms that all move to fit a few examples overshoot together."""
        first = self.rate * min(1, batch_size / training.n_atoms) ** 0.5
        if training.progress is None:
            return first / (1 + training.steps_done / 50) ** 0.5
        return first * (1 - training.progress)

    def _usual(self, training: Training, usage: Array) -> Array:
        """The running mean of `usage`, drawn a little towards the typical atom's."""
        xp, earlier = training.device.xp, training.notes.get("usage", usage)
        earlier = checked_array(
            training.device, earlier, usage.shape, training.basis.dtype, "usage"
        )
        mean = earlier + max(0.1, 1 / (training.steps_done + 1)) * (usage - earlier)
        training.notes["usage"] = mean
        typical = _median(xp, mean) + 1e-4 * mean.mean()
        return (mean + 0.02 * typical) ** 0.8 * typical**0.2


def _median(xp: ModuleType, values: Array) -> Array:
    """`xp.quantile` would take a twentieth of a step on patches."""
    ranked = values[xp.argsort(values)]
    low, high = ranked[(len(values) - 1) // 2], ranked[len(values) // 2]
    return high - (high - low) / 2


def _trust(xp: ModuleType, norms: Array, among: Array) -> Array:
    """The share of each example's energy that counts: all, unless it is an outlier.

    One hot pixel can outweigh a whole sweep, and would stay in the running means.
    """
    rank = max(0, len(among) - 2 - len(among) // 100)
    # A slice, since an index would make the host wait for the device.
    limit = _OUTLIER * among[xp.argsort(among)[rank : rank + 1]]
    outlier = (norms > limit) & (limit > 0)
    return xp.where(outlier, (limit * reciprocal(xp, norms)) ** 2, xp.ones_like(norms))


@cache
def distinct_wavelets(basis: WaveletBasis) -> np.ndarray:
    """Which wavelets are not near copies of a coarser one.

    Cropping leaves many at the borders. They would all take the same gradient, and so multiply the
    step there and use up an atom's entries.
    """
    masks = []
    for gram in basis.factor_grams:
        alike = (abs(gram) > _MAX_OVERLAP).tocsr()
        kept = np.zeros(gram.shape[0], bool)
        for wavelet, others in enumerate(np.split(alike.indices, alike.indptr[1:-1])):
            kept[wavelet] = not kept[others].any()
        masks.append(kept)
    return np.outer(*masks).ravel()
