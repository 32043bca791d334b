import numpy as np
import pytest
import scipy.sparse
from numpy.testing import assert_allclose
from oracles import basis_matrix, greedy, random_dictionary, smooth_images

import trainlets as tl
from trainlets.dictionary.resident import ResidentBasis
from trainlets.kernels.device import get_device
from trainlets.learning.clearing import PostClearing, RandomClearing, WorstExampleClearing
from trainlets.learning.training_data import Examples
from trainlets.learning.training_state import Training
from trainlets.pursuit.methods import MatchingPursuit
from trainlets.study.original import OriginalClearing, OriginalStep

SHAPE = (12, 12)
IMAGES = smooth_images(40, SHAPE)


def training_with_twins(device="cpu", use_gram=True):
    """Atoms 1 and 5 are alike, as are 2 and 7. Atoms 3 and 7 are unused."""
    dictionary = random_dictionary(SHAPE, 10, 15)
    basis = ResidentBasis(dictionary.basis, get_device(device), np.float64)
    training = Training(
        basis, 10, 15, 6, MatchingPursuit(False), use_gram, 0, Examples(IMAGES, None, np.float64)
    )
    rows = dictionary.coefficients.toarray()
    rows[5], rows[7] = -3 * rows[1], rows[2]
    training.set_atoms(basis.upload(scipy.sparse.csr_array(rows)))
    training.uses[:] = [9, 2, 9, 0, 9, 8, 9, 0, 9, 9]
    training.memory += 1
    return training


def atoms_of(training):
    return training.basis.download(training.atoms) @ basis_matrix(SHAPE).T


def clear(clearing, training, batch_size):
    before = atoms_of(training)
    signals = training.examples.read(np.arange(batch_size))
    count = clearing(training, training.upload(signals))
    changed = np.flatnonzero((atoms_of(training) != before).any(axis=1))
    assert count == len(changed)
    return changed.tolist(), before, signals.rows


@pytest.mark.parametrize("use_gram", [True, False])
@pytest.mark.parametrize(("clearing", "count"), [(WorstExampleClearing(), 3), (PostClearing(), 6)])
def test_unused_atoms_and_one_of_each_pair_become_the_worst_examples(
    clearing, count, use_gram, device
):
    training = training_with_twins(device, use_gram)
    changed, before, batch = clear(clearing, training, 20)
    assert changed == [1, 3, 7]
    errors = [np.linalg.norm(y - greedy(y, before, count) @ before) for y in batch]
    wavelets = basis_matrix(SHAPE).T
    expected = [greedy(y, wavelets, 15) @ wavelets for y in batch[np.argsort(errors)[::-1][:3]]]
    assert_allclose(atoms_of(training)[changed], expected, atol=1e-6)
    assert (
        np.flatnonzero(~training.device.download(training.memory).any(axis=1)).tolist() == changed
    )


def test_an_exhausted_batch_is_followed_by_other_examples():
    training = training_with_twins()
    changed, _, _ = clear(WorstExampleClearing(), training, 1)
    assert np.linalg.matrix_rank(atoms_of(training)[changed]) == 3


def test_thresholds_are_settings():
    assert clear(RandomClearing(min_uses=3, max_similarity=1.1), training_with_twins(), 5)[0] == [
        1,
        3,
        7,
    ]
    assert clear(RandomClearing(min_uses=0, max_similarity=1.1), training_with_twins(), 5)[0] == []


def test_a_subset_is_drawn_anew_each_time():
    training, subsets = training_with_twins(), set()
    training.uses[:] = 0
    for training.steps_done in range(5):
        subsets.add(tuple(WorstExampleClearing(subset=4).select(training)))
    assert {len(subset) for subset in subsets} == {4} and len(subsets) > 1


def test_variant_a_replaces_both_of_a_pair_and_repeats_an_example():
    training = training_with_twins()
    OriginalStep().move(training, training.code(training.examples.read(np.arange(5))))
    training.uses[:] = 9
    changed, _, _ = clear(OriginalClearing(), training, 2)
    assert changed == [1, 2, 3, 5, 7]
    assert np.linalg.matrix_rank(atoms_of(training)[changed]) == 2
    assert OriginalStep().used(np.array([[1.0, 1], [-1, 1]])).tolist() == [False, True]


@pytest.mark.parametrize(
    ("n_sweeps", "per_sweep", "expected"),
    [(3, 1, [4, 8]), (2, 2, [2, 4]), (1, 2, [2]), (1, 1, []), (0.5, 4, [1]), (2, 0, [])],
)
def test_no_clearing_in_the_last_of_several_sweeps_nor_at_the_end(n_sweeps, per_sweep, expected):
    steps = []

    def clearing(training, signals):
        steps.append(training.steps_done)
        return 0

    tl.OSDL(
        8, 5, 2, batch_size=10, n_sweeps=n_sweeps, clearings_per_sweep=per_sweep, clearing=clearing
    ).fit(IMAGES)
    assert steps == expected
