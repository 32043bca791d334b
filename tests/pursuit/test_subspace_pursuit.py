import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import random_dictionary, subspace_pursuit

import trainlets as tl


@pytest.mark.parametrize("source", ["gram", "dense", "sparse"])
@pytest.mark.parametrize(("cg_iter", "max_iter"), [(None, 100), (4, 100), (4, 1)])
def test_subspace_pursuit_matches_figure_3(source, cg_iter, max_iter, device):
    dictionary = random_dictionary((14, 15), 260, 30)
    atoms, signals = dictionary.to_dense(), np.random.default_rng(0).standard_normal((4, 210))
    codes = tl.sparse_encode(
        signals, atoms if source == "dense" else dictionary, 21, method="sp",
        use_gram=source == "gram", cg_iter=cg_iter or 200, max_iter=max_iter, device=device,
    )  # fmt: skip
    expected = [subspace_pursuit(signal, atoms, 21, cg_iter, max_iter) for signal in signals]
    assert_allclose(codes.toarray(), expected, atol=1e-8)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("masked", [False, True])
def test_planted_codes_are_recovered(masked, dtype, device):
    rng = np.random.default_rng(1)
    atoms = (rng.standard_normal((200, 120)) * rng.uniform(0.1, 10, (200, 1))).astype(dtype)
    planted = np.zeros((20, 200), dtype)
    for code in planted:
        support = rng.choice(200, 8, replace=False)
        code[support] = rng.choice([-1, 1], 8) / np.linalg.norm(atoms[support], axis=1)
    mask = rng.random((20, 120)) < 0.8 if masked else None
    codes = tl.sparse_encode(planted @ atoms, atoms, 8, method="sp", mask=mask, device=device)
    assert_allclose(codes.toarray(), planted, rtol=1e-3)


def test_options_of_omp_are_refused():
    with pytest.raises(ValueError, match="max_error"):
        tl.sparse_encode(np.eye(3), np.eye(3), max_error=0.1, method="sp")
