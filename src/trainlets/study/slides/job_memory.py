"""What the slides' main experiment asks of a machine, without importing its learners."""

from collections.abc import Mapping
from typing import Any


def slides_memory_mb(slides: Mapping[str, Any], threads: int) -> int:
    """Estimate generously: each thread learns a dictionary of its own."""
    atoms, pixels = max(slides["atoms"]), slides["patch_size"] ** 2
    each = 50 * 10**6 + 16 * (slides["patches"] + atoms) * (atoms + 4 * pixels)
    return 1000 + (200 * slides["patches"] * pixels + threads * each) // 10**6
