"""A dictionary knows its atoms' shape, and all that uses it goes by that."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from oracles import smooth_images
from sklearn.base import clone

import trainlets as tl

WIDE = smooth_images(200, (4, 16))


def learn(examples, **options):
    return tl.KSVD(24, 3, max_iter=3, random_state=0).fit(examples, **options)


def test_images_teach_the_same_atoms_as_their_rows_and_the_shape_is_saved(tmp_path):
    mask = np.random.default_rng(0).random(WIDE.shape) < 0.8
    flat = learn(WIDE.reshape(200, 64), mask=mask.reshape(200, 64))
    for model in (learn(WIDE, mask=mask), learn(np.ma.masked_array(WIDE, ~mask))):
        assert_array_equal(model.components_, flat.components_)
    tl.save(model, tmp_path / "m.npz")
    model = tl.load(tmp_path / "m.npz")
    assert model.inverse_transform(model.transform(WIDE)).shape == WIDE.shape
    assert flat.inverse_transform(flat.transform(WIDE)).shape == (200, 64)
    tl.save(model.dictionary_, tmp_path / "d.npz")
    assert_array_equal(tl.load(tmp_path / "d.npz").atoms, flat.components_.reshape(24, 4, 16))


def test_patches_that_are_read_on_demand_give_their_shape():
    assert learn(tl.RandomPatches(WIDE, (2, 5), 100, 0)).dictionary_.atom_shape == (2, 5)


def test_restoration_uses_windows_of_the_atoms_shape(device):
    model = learn(WIDE)
    image = 5 * model.dictionary_.atoms[7] + 100
    assert_allclose(tl.reconstruct(image, model, 1, device=device), image)


def test_signals_of_another_shape_are_refused_though_their_length_fits():
    square = WIDE.reshape(200, 8, 8)
    model = learn(WIDE)
    for call in (
        lambda: model.transform(square),
        lambda: tl.sparse_encode(square, model),
        lambda: tl.sparse_encode(square, WIDE),
        lambda: model.dictionary_.correlate(square),
        lambda: tl.KSVD(dict_init=model).fit(square),
    ):
        with pytest.raises(ValueError, match=r"\(8, 8\), but the atoms are \(4, 16\)"):
            call()


def test_restoration_does_not_read_colour_atoms_as_a_row():
    random = np.random.default_rng(0)
    colour, photo = random.random((100, 8, 8, 3)), random.random((200, 200))
    with pytest.raises(ValueError, match=r"\(8, 8, 3\), but must be gray"):
        tl.denoise(photo, colour)
    with pytest.raises(ValueError, match="flat rows of 192 values"):
        tl.denoise(photo, learn(colour.reshape(100, 192)))


def test_flat_atoms_are_read_as_squares_but_not_in_silence():
    squares = smooth_images(200, (8, 8))
    with pytest.warns(UserWarning, match="read as 8×8"):
        found = tl.reconstruct(squares[:3], learn(squares.reshape(200, 64)))
    assert_array_equal(found, tl.reconstruct(squares[:3], learn(squares)))


def test_sparse_and_dense_dictionaries_answer_alike():
    sparse = tl.OSDL(20, 8, 3, n_sweeps=1, random_state=0).fit(WIDE).dictionary_
    atoms, codes = sparse.to_dense(), np.random.default_rng(0).standard_normal((3, 20))
    for dictionary in (sparse, tl.DenseDictionary(atoms.reshape(20, 4, 16))):
        assert (dictionary.shape, dictionary.atom_shape) == ((20, 64), (4, 16))
        assert_allclose(dictionary.to_dense([5, 2]), atoms[[5, 2]])
        assert_allclose(dictionary.gram(3), atoms[3:4] @ atoms.T, atol=1e-9)
        assert_allclose(dictionary.gram(), atoms @ atoms.T, atol=1e-9)
        assert_allclose(dictionary.synthesize(codes), codes @ atoms, atol=1e-9)
        assert_allclose(dictionary.correlate(WIDE), WIDE.reshape(200, 64) @ atoms.T, atol=1e-9)


def test_a_failed_fit_leaves_the_atoms_their_shape():
    model = learn(WIDE)
    with pytest.raises(ValueError, match="NaN"):
        model.fit(np.full((9, 8, 8), np.nan))
    assert model.dictionary_.atom_shape == (4, 16)


def test_a_clone_starts_from_the_same_model():
    model = tl.KSVD(max_iter=1, dict_init=learn(WIDE), random_state=0)
    assert_array_equal(clone(model).fit(WIDE).components_, model.fit(WIDE).components_)
