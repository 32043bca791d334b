"""Small collections of real faces, in the layouts that users have."""

import csv
import io
import tarfile
import zipfile
from functools import cache

import numpy as np
from PIL import Image
from scipy.io import savemat

from trainlets.faces.photos.orl_and_models import fetch_orl


@cache
def orl_files():
    with tarfile.open(fetch_orl()) as archive:
        return {member.name: archive.extractfile(member).read() for member in archive}


def head(person, shot=1):
    return Image.open(io.BytesIO(orl_files()[f"orl/s{person}/{shot}.pgm"]))


def portrait(person, shot=1):
    """A head on a backdrop, 200×180."""
    photo = Image.new("L", (200, 180), 50)
    photo.paste(head(person, shot), (54, 30))
    return photo


def group(places, size):
    """Heads on a backdrop: {person: (x, y, zoom)}."""
    photo = Image.new("L", size, 50)
    for person, (x, y, zoom) in places.items():
        photo.paste(head(person).resize((round(92 * zoom), round(112 * zoom))), (x, y))
    return photo


def encode(photo, kind="JPEG", **options):
    file = io.BytesIO()
    photo.save(file, kind, **{"quality": 95} | options)
    return file.getvalue()


def jpeg(person, shot=1):
    return encode(portrait(person, shot))


def write(path, files):
    """Write {name: bytes} as a zip, tar, tar.gz or folder, by the path's name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".zip":
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
            for name, content in files.items():
                archive.writestr(name, content)
    elif path.suffix in (".tar", ".gz"):
        with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
            for name, content in files.items():
                member = tarfile.TarInfo(name)
                member.size = len(content)
                archive.addfile(member, io.BytesIO(content))
    else:
        for name, content in files.items():
            (path / name).parent.mkdir(parents=True, exist_ok=True)
            (path / name).write_bytes(content)
    return path


def name_table(collection, names):
    """IMDB-WIKI's struct of cell arrays, from {path inside the collection: name}."""
    cells = {"full_path": list(names), "name": list(names.values())}
    file = io.BytesIO()
    savemat(file, {collection: {key: np.array([value], object) for key, value in cells.items()}})
    return file.getvalue()


def manifest(store):
    with (store / "manifest.csv").open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def contents(store):
    """All that a store holds, but for its lock and any replacement under way."""
    files = {file.relative_to(store): file for file in store.rglob("*") if file.is_file()}
    return {name: file.read_bytes() for name, file in files.items() if str(name)[0] != "."}


def difference(one, other):
    return np.abs(np.asarray(one, float) - np.asarray(other, float)).mean()
