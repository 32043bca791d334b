"""What a user's own part returns is checked before a kernel reads it."""

import numba
import numpy as np
import pytest
import scipy.sparse
from oracles import smooth_images

import trainlets as tl
from trainlets.kernels.cpu.vectors.selection import select_largest
from trainlets.learning.clearing import WorstExampleClearing
from trainlets.learning.steps import PublishedStep
from trainlets.learning.thresholding import AtomwiseThresholding
from trainlets.pursuit.methods import MatchingPursuit, SubspacePursuit

IMAGES = smooth_images(40, (8, 8)).astype(np.float32)


def fit(**settings):
    settings = {"update": "published", "batch_size": 20, "n_sweeps": 2} | settings
    return tl.OSDL(10, 6, 3, random_state=0, **settings).fit(IMAGES)


class Altered(PublishedStep):
    def __init__(self, **changes):
        super().__init__()
        self.changes = changes

    def start(self, training):
        return self.changes.get("start", lambda atoms: atoms)(super().start(training))

    def move(self, training, batch):
        move = super().move(training, batch)
        changes = {name: change for name, change in self.changes.items() if name != "start"}
        return move._replace(**{name: f(getattr(move, name)) for name, f in changes.items()})


def thresholding(name, change):
    def threshold(training, move):
        atoms = AtomwiseThresholding()(training, move)
        return atoms._replace(**{name: change(getattr(atoms, name))})

    return threshold


def far_indices(dictionary, problem, goal):
    (codes,) = MatchingPursuit()(dictionary, problem, goal)
    return [codes._replace(indices=codes.indices + 10**6)]


def wide_atoms(training, signals):
    training.replace(np.arange(2), scipy.sparse.eye_array(2, 10**6, k=10**5))


@pytest.mark.parametrize(
    ("part", "cause"),
    [
        ({"update": Altered(start=lambda atoms: atoms[:5])}, "must have shape"),
        ({"update": Altered(start=lambda atoms: atoms * np.nan)}, "finite"),
        ({"update": Altered(rows=lambda rows: rows[:, :5])}, "move's rows"),
        ({"update": Altered(weights=lambda weights: weights.T)}, "move's weights"),
        ({"update": Altered(decay=lambda decay: 0.9)}, "move's decay"),
        ({"update": Altered(weights=lambda weights: weights * np.nan)}, "diverged"),
        ({"update": PublishedStep(momentum=np.inf)}, "diverged"),
        ({"update": Altered(moved=lambda moved: moved[:1])}, "moved"),
        ({"thresholding": thresholding("indices", lambda indices: indices + 10**6)}, "index"),
        ({"thresholding": thresholding("indptr", lambda indptr: indptr * 99)}, "indptr"),
        ({"pursuit": far_indices}, "from 0 to 9"),
        ({"clearing": wide_atoms}, "new atoms have shape"),
        ({"clearing": WorstExampleClearing(), "min_uses": 5}, "min_uses has no effect"),
        ({"pursuit": SubspacePursuit(), "sp_cg_iter": 5}, "sp_cg_iter has no effect"),
    ],
)
def test_a_faulty_part_is_named(part, cause, device):
    with pytest.raises(ValueError, match=cause):
        fit(**part, device=device)


def test_infinite_entries_do_not_overfill_an_atom():
    values = np.full(40, np.inf)
    chosen, sizes = np.empty(40, np.int32), np.empty(40)
    assert numba.njit(lambda *arrays: select_largest(*arrays, 3, 0.0))(chosen, sizes, values) == 3


def test_a_move_may_come_in_any_precision_and_layout():
    loose = Altered(rows=lambda rows: np.asfortranarray(rows, np.float64))
    assert np.array_equal(fit(update=loose).dictionary_.to_dense(), fit().dictionary_.to_dense())


def test_the_built_in_parts_read_no_atoms_back_during_a_step(monkeypatch):
    checks = []
    monkeypatch.setattr(
        "trainlets.learning.training_state.checked_atoms",
        lambda _, atoms, *__: checks.append(1) or atoms,
    )
    fit(update="adaptive")
    assert len(checks) == 1
