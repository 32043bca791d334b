"""What a photo's path says about who is in it."""

import re
import unicodedata
from pathlib import PurePosixPath

NAME_TABLES = ("imdb.mat", "wiki.mat")
# `scene` is the picture that a file was cut from: IMDB and MegaFace file one under several people.
_LAYOUTS = {
    "imdb": re.compile(r"(^|/)(?P<person>nm\d+)_(?P<scene>rm\d+)_[^/]*$"),
    "wiki": re.compile(r"(^|/)\d\d/(?P<person>\d+)_[\d-]+(UTC[^/]*)?_\d{4}\.jpg$"),
    "cfd": re.compile(r"(^|/)CFD-(?P<person>[A-Z]{2}-\d+)-[^/]*$"),
    "megaface": re.compile(r"(^|/)(?P<person>\d+@N\d+_identity_\d+)/(?P<scene>\d+)_[^/]*$"),
    # MegaFace's distractors lie in folders named after the uploader, not the subject.
    "flickr": re.compile(r"(^|/)\d+@N\d+/(?P<scene>\d+)?[^/]*$"),
}


def identify(name: str) -> tuple[str, str]:
    """Return a photo's person and scene from its relative path; "" where it names none.

    In a layout that is not known, the person is the photo's folder, written "name/".
    """
    for layout, pattern in _LAYOUTS.items():
        if match := pattern.search(name):
            person, scene = (match.groupdict().get(part) for part in ("person", "scene"))
            return f"{layout}:{person}" if person else "", scene or ""
    folder = PurePosixPath(name).parent.name
    return f"{folder}/" if folder else "", ""


def has_name_table(name: str) -> bool:
    """Tell whether a photo is of a collection that lists its people in one of `NAME_TABLES`."""
    return identify(name)[0].startswith(("imdb:", "wiki:"))


def comparable(person: str) -> str:
    """One spelling for "José_Ortiz/" and "josé ortiz", however the accent is encoded."""
    return unicodedata.normalize("NFC", person).rstrip("/").replace("_", " ").casefold()
