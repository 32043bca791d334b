"""Downloading the public collections, with resume, progress and checksums."""

import hashlib
import time
from pathlib import Path
from typing import TextIO

import requests
from tqdm import tqdm

_IMDB_WIKI = "https://data.vision.ee.ethz.ch/cvl/rrothe/imdb-wiki/static"
COLLECTIONS = {
    "wiki": {"url": f"{_IMDB_WIKI}/wiki_crop.tar", "md5": "f536eb7f5eae229ae8f286184364b42b"},
    "imdb": {"url": f"{_IMDB_WIKI}/imdb_crop.tar", "md5": "44b7548f288c14397cb7a7bab35ebe14"},
}
_ATTEMPTS = 4


def download(
    url: str, md5: str, target: Path, *, pause: float = 1.0, progress: TextIO | None = None
) -> None:
    """Fetch `url` to `target`, which appears only once its MD5 is right.

    A broken transfer goes on from where it stopped, in this call or a later one. The call gives
    up after four tries in a row that get no further, `pause` seconds apart and then longer.
    The progress bar goes to `progress`, or else to standard error.
    """
    partial = target.with_name(f"{target.name}.{md5}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    failures, furthest = 0, partial.stat().st_size
    while True:
        try:
            _fetch_rest(url, partial, progress)
            break
        except requests.RequestException as error:
            size = partial.stat().st_size
            failures, furthest = (0, size) if size > furthest else (failures + 1, furthest)
            refused = error.response is not None and error.response.status_code < 500
            if refused or failures == _ATTEMPTS:
                raise OSError(
                    f"cannot download {url} ({error}). Run again to resume from byte {size:,}, "
                    f"or put a copy at {target}"
                ) from error
            time.sleep(pause * 2**failures)
    with partial.open("rb") as file:
        found = hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
    if found != md5:
        partial.unlink()
        raise ValueError(f"{url} has MD5 {found}, but {md5} was expected; it was discarded")
    partial.replace(target)


def _fetch_rest(url: str, partial: Path, progress: TextIO | None) -> None:
    have = partial.stat().st_size
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        if response.status_code == requests.codes.range_not_satisfiable:
            return
        response.raise_for_status()
        if response.status_code != requests.codes.partial_content:
            have = 0
        length = response.headers.get("Content-Length")
        total = have + int(length) if length else None
        with (
            partial.open("ab" if have else "wb") as file,
            tqdm(
                desc=url.rpartition("/")[2],
                total=total,
                initial=have,
                unit="B",
                unit_scale=True,
                mininterval=2,
                file=progress,
            ) as bar,
        ):
            for chunk in response.iter_content(2**16):
                bar.update(file.write(chunk))
