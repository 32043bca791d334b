"""The loop behind `reconstruct`, `inpaint` and `denoise`: read, restore, report and write."""

import argparse
import math
from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from trainlets.cli.common.before_after import Comparison
from trainlets.cli.common.messages import complain, describe, say
from trainlets.cli.common.output_images import (
    PICTURE_SUFFIXES,
    TIFF_SUFFIXES,
    check_format,
    write_picture,
    write_stack,
)
from trainlets.cli.common.output_paths import check_outputs, check_suffix
from trainlets.cli.common.stacks import (
    Stack,
    cast,
    check_channel_axis,
    files_behind,
    is_photo_folder,
    read_stack,
)
from trainlets.images.windows import BATCH_PIXELS
from trainlets.io.images.eight_bit import list_photos
from trainlets.io.images.full_depth import has_several_pages
from trainlets.io.models import load
from trainlets.restoration import progress


@dataclass
class Result:
    """A restored part of a stack."""

    after: np.ndarray
    # By format string, a value per image; the means are printed.
    measures: dict[str, np.ndarray]
    observed: np.ndarray | None = None


# Called with a stack, the part of it to restore, and the library function's keywords.
Restore = Callable[[Stack, slice, dict[str, Any]], Result]


def require_output(args: argparse.Namespace) -> None:
    if not args.out and not args.compare:
        raise ValueError("nothing to write: pass --out, --compare or both")


def restore_files(
    args: argparse.Namespace,
    restore: Restore,
    *,
    mask: Path | None = None,
    fills_transparency: bool = False,
) -> None:
    """Restore `args.images`. In a folder, a bad file is reported and the others are still done."""
    check_channel_axis(args.images, args.channel_axis)
    folder = is_photo_folder(args.images)
    targets = _plan_folder(args.images, args.out) if folder else {args.images: args.out}
    inputs = [args.model, *files_behind(args.images)]
    inputs += files_behind(mask) if mask else []
    check_outputs([*targets.values(), args.compare], inputs, args.force)
    if args.compare:
        check_suffix(args.compare, PICTURE_SUFFIXES, "a picture")
    options = {
        "model": args.model and load(args.model),
        "n_jobs": args.cores,
        "device": args.device,
    }
    options |= {"overlap": args.overlap} if args.overlap else {}
    comparison = Comparison() if args.compare else None

    def restore_file(source: Path, target: Path | None) -> None:
        stack = read_stack(source, args.channel_axis)
        like = replace(stack, alpha=None) if fills_transparency else stack
        if target:
            check_format(like, target)
        chunks = _restore_stack(source, stack, restore, options, comparison)
        if target:
            write_stack(chunks, like, target)
        else:
            deque(chunks, maxlen=0)

    failures = 0
    with progress.part(1, verbose=None):
        for source, target in targets.items():
            with progress.part(1 / len(targets), verbose=None):
                try:
                    restore_file(source, target)
                except (ValueError, OSError) as error:
                    if not folder:
                        raise
                    complain(f"skipped: {describe(error)}")
                    failures += 1
    if comparison and comparison.pairs:
        write_picture(comparison.draw(), args.compare)
    if failures:
        raise ValueError(f"{failures} of {len(targets)} images failed")


def _plan_folder(folder: Path, out: Path | None) -> dict[Path, Path | None]:
    """Each photo's output: the same relative name, in a format that loses nothing."""
    targets: dict[Path, Path | None] = dict.fromkeys(list_photos(folder))
    if not targets:
        raise ValueError(f"{folder} holds no images")
    if out is None:
        return targets
    for photo in targets:
        name = photo.relative_to(folder)
        if photo.suffix.lower() not in TIFF_SUFFIXES and has_several_pages(photo):
            name = name.with_suffix(".tif")
        elif photo.suffix.lower() not in (".png", *TIFF_SUFFIXES):
            name = name.with_suffix(".png")
        targets[photo] = out / name
    return targets


def _restore_stack(
    source: Path,
    stack: Stack,
    restore: Restore,
    options: dict[str, Any],
    comparison: Comparison | None,
) -> Iterator[np.ndarray]:
    total = len(stack.pixels)
    step = max(1, BATCH_PIXELS // math.prod(stack.pixels.shape[1:]))
    options = options | {"channel_axis": stack.channel_axis}
    measures: dict[str, list[float]] = {}
    for start in range(0, total, step):
        part = slice(start, min(start + step, total))
        try:
            with progress.part((part.stop - start) / total, verbose=None):
                result = restore(stack, part, options)
        except ValueError as error:
            raise ValueError(f"{source}: {error}") from error
        after = cast(result.after, stack.pixels.dtype)
        for label, values in result.measures.items():
            measures.setdefault(label, []).extend(values)
        if comparison:
            comparison.add(stack.pixels[part], after, result.observed)
        yield after
    report = ", ".join(label.format(np.mean(values)) for label, values in measures.items())
    say(f"{source}: {report}" + (f" (mean of {total} images)" if total > 1 else ""))
