"""Show a dictionary's settings and size, and draw its atoms.

Example:
  trainlets info faces.npz --grid atoms.png
"""

import argparse
from collections.abc import Iterator
from math import isqrt
from pathlib import Path
from typing import Any

from trainlets.cli.common import options
from trainlets.cli.common.messages import say
from trainlets.cli.common.output_paths import check_outputs, check_suffix


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", type=Path, help="a dictionary from `train`, `import` or tl.save")
    parser.add_argument(
        "--grid", type=Path, metavar="PICTURE", help="draw atoms, from high entropy to low"
    )
    parser.add_argument(
        "--count",
        type=options.count,
        default=64,
        metavar="N",
        help="atoms to draw, evenly spread over that order (default: 64)",
    )
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from trainlets.cli.common.output_images import PICTURE_SUFFIXES, write_picture
    from trainlets.io.models import load

    check_outputs([args.grid], [args.model], args.force)
    if args.grid:
        check_suffix(args.grid, PICTURE_SUFFIXES, "a picture")
    model = load(args.model)
    for name, value in _describe(model, args.model.stat().st_size):
        say(f"{name:<20} {value}".rstrip())
    if args.grid:
        write_picture(_draw_atoms(model, args.count), args.grid)


def _describe(model: Any, file_size: int) -> Iterator[tuple[str, object]]:
    from tqdm import tqdm

    from trainlets.dictionary.channels import without_channels
    from trainlets.dictionary.conversion import as_dictionary
    from trainlets.dictionary.sparse import SparseDictionary

    atoms = as_dictionary(model)
    count, pixels = atoms.shape
    dense_size = count * pixels * atoms.dtype.itemsize
    yield "kind", type(model).__name__
    sides = without_channels(atoms.atom_shape, atoms.channel_axis)
    yield "atoms", f"{count} of {'×'.join(map(str, sides))} pixels, {atoms.dtype}"
    if atoms.channel_axis is not None:
        yield "channels", atoms.channels.count
    if isinstance(atoms, SparseDictionary):
        yield "base", f"{atoms.basis.n_wavelets} cropped {atoms.basis.wavelet} wavelets"
        yield "wavelets per atom", f"{atoms.coefficients.nnz / count:.4g}"
    if getattr(model, "pursuit", None) == "lasso":
        yield "lasso's alpha", getattr(model, "alpha", None)
    elif hasattr(model, "n_nonzero_coefs_"):
        yield "atoms per example", model.n_nonzero_coefs_
    if (known := atoms.statistics) is None:
        yield "code statistics", "none"
    else:
        source = f"{known.n_examples} examples, rank {len(known.variances)}"
        yield "code statistics", f"{source}, {1 - known.unexplained:.0%} of their energy"
    sizes = [tqdm.format_sizeof(size, "B") for size in (file_size, dense_size)]
    yield "size", f"{sizes[0]} on disk; {sizes[1]} as dense atoms"
    history = getattr(model, "history_", {})
    if len(history.get("train_rmse", ())):
        last = {name: column[-1] for name, column in history.items()}
        yield "trained", "{sweep:.3g} sweeps, {examples} examples, {seconds:.1f} s".format(**last)
        yield "last batch's RMSE", f"{last['train_rmse']:.4g}"
        if last["test_rmse"] >= 0:
            yield "test RMSE", f"{last['test_rmse']:.4g}"
    if hasattr(model, "get_params"):
        yield "settings", ""
        for name, value in model.get_params(deep=False).items():
            if value is not None:
                yield f"  {name}", f"array {value.shape}" if getattr(value, "ndim", 0) else value


def _draw_atoms(model: Any, count: int) -> Any:
    import numpy as np

    from trainlets.dictionary.conversion import as_dictionary
    from trainlets.images.mosaics import entropy, stretch, tile
    from trainlets.images.windows import BATCH_PIXELS
    from trainlets.restoration.window_coder import window_shape
    from trainlets.runtime.sampling import evenly_spaced

    atoms = as_dictionary(model)
    take, pixels = atoms.to_dense, atoms.shape[1]
    # Flat atoms that make no square are signals, and are drawn as stripes.
    is_signal = atoms.atom_shape == (pixels,) and isqrt(pixels) ** 2 != pixels
    shape = (1, pixels) if is_signal else window_shape(atoms)
    total = atoms.shape[0]
    # A few at a time: all of a large dictionary's atoms need not fit in memory.
    parts = np.array_split(np.arange(total), min(total, 1 + total * pixels // BATCH_PIXELS))
    order = np.argsort(-np.concatenate([entropy(take(part)) for part in parts]), kind="stable")
    chosen = take(order[evenly_spaced(total, count)])
    if atoms.channel_axis is None:
        chosen = chosen.reshape(-1, *shape)
    else:
        # The first, middle and last channels are drawn as red, green and blue.
        drawn = np.linspace(0, atoms.channels.count - 1, 3).astype(int)
        chosen = np.moveaxis(chosen.reshape(-1, *atoms.atom_shape), atoms.channel_axis, -1)
        chosen = chosen[..., drawn]
    down, across = (max(1, 64 // side) for side in shape)
    if shape[0] > 1:
        down = across = min(down, across)
    return tile(stretch(chosen).repeat(down, axis=1).repeat(across, axis=2))
