"""The largest entries of a row, found by counting with vectors instead of by sorting."""

import numpy as np

from trainlets.kernels.cpu.compiler import helper, kernel
from trainlets.kernels.cpu.vectors.simd import (
    bits_at_least,
    lanes_of,
    load,
    lowest_bit,
    magnitude,
    peek,
    poke,
    splat,
)
from trainlets.kernels.layouts import Array


@helper
def select_largest(chosen: Array, sizes: Array, values: Array, count: int, guess: float) -> int:
    """Put the places of the `count` largest magnitudes in `chosen`, ascending; say how many.

    Zeros are never chosen, and the earlier of equals is. `guess` at the smallest magnitude that
    will be chosen only affects the time. `chosen` and `sizes` are as long as `values`.
    """
    real = values.dtype.type
    tiny = np.finfo(values.dtype).tiny
    low = real(max(guess, tiny))
    found = _collect(chosen, sizes, values, low)
    shrink = 0.7
    while found < count and low > tiny:
        low = real(max(low * shrink, tiny))
        shrink *= shrink
        found = _collect(chosen, sizes, values, low)
    if found <= count:
        return found

    # Bisect, keeping more than `count` entries at or above `low`, and at most that above `high`.
    high = low
    for t in range(found):
        high = max(high, peek(sizes, t))
    high, above = real(2 * high), np.int32(0)
    while above < count:
        middle = real(np.sqrt(np.float64(low)) * np.sqrt(np.float64(high)))
        if not low < middle < high:
            break
        reached = np.int32(0)
        for t in range(found):
            reached = np.int32(reached + (peek(sizes, t) >= middle))
        if reached > count:
            low = middle
        else:
            high, above = middle, reached
    ties, kept = count - above, 0
    for t in range(found):
        size = peek(sizes, t)
        tied = (size >= low) & (size < high) & (ties > 0)
        poke(chosen, kept, peek(chosen, t))
        kept += (size >= high) | tied
        ties -= tied
    # Infinities cannot be told apart, and callers have room for no more.
    return min(kept, count)


@kernel
def reserve_largest(values: Array, indptr: Array, count: int) -> None:
    """Make the `count` largest magnitudes of each compressed row infinite."""
    chosen, sizes = np.empty(len(values), np.int32), np.empty(len(values), values.dtype)
    for row in range(len(indptr) - 1):
        entries = values[indptr[row] : indptr[row + 1]]
        for t in range(select_largest(chosen, sizes, entries, count, 0.0)):
            entries[chosen[t]] = np.inf


@helper
def _collect(chosen: Array, sizes: Array, values: Array, low: float) -> int:
    lanes = lanes_of(values)
    whole = len(values) // lanes * lanes
    bound = splat(values, low)
    found = 0
    for start in range(0, whole, lanes):
        bits = bits_at_least(magnitude(load(values, start)), bound)
        while bits:
            poke(chosen, found, start + lowest_bit(bits))
            found += 1
            bits &= bits - 1
    for place in range(whole, len(values)):
        if abs(values[place]) >= low:
            chosen[found] = place
            found += 1
    for t in range(found):
        poke(sizes, t, abs(peek(values, peek(chosen, t))))
    return found
