"""What commands tell the user, one line at a time."""

import sys
from typing import TextIO

from tqdm import tqdm


def say(text: str, stream: TextIO | None = None) -> None:
    """Print a line clear of any progress bar. File names may hold anything, so escape controls."""
    stream = stream or sys.stdout
    line = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in text)
    encoding = stream.encoding or "utf-8"
    tqdm.write(line.encode(encoding, "backslashreplace").decode(encoding), stream)


def complain(text: str) -> None:
    say("trainlets: " + " ".join(text.split()), sys.stderr)


def describe(error: BaseException) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, MemoryError):
        return f"out of memory. {error}"
    return str(error)
