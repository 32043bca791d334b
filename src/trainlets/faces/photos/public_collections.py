"""Downloading the public collections, with resume, progress and checksums."""

import hashlib
import itertools
import re
import time
from pathlib import Path
from typing import NamedTuple, TextIO

import requests
from tqdm import tqdm


class Collection(NamedTuple):
    """A public collection of photos. One with no `url` comes through the package index."""

    title: str
    file: str
    photos: int
    megabytes: int
    terms: str
    url: str = ""
    md5: str = ""


_IMDB_WIKI, _ACADEMIC = (
    "https://data.vision.ee.ethz.ch/cvl/rrothe/imdb-wiki/static",
    "for academic research only",
)
COLLECTIONS = {
    "orl": Collection("ORL (AT&T Laboratories Cambridge)", "orl.tar", 398, 5, "credit its makers"),
    "lfw": Collection(
        "LFW (UMass Amherst)", "lfw.tgz", 13_233, 181,
        "published for research; its news photos remain their owners'",
        "https://ndownloader.figshare.com/files/5976018", "a17d05bd522c52d84eca14327a23d494",
    ),
    "wiki": Collection(
        "WIKI", "wiki.tar", 62_328, 1_000, _ACADEMIC,
        f"{_IMDB_WIKI}/wiki_crop.tar", "f536eb7f5eae229ae8f286184364b42b",
    ),
    "imdb": Collection(
        "IMDB", "imdb.tar", 460_723, 7_500, _ACADEMIC,
        f"{_IMDB_WIKI}/imdb_crop.tar", "44b7548f288c14397cb7a7bab35ebe14",
    ),
}  # fmt: skip
_ATTEMPTS = 4
_WORTH_RETRYING = (requests.codes.request_timeout, requests.codes.too_many_requests)
_LONGEST_WAIT = 300
_WEB_PAGE = re.compile(rb"(\xef\xbb\xbf)?\s*<[!?a-zA-Z]")


def download(
    url: str, md5: str, target: Path, *, pause: float = 1.0, progress: TextIO | None = None
) -> None:
    """Fetch `url` to `target`, which appears only once its MD5 is right.

    A broken transfer goes on from where it stopped, in this call or a later one. The call gives
    up after four tries in a row that get no further, `pause` seconds apart and then longer, or as
    long as the server asks. It ends at once if somebody puts a file at `target`.
    The progress bar goes to `progress`, or else to standard error.
    """
    partial = target.with_name(f"{target.name}.{md5}.partial")
    partial.parent.mkdir(parents=True, exist_ok=True)
    partial.touch()
    failures, furthest = 0, partial.stat().st_size
    while True:
        if target.exists():
            return
        try:
            _fetch_rest(url, md5, partial, progress)
            break
        except requests.RequestException as error:
            size = partial.stat().st_size
            failures, furthest = (0, size) if size > furthest else (failures + 1, furthest)
            if (_is_refusal(error.response) or failures == _ATTEMPTS) and not target.exists():
                raise OSError(
                    f"cannot download {url} ({error}). Run again to resume from byte {size:,}, "
                    f"or put a copy at {target}"
                ) from error
            time.sleep(max(pause * 2**failures, _wait_asked(error.response)))
    if (found := _md5(partial)) != md5:
        partial.unlink()
        raise ValueError(f"{url} has MD5 {found}, but {md5} was expected; it was discarded")
    partial.replace(target)


def _fetch_rest(url: str, md5: str, partial: Path, progress: TextIO | None) -> None:
    have = partial.stat().st_size
    headers = {"Range": f"bytes={have}-", "Accept-Encoding": "identity"}
    with requests.get(url, headers=headers, stream=True, timeout=60) as response:
        start, total = _stated_range(response)
        if response.status_code == requests.codes.range_not_satisfiable and have >= (total or 0):
            return
        response.raise_for_status()
        if response.status_code == requests.codes.partial_content and start not in (None, have):
            raise requests.RequestException(f"the reply starts at byte {start:,}, not {have:,}")
        if response.status_code == requests.codes.partial_content or not have:
            _append(response, partial, progress)
            if partial.stat().st_size < (total or 0):
                raise requests.RequestException("the reply ended early")
            return
        # The server starts over, or sends something else. What is here stays until it is bettered.
        rival = partial.with_suffix(".again")
        rival.write_bytes(b"")
        try:
            _append(response, rival, progress)
            if rival.stat().st_size <= have and _md5(rival) != md5:
                raise requests.RequestException("the reply is not the archive")
            rival.replace(partial)
        finally:
            if rival.exists() and rival.stat().st_size > have:
                rival.replace(partial)
            rival.unlink(missing_ok=True)


def _append(response: requests.Response, path: Path, progress: TextIO | None) -> None:
    have, length = path.stat().st_size, response.headers.get("Content-Length", "")
    chunks = response.iter_content(2**16)
    first = next(chunks, b"")
    if _WEB_PAGE.match(first) and "Content-Range" not in response.headers:
        raise requests.RequestException("the reply is a web page, as from a proxy or a login")
    with (
        path.open("ab") as file,
        tqdm(
            desc=response.url.rpartition("/")[2],
            total=have + int(length) if length.isdecimal() else None,
            initial=have,
            unit="B",
            unit_scale=True,
            mininterval=2,
            file=progress,
        ) as bar,
    ):
        for chunk in itertools.chain([first], chunks):
            bar.update(file.write(chunk))


def _stated_range(response: requests.Response) -> tuple[int | None, int | None]:
    """Where a reply starts, and how long the whole file is, as far as it says."""
    stated = re.match(r"bytes (\d+)?[-\d*]+/(\d+)?", response.headers.get("Content-Range", ""))
    start, total = stated.groups() if stated else (None, None)
    return int(start) if start else None, int(total) if total else None


def _is_refusal(response: requests.Response | None) -> bool:
    if response is None:
        return False
    return response.status_code < 500 and response.status_code not in _WORTH_RETRYING


def _wait_asked(response: requests.Response | None) -> int:
    seconds = "" if response is None else response.headers.get("Retry-After", "")
    return min(int(seconds), _LONGEST_WAIT) if seconds.isdecimal() else 0


def _md5(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.md5(usedforsecurity=False)).hexdigest()
