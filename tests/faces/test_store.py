import json
import pickle
import shutil

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from trainlets.faces.store.reading import Faces, load_faces, shard_path


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    """300 random faces in uneven shards, one of them empty, and the same as an array."""
    folder = tmp_path_factory.mktemp("sharded")
    (folder / "shards").mkdir()
    pixels = np.random.default_rng(0).integers(256, size=(300, 128, 128), dtype=np.uint8)
    starts = np.array([0, 7, 7, 160, 300])
    for shard, part in enumerate(np.split(pixels, starts[1:-1])):
        np.save(shard_path(folder, shard), part)
    return Faces(folder, "hash", starts, np.arange(300)), pixels


@settings(max_examples=40, derandomize=True, deadline=None)
@given(st.integers(-300, 299) | st.slices(300) | st.lists(st.integers(-300, 299), max_size=200))
def test_indexing_matches_an_array(sharded, key):
    faces, pixels = sharded
    np.testing.assert_array_equal(faces[key], pixels[key], strict=True)


@pytest.mark.parametrize("key", [(3, 5), (slice(4), slice(9), 2), np.arange(300) % 7 == 0, ...])
def test_pixels_and_masks_index_as_in_an_array(sharded, key):
    faces, pixels = sharded
    np.testing.assert_array_equal(faces[key], pixels[key], strict=True)


def test_an_index_past_the_end_is_an_error(sharded):
    with pytest.raises(IndexError):
        sharded[0][[0, 300]]


def test_a_mirrored_subset_pairs_each_face_with_its_copy(sharded):
    faces, pixels = sharded
    subset = pickle.loads(pickle.dumps(faces.subset([0, 200], mirror=True)))
    expected = [pixels[0], pixels[0, :, ::-1], pixels[200], pixels[200, :, ::-1]]
    np.testing.assert_array_equal(np.asarray(subset), expected)


def test_fingerprints_follow_the_faces_and_their_order(sharded):
    subset = sharded[0].subset
    assert subset([1, 2]).fingerprint == subset(slice(1, 3)).fingerprint
    views = [subset([1, 2]), subset([2, 1]), subset([1, 2], mirror=True), sharded[0]]
    assert len({view.fingerprint for view in views}) == 4


@pytest.mark.parametrize("change", [{"shards": None}, {"shards": ["40"]}, {"recipe": []}])
def test_a_damaged_header_is_named(store, tmp_path, change):
    header = shutil.copytree(store, tmp_path / "copy") / "store.json"
    header.write_text(json.dumps(json.loads(header.read_text()) | change))
    with pytest.raises(ValueError, match=r"store\.json is damaged"):
        load_faces(header.parent)


@pytest.mark.parametrize("rows", [[0, 40], [-1], [0.5], [[0]]])
def test_an_index_of_faces_that_are_not_there_is_named(store, tmp_path, rows):
    np.savez(shutil.copytree(store, tmp_path / "copy") / "index.npz", rows=rows)
    with pytest.raises(ValueError, match=r"index\.npz lists faces"):
        load_faces(tmp_path / "copy")


def test_a_truncated_shard_or_a_newer_format_is_refused(store, tmp_path):
    copy = shutil.copytree(store, tmp_path / "copy")
    assert load_faces(copy).fingerprint == load_faces(store).fingerprint
    shard_path(copy, 0).write_bytes(shard_path(store, 0).read_bytes()[:-1])
    with pytest.raises(ValueError, match=r"000000\.npy is missing or truncated"):
        load_faces(copy)
    (copy / "store.json").write_text(json.dumps({"trainlets_faces": 99}))
    with pytest.raises(ValueError, match="version 99"):
        load_faces(copy)
