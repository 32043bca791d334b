import json
from contextlib import suppress

import numpy as np
import pytest
from oracles import random_dictionary, smooth_images

import trainlets as tl
from trainlets.pursuit.methods import MatchingPursuit
from trainlets.runtime.atomic_files import atomic_write

ROWS = smooth_images(80, (6, 8)).astype(np.float32).reshape(80, -1)


@pytest.mark.parametrize(
    "make",
    [
        lambda: tl.OSDL(12, 9, 3, image_shape=(6, 8), random_state=np.random.RandomState(0)),
        lambda: tl.KSVD(12, 3, max_iter=2, dict_init=ROWS[:12]),
        lambda: tl.SizeReducingKSVD(12, 3, max_iter=2),
    ],
)
def test_a_loaded_estimator_codes_as_the_saved_one_did(make, tmp_path):
    model = make().fit(ROWS)
    tl.save(model, tmp_path / "no suffix")
    loaded = tl.load(tmp_path / "no suffix")
    assert type(loaded) is type(model)
    assert np.array_equal(loaded.transform(ROWS).toarray(), model.transform(ROWS).toarray())


@pytest.mark.parametrize("update", ["published", "adaptive"])
def test_a_loaded_model_goes_on_learning(update, tmp_path):
    model = tl.OSDL(12, 9, 3, image_shape=(6, 8), batch_size=20, update=update, random_state=0).fit(
        ROWS
    )
    tl.save(model, tmp_path / "model.npz")
    loaded = tl.load(tmp_path / "model.npz").partial_fit(ROWS)
    assert np.array_equal(
        loaded.dictionary_.to_dense(), model.partial_fit(ROWS).dictionary_.to_dense()
    )
    assert loaded.history_["step"].tolist() == list(range(1, 25))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_a_dictionary_comes_back_bit_for_bit(dtype, tmp_path):
    dictionary = random_dictionary((9, 7), 30, 11, dtype=dtype)
    tl.save(dictionary, tmp_path / "atoms.npz")
    loaded = tl.load(tmp_path / "atoms.npz")
    assert loaded.basis == dictionary.basis and loaded.dtype == dtype
    assert (loaded.coefficients != dictionary.coefficients).nnz == 0


def test_a_file_cannot_choose_code_to_import(tmp_path):
    tl.save(tl.OSDL(5, 4, 2, pursuit=MatchingPursuit()).fit(ROWS), tmp_path / "model.npz")
    loaded = tl.load(tmp_path / "model.npz")
    with pytest.raises(ValueError, match="set_params"):
        loaded.transform(ROWS)
    assert loaded.set_params(pursuit="ormp").transform(ROWS).shape == (80, 6)


def test_files_that_cannot_be_read_say_why(tmp_path):
    path = tmp_path / "model.npz"
    tl.save(random_dictionary((9, 7), 3, 2), path)
    whole, arrays = path.read_bytes(), dict(np.load(path))
    newer = json.dumps(json.loads(str(arrays["header"])) | {"version": 99})
    for spoil, cause in [
        (lambda: path.write_bytes(whole[:-40]), "damaged"),
        (lambda: path.write_bytes(b""), "not a trainlets model"),
        (lambda: np.savez(path, **arrays | {"header": newer}), "version 99"),
        (lambda: np.savez(path, **arrays | {"dictionary.data": np.array([print])}), "pickle"),
        (lambda: np.savez(path, **arrays | {"dictionary.indices": np.full(6, 10**6)}), "damaged"),
    ]:
        spoil()
        with pytest.raises(ValueError, match=cause):
            tl.load(path)


@pytest.mark.parametrize(
    ("learner", "name", "spoil"),
    [
        ("OSDL", "fitted.dictionary_.indptr", lambda indptr: np.where(indptr == 4, 10**9, indptr)),
        ("OSDL", "fitted.dictionary_.indptr", lambda indptr: np.array([0, 10**9, 0, 0, 0, 0])),
        ("OSDL", "fitted.dictionary_.indices", lambda indices: -indices),
        ("OSDL", "fitted.atom_norms_", lambda norms: norms * np.nan),
        ("OSDL", "fitted.notes_.usage", lambda usage: usage.astype(str)),
        ("OSDL", "fitted.history_.step", lambda steps: steps[:0]),
        ("OSDL", "header", lambda text: text.replace('"seed_"', '"transform"')),
        ("OSDL", "header", lambda text: text.replace('"verbose"', '"checkpoint"')),
        ("OSDL", "header", lambda text: text.replace('"dict": {', '"dict": 1, "was": {', 1)),
        ("KSVD", "fitted.components_", lambda atoms: atoms[:, 1:]),
        ("KSVD", "fitted.components_", lambda atoms: atoms * np.nan),
        ("KSVD", "header", lambda text: text.replace('"n_nonzero_coefs_"', '"count_"')),
    ],
)
def test_a_damaged_model_is_refused_when_it_is_loaded(learner, name, spoil, tmp_path):
    tl.save(getattr(tl, learner)(5, 4, random_state=0).fit(ROWS), path := tmp_path / "model.npz")
    arrays = dict(np.load(path))
    arrays["header"] = str(arrays["header"])
    np.savez(path, **arrays | {name: spoil(arrays[name])})
    with pytest.raises(ValueError, match=r"model\.npz is damaged"):
        tl.load(path)


def test_no_flipped_byte_gives_another_kind_of_error(tmp_path):
    tl.save(dictionary := random_dictionary((4, 4), 3, 2), path := tmp_path / "model.npz")
    whole = path.read_bytes()
    for place in range(0, len(whole), 3):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x41]) + whole[place + 1 :])
        with suppress(ValueError):
            assert (tl.load(path).coefficients != dictionary.coefficients).nnz == 0


def test_a_failed_write_leaves_the_old_file(tmp_path):
    path = tmp_path / "model.npz"
    path.write_text("old")
    with pytest.raises(OSError), atomic_write(path) as file:
        file.write(b"new")
        raise OSError("disk full")
    with pytest.raises(ValueError, match="not fitted"):
        tl.save(tl.OSDL(), path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["old"]


def test_a_pruned_model_codes_but_does_not_learn_on(tmp_path):
    model = tl.OSDL(5, 4, 2, random_state=0).fit(ROWS)
    whole = model.dictionary_
    model.dictionary_ = tl.SparseDictionary(whole.basis, whole.coefficients[:3])
    tl.save(model.set_params(n_components=3), tmp_path / "model.npz")
    loaded = tl.load(tmp_path / "model.npz")
    assert loaded.transform(ROWS).shape == (len(ROWS), 4)
    with pytest.raises(ValueError, match="atom_norms_"):
        loaded.partial_fit(ROWS)
    loaded.atom_norms_ = loaded.atom_norms_[:3]
    with pytest.raises(ValueError, match="usage"):
        loaded.partial_fit(ROWS)
