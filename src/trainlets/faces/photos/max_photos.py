"""Reading no more than `max_photos` photos, shared evenly among the sources."""

import itertools
from collections.abc import Iterable, Iterator, Sequence
from pathlib import PurePosixPath

from trainlets.faces.photos.people import NAME_TABLES, has_name_table
from trainlets.faces.photos.sources import Entry, Part, Position, read_entries

Entries = Iterator[tuple[Position, Entry]]


def read_within(parts: Sequence[Part], max_photos: int | None, start: Position) -> Entries:
    """Yield what `read_entries` does from `start` on, up to each source's share of the photos."""
    if max_photos is None:
        yield from read_entries(parts, start)
        return
    starts = [n for n, part in enumerate(parts) if not n or part.given != parts[n - 1].given]
    spans = list(itertools.pairwise([*starts, len(parts)]))

    def read(first: int, end: int) -> Entries:
        return read_entries(parts[:end], (first, 0))

    sizes: list[int] = [max_photos]
    if len(spans) > 1:
        photos = ((1 for _, entry in read(*span) if entry.is_photo) for span in spans)
        sizes = [sum(itertools.islice(ones, max_photos)) for ones in photos]
    for span, share in zip(spans, share_out(max_photos, sizes), strict=True):
        yield from (item for item in _take(read(*span), share, parts) if item[0] > start)


def share_out(total: int, sizes: Sequence[int]) -> list[int]:
    """Equal shares, but none above its size: what the small cannot take goes to the others."""
    shares = [0] * len(sizes)
    for done, place in enumerate(sorted(range(len(sizes)), key=sizes.__getitem__)):
        shares[place] = min(sizes[place], -(-total // (len(sizes) - done)))
        total -= shares[place]
    return shares


def _take(entries: Iterable[tuple[Position, Entry]], photos: int, parts: Sequence[Part]) -> Entries:
    entries, needs_names = iter(entries), False
    while photos and (item := next(entries, None)):
        yield item
        (part, _), entry = item
        photos -= entry.is_photo
        needs_names |= has_name_table(f"{parts[part].album}/{entry.name}")
    if needs_names:  # The table may come last, and it alone tells who is in both collections.
        yield from (item for item in entries if PurePosixPath(item[1].name).name in NAME_TABLES)
