"""The pictures that are published. The only faces among them are ORL's, which may be shown."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from PIL import Image

from trainlets.faces.photos.public_collections import COLLECTIONS
from trainlets.runtime.atomic_files import atomic_write
from trainlets.study.figure import Figure
from trainlets.study.tables import Tables

# A record's files: the atoms of highest entropy, the next ones, and ORL's faces as rebuilt.
ATOMS, NEXT_ATOMS, REBUILT = "atoms.jpg", "next_atoms.jpg", "rebuilt_orl_faces.png"
SHOWS_ORL = f"The faces shown are from {COLLECTIONS['orl'].title}"


def halved(atoms: np.ndarray) -> np.ndarray:
    """Atoms (n, h, w) at half their side, which is still more than a figure gives each."""
    count, height, width = atoms.shape
    blocks = atoms.reshape(count, height // 2, 2, width // 2, 2)
    return blocks.mean(axis=(2, 4)).round().astype(np.uint8)


def crediting_orl(figure: Figure, data: str) -> Figure:
    return replace(figure, data=f"{data}\n{SHOWS_ORL}")


def draw_compactly(figure: Figure, inputs: Tables, scale: str, folder: Path) -> None:
    """Write the figure's PNG alone, with 256 colours, which halves the size of a plot."""
    with TemporaryDirectory() as scratch:
        drawn = Path(scratch, "figure.png")
        figure.draw(inputs, scale, {"png": str(drawn)})
        with Image.open(drawn) as picture, atomic_write(folder / f"{figure.name}.png") as file:
            # Pillow's default method would leave a face some twenty gray levels.
            fewer = picture.convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE)
            fewer.save(file, "PNG", optimize=True)
