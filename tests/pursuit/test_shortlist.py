import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import greedy, shortlist, smooth_images

import trainlets as tl
from trainlets.pursuit.methods import ShortlistPursuit


def coherent(n_atoms, n_features, n_signals=3):
    """Unit atoms that share a few directions, so that a list does miss the best atom."""
    random = np.random.default_rng(n_atoms)
    atoms = random.standard_normal((n_atoms, n_features)) / np.arange(1, n_features + 1) ** 0.7
    signals = random.standard_normal((n_signals, n_features))
    return signals, atoms / np.linalg.norm(atoms, axis=1, keepdims=True)


def encode(signals, atoms, count=None, **options):
    options = {"method": "shortlist", "use_gram": True} | options
    return tl.sparse_encode(signals, atoms, count, **options).toarray()


@pytest.mark.parametrize("size", [(300, 80, 45), (700, 300, 260)], ids=str)
def test_the_code_is_that_of_plain_projections(size, device):
    (signals, atoms), count = coherent(*size[:2], n_signals=2), size[2]
    rounds = ShortlistPursuit()._rounds(count)
    expected = [shortlist(signal, atoms, count, *rounds) for signal in signals]
    codes = encode(signals, atoms, count, device=device)
    assert_allclose(codes, expected, atol=1e-6)
    assert not np.allclose(codes, encode(signals, atoms, count, method="ormp"), atol=1e-3)


@pytest.mark.parametrize("options", [{}, {"ridge": 0.1}, {"min_score": 1.2}, {"weights": 1}])
def test_a_list_that_holds_every_atom_gives_the_exact_code(options, device):
    signals, atoms = coherent(60, 40)
    if "weights" in options:
        options = {"weights": np.linspace(0.2, 2, 60)}
    expected = [greedy(signal, atoms, 25, True, **options) for signal in signals]
    assert_allclose(encode(signals, atoms, 25, device=device, **options), expected, atol=1e-7)


def test_each_signal_stops_at_its_own_error(device):
    signals, atoms = coherent(300, 80, 4)
    bounds = np.linalg.norm(signals, axis=1) * [1.1, 0.9, 0.5, 0.1]
    codes = encode(signals, atoms, max_error=bounds, device=device)
    assert (np.linalg.norm(signals - codes @ atoms, axis=1) <= bounds).all()
    assert not codes[0].any()
    for signal, code, bound in zip(signals[1:], codes[1:], bounds[1:], strict=True):
        fewer = encode([signal], atoms, np.count_nonzero(code) - 1, device=device)
        assert np.linalg.norm(signal - fewer @ atoms) > bound


@pytest.mark.parametrize("recursive", [True, False])
def test_signals_that_stop_in_different_rounds_do_not_disturb_each_other(recursive, device):
    signals, atoms = coherent(300, 80, 6)
    method, least = ShortlistPursuit(recursive), np.linspace(0.2, 1.4, 6)
    together = encode(signals, atoms, 45, method=method, min_score=least, device=device)
    assert len(set(np.count_nonzero(together, axis=1))) > 3
    for signal, score, code in zip(signals, least, together, strict=True):
        assert_allclose(
            code, encode([signal], atoms, 45, method=method, min_score=score)[0], atol=1e-7
        )


def test_a_path_holds_the_codes_of_separate_calls(device):
    signals, atoms = coherent(300, 80)
    path = tl.sparse_encode_path(signals, atoms, [5, 31, 50], method="shortlist", device=device)
    for count, codes in zip([5, 31, 50], path, strict=True):
        assert_allclose(codes.toarray(), encode(signals, atoms, count), atol=1e-7)


def test_a_list_full_of_copies_does_not_end_the_pursuit(device):
    signals, single = coherent(10, 30)
    codes = encode(signals, atoms := np.repeat(single, 200, axis=0), 20, device=device)
    assert_allclose(codes @ atoms, np.linalg.lstsq(single.T, signals.T)[0].T @ single, atol=1e-7)


def test_without_the_gram_matrix_the_code_is_exact(device):
    signals, atoms = coherent(300, 80)
    expected = [greedy(signal, atoms, 45, True) for signal in signals]
    assert_allclose(encode(signals, atoms, 45, use_gram=False, device=device), expected, atol=1e-7)


def test_threads_change_nothing():
    signals, atoms = map(np.float32, coherent(700, 300, 40))
    assert_array_equal(*(encode(signals, atoms, 150, n_jobs=n) for n in (1, 2)))


@pytest.mark.parametrize(("count", "chosen"), [(99, "ormp"), (100, "shortlist")])
def test_training_takes_it_for_long_codes_and_still_tests_and_transforms_exactly(count, chosen):
    images = smooth_images(24, (20, 20)) + np.random.default_rng(0).random((24, 20, 20))

    def fit(**settings):
        model = tl.OSDL(1000, 8, count, batch_size=8, n_sweeps=1, random_state=0, **settings)
        return model.fit(images, test=images[:4])

    default, named = fit(), fit(pursuit=chosen, test_pursuit="ormp")
    assert_array_equal(default.dictionary_.to_dense(), named.dictionary_.to_dense())
    assert default.history_["test_rmse"][-1] == named.history_["test_rmse"][-1]
    exact = named.set_params(pursuit="ormp").transform(images[:4])
    assert_array_equal(default.transform(images[:4]).toarray(), exact.toarray())
