"""One progress bar for a whole call, whatever stages and other calls it is made of."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

type Advance = Callable[[float], object]

_FORMAT = "{percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
# The bar, and how much of it the next call may fill.
_current: ContextVar[tuple[tqdm, float] | None] = ContextVar("progress", default=None)


@contextmanager
def progress(total: float, verbose: bool | None) -> Iterator[Advance]:
    """Gives a function to call with each amount of work done, out of `total`.

    Inside a `part` of another call's work, it moves that call's bar.
    """
    with _bar(verbose) as (bar, share):
        yield lambda amount: bar.update(min(share * amount / (total or 1), max(0, 1 - bar.n)))


@contextmanager
def part(share: float, verbose: bool | None) -> Iterator[None]:
    """Let the call inside fill that `share` of the bar. `part(1, …)` holds one bar for several."""
    with _bar(verbose) as (bar, whole):
        token, start = _current.set((bar, whole * share)), bar.n
        try:
            yield
        finally:
            _current.reset(token)
        bar.update(max(0, min(1, start + whole * share) - bar.n))


@contextmanager
def _bar(verbose: bool | None) -> Iterator[tuple[tqdm, float]]:
    if outer := _current.get():
        yield outer
        return
    hidden = None if verbose is None else not verbose
    with tqdm(total=1, bar_format=_FORMAT, delay=1, leave=False, disable=hidden) as bar:
        try:
            yield bar, 1
        finally:
            # A line printed within the delay paints the bar, and closing would then leave it.
            bar.clear()
