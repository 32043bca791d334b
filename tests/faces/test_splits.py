import shutil
from types import SimpleNamespace

import numpy as np
import pytest
from faces.miniatures import encode, group, jpeg, manifest, name_table, portrait, write
from PIL import ImageOps

from trainlets.faces.jobs import describe_split
from trainlets.faces.photos.duplicates import find_copies
from trainlets.faces.photos.people import identify
from trainlets.faces.splits import load_split, make_split
from trainlets.faces.store.build import build_store
from trainlets.faces.store.reading import load_faces
from trainlets.study.report.data_summary import describe_data


def photos_of(store, indices):
    names = {int(row["face"]): row["photo"] for row in manifest(store) if row["face"]}
    return [names[index] for index in indices]


def people_of(store, indices):
    return [name.split("/")[0] for name in photos_of(store, indices)]


@pytest.mark.parametrize("seed", range(5))
def test_a_split_by_person_holds_out_whole_people_and_a_few_faces_of_each(store, seed):
    split = make_split(store, 6, per_person=2, seed=seed)
    test, train = people_of(store, split.test_indices), people_of(store, split.train_indices)
    assert [test.count(person) for person in set(test)] == [2, 2, 2]
    assert not set(test) & set(train)
    assert split.n_train == 25


def test_a_split_by_image_uses_every_face_once(store):
    split = make_split(store, 6, by="image")
    assert sorted([*split.train_indices, *split.test_indices]) == list(range(40))


def test_the_seed_decides_the_split(store):
    first, again, other = (make_split(store, 6, seed=s).train().fingerprint for s in (0, 0, 1))
    assert first == again != other


def test_smaller_sets_nest_in_larger_ones(store):
    split = make_split(store, 6)
    np.testing.assert_array_equal(split.train(5)[:], split.train(20)[:5])
    np.testing.assert_array_equal(split.train(40, mirror=True)[::2], split.train(20)[:])
    np.testing.assert_array_equal(split.test(2)[:], split.test()[:2])


def test_too_few_faces_is_an_error_with_both_numbers(store):
    with pytest.raises(ValueError, match=r"5,150 training faces .* has 30"):
        make_split(store, 6).train(5150)
    with pytest.raises(ValueError, match=r"270 test faces .* 24 of the 40"):
        make_split(store, 270)


def test_a_saved_split_moves_with_its_store_and_notices_another(store, people, tmp_path):
    split = make_split(shutil.copytree(store, tmp_path / "old/store"), 6)
    split.save(tmp_path / "old/results/split.npz")
    moved = (tmp_path / "old").rename(tmp_path / "new")
    assert load_split(moved / "results/split.npz").train().fingerprint == split.train().fingerprint
    build_store([people / "s11"], moved / "store", overwrite=True)
    with pytest.raises(ValueError, match="has changed"):
        load_split(moved / "results/split.npz")


def test_copies_are_dropped_however_they_were_made(tmp_path):
    copies = {
        "same.jpg": jpeg(1),
        "squeezed.jpg": encode(portrait(1), quality=60),
        "larger.png": encode(portrait(1).resize((300, 270)), "PNG"),
        "mirrored.jpg": encode(ImageOps.mirror(portrait(1))),
    }
    others = {"again.jpg": jpeg(1, 3), "stranger.jpg": jpeg(2)}
    photos = write(tmp_path / "photos.zip", {"first.jpg": jpeg(1)} | copies | others)
    faces = build_store([photos], tmp_path / "store")
    assert photos_of(faces.path, range(len(faces))) == ["first.jpg", *others]
    reasons = {row["photo"]: row["reason"] for row in manifest(faces.path) if not row["face"]}
    assert reasons == dict.fromkeys(copies, "a copy of the photo of face 0")


def test_close_hashes_are_copies_only_if_the_faces_agree(store):
    random = np.random.default_rng(0)
    hashes = random.integers(256, size=(500, 32), dtype=np.uint8)
    hashes[[300, 400]] = hashes[[3, 4]]
    hashes[300, :27:3] ^= 1
    one, other = load_faces(store)[[0, 20]]
    faces = {3: one, 300: np.roll(one, 3, axis=0), 4: one, 400: other}
    assert find_copies(hashes, faces.get).tolist() == [[3, 300]]


def test_nobody_is_on_both_sides_through_a_copy_a_group_photo_or_another_collection(tmp_path):
    pair = group({2: (150, 20, 1.7), 9: (10, 60, 1.1)}, (420, 240))
    own = {"ann/1.jpg": jpeg(1), "bo/1.jpg": jpeg(2, 2), "bo/pair.jpg": encode(pair)}
    own |= {"cy/1.jpg": jpeg(3), "cy/shared.jpg": jpeg(4), "di/shared.jpg": jpeg(4)}
    own |= {"di/1.jpg": jpeg(4, 5), "Eve_Lin/1.jpg": jpeg(5)}
    wiki = {"wiki_crop/17/117_1981-05-05_2009.jpg": jpeg(5, 3)}
    wiki["wiki_crop/wiki.mat"] = name_table("wiki", {"17/117_1981-05-05_2009.jpg": "Eve Lin"})
    imdb = {"01/nm01_rm7_1924-9-16_1991.jpg": jpeg(6), "01/nm01_rm8_1924-9-16_1991.jpg": jpeg(6, 4)}
    imdb["02/nm02_rm7_1930-1-1_1991.jpg"] = jpeg(7)
    sources = [write(tmp_path / f"{n}.tar", files) for n, files in enumerate([own, wiki, imdb])]
    store = build_store(sources, tmp_path / "store").path
    assert [r["person"] for r in manifest(store) if r["photo"] == "bo/pair.jpg"] == ["bo", ""]

    eve = {"Eve_Lin/1.jpg", "wiki_crop/17/117_1981-05-05_2009.jpg"}
    withheld = {
        "ann/1.jpg": {"ann/1.jpg"},
        "bo/1.jpg": {"bo/1.jpg", "bo/pair.jpg"},
        "cy/1.jpg": {"cy/1.jpg", "cy/shared.jpg"},
        "di/1.jpg": {"di/1.jpg", "cy/shared.jpg"},
        "01/nm01_rm8_1924-9-16_1991.jpg": set(imdb),
    } | dict.fromkeys(eve, eve)
    everything = {row["photo"] for row in manifest(store) if row["face"]}
    tested = set()
    for seed in range(60):
        split = make_split(store, 1, seed=seed)
        (test,) = photos_of(store, split.test_indices)
        assert everything - set(photos_of(store, split.train_indices)) == withheld[test]
        tested.add(test)
    assert tested == set(withheld)


def test_a_folder_that_holds_every_photo_names_nobody(tmp_path):
    photos = write(tmp_path / "a.zip", {f"holiday/{p}.jpg": jpeg(p) for p in range(1, 7)})
    split = make_split(build_store([photos], tmp_path / "store").path, 4)
    assert (split.n_test, split.n_train, split.by) == (4, 2, "image")


@pytest.mark.parametrize("pattern", ["*", "*/*.jpg"])
def test_a_wildcard_names_the_people_that_their_parent_folder_does(tmp_path, pattern):
    files = {"ann/1.jpg": jpeg(1), "bo/1.jpg": jpeg(2), "bo/2.jpg": jpeg(2, 5), "x.jpg": jpeg(3)}
    files["17/117_1981-05-05_2009.jpg"] = jpeg(4)
    photos = write(tmp_path / "people", files)
    sources = sorted({*photos.glob(pattern), photos / "x.jpg"})
    named = [row["person"] for row in manifest(build_store(sources, tmp_path / "store").path)]
    assert named == ["wiki:117", "ann", "bo", "bo", ""]


def test_an_archive_for_each_person_names_them(tmp_path):
    sources = [write(tmp_path / f"{p}.zip", {f"s{p}/1.jpg": jpeg(p)}) for p in (1, 2)]
    store = build_store(sources, tmp_path / "store").path
    assert [row["person"] for row in manifest(store)] == ["s1", "s2"]


@pytest.mark.parametrize(
    ("folders", "ending"),
    [
        ("a/ b/ c/ d/", "4 test faces of held-out people"),
        ("a/ a/ a/ a/", "4 test faces held out by image"),
        ("a/ b/ c d", "4 test faces held out by image (2 also by person)"),
    ],
)
def test_figures_speak_of_people_only_where_they_are_named(tmp_path, folders, ending):
    files = {f"{folder}{p}.jpg": jpeg(p) for p, folder in enumerate(folders.split(), 1)}
    sources = [write(tmp_path / "none.zip", {"x.txt": b"x"}), write(tmp_path / "some.zip", files)]
    split = make_split(build_store(sources, tmp_path / "store").path, 4)
    sizes = dict.fromkeys(["n_components", "atom_nonzeros", "n_nonzero_coefs"], 1)
    common = {"train": 0, "test": 4, "mirror": False, "train_at_most": False, "settings": sizes}
    runs = [SimpleNamespace(group=f"experiment{n}", **common) for n in (2, 3)]
    stamps = describe_data(runs, split, None, describe_split(split, ["none", "some"]))["stamps"]
    assert stamps["experiment2"].endswith(ending)
    assert stamps["faces"].startswith("some: 4 faces")


@pytest.mark.parametrize(
    ("name", "person"),
    [
        ("wiki_crop/17/10000217_1981-05-05_2009.jpg", "wiki:10000217"),
        ("wiki_crop/05/4205_1999-12-31UTC23:59_2003.jpg", "wiki:4205"),
        ("imdb_crop/02/nm0000002_rm1075631616_1924-9-16_1991.jpg", "imdb:nm0000002"),
        ("identities_0/1856@N08_identity_16/9476029924_1.jpg", "megaface:1856@N08_identity_16"),
        ("FlickrFinal2/100/100021856@N08/123_0.jpg.jpg", ""),
        ("CFD Version 3.0/Images/CFD/AF-200/CFD-AF-200-228-N.jpg", "cfd:AF-200"),
        ("CFD Version 3.0/Images/CFD-MR/CFD-MF-300-002-N.jpg", "cfd:MF-300"),
        ("lfw/Abba_Eban/Abba_Eban_0001.jpg", "Abba_Eban/"),
        ("./photo.jpg", ""),
    ],
)
def test_each_layout_names_its_person(name, person):
    assert identify(name)[0] == person
