import numpy as np
import pytest
from numpy.testing import assert_allclose

import trainlets as tl
from trainlets.kernels.layouts import Codes
from trainlets.pursuit.methods import MatchingPursuit, SubspacePursuit

rng = np.random.default_rng(0)
SIGNALS, ATOMS = rng.standard_normal((6, 24), np.float32), rng.standard_normal((50, 24))
WEIGHTS = rng.random(50)


@pytest.mark.parametrize(
    ("name", "method", "options"),
    [
        ("omp", MatchingPursuit(False), {"weights": WEIGHTS}),
        ("ormp", MatchingPursuit(), {"max_error": 4.0}),
        ("sp", SubspacePursuit(), {"max_iter": 0, "cg_iter": 1}),
    ],
)
def test_an_object_takes_options_as_its_name_does(name, method, options):
    codes = tl.sparse_encode(SIGNALS, ATOMS, 6, method=method, **options).toarray()
    assert_allclose(codes, tl.sparse_encode(SIGNALS, ATOMS, 6, method=name, **options).toarray())
    assert not np.allclose(codes, tl.sparse_encode(SIGNALS, ATOMS, 6, method=method).toarray())


def giving(indices, values):
    return lambda *_: [Codes(np.tile(indices, (6, 1)), np.tile(values, (6, 1)))]


@pytest.mark.parametrize(
    ("method", "options", "cause"),
    [
        (SubspacePursuit(), {"max_error": 1}, "need method"),
        (SubspacePursuit(), {"weights": WEIGHTS}, "need method"),
        (SubspacePursuit(max_iter=5), {"max_iter": 6}, "max_iter cannot be given"),
        (MatchingPursuit(weights=WEIGHTS), {"weights": WEIGHTS[::-1]}, "weights cannot be given"),
        (giving([0], [1.0]), {"weights": WEIGHTS}, "weights cannot be given"),
        (MatchingPursuit(weights=np.ones(10**4)), {}, "weights must be one number or 50"),
        (giving([50], [1.0]), {}, "from 0 to 49"),
        (giving([-1], [1.0]), {}, "from 0 to 49"),
        (giving([3, 3], [1.0, 2]), {}, "twice"),
        (giving([3, 4], [1.0]), {}, "shape"),
        (giving([3], [np.nan]), {}, "NaN"),
        (
            lambda d, problem, goal: MatchingPursuit()(d, problem, goal._replace(counts=[0])),
            {},
            "0",
        ),
    ],
)
def test_what_cannot_be_obeyed_is_refused(method, options, cause, device):
    with pytest.raises(ValueError, match=cause):
        tl.sparse_encode(SIGNALS, ATOMS, 2, method=method, device=device, **options)


def test_an_empty_slot_may_hold_any_index(device):
    codes = tl.sparse_encode(SIGNALS, np.eye(24), 2, method=giving([-1, 7], [0, 1]), device=device)
    assert_allclose(codes.toarray(), np.outer(np.linalg.norm(SIGNALS, axis=1), np.eye(24)[7]), 1e-6)
