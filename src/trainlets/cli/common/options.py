"""Options that several commands take."""

import argparse
import math
from pathlib import Path


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"expected a positive whole number, not {text!r}")
    return int(text)


def amount(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"expected a positive number, not {text!r}")
    return float(text)


def size(text: str) -> tuple[int, int]:
    """Read "64" or "48x64" as height and width."""
    height, cross, width = text.lower().partition("x")
    return count(height), count(width if cross else height)


def add_force(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--force", action="store_true", help="replace existing outputs (but never an input)"
    )


def add_channel_axis(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--channel-axis",
        type=int,
        metavar="AXIS",
        help="the axis of a .npy array that holds its channels, however many "
        "(default: a last axis of up to 4)",
    )


def add_hardware(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--cores", type=count, metavar="N", help="threads (default: all cores)")
    parser.add_argument("--device", default="cpu", help="cpu (default), or cuda with the gpu extra")


class _AfterModel(argparse.Action):
    """A second path makes the first one a model. An optional first could not precede an option."""

    def __call__(self, _: object, args: argparse.Namespace, path: object, *__: object) -> None:
        if path is not None:
            args.model, args.images = args.images, path


def add_restoration(parser: argparse.ArgumentParser, overlap: str, needs_model: bool) -> None:
    model, images = (
        "a dictionary from `train` or `import`",
        "an image, a folder of images, a .npy array or a face store",
    )
    if needs_model:
        parser.add_argument("model", type=Path, help=model)
        parser.add_argument("images", type=Path, help=images)
    else:
        parser.usage = "%(prog)s [model] images [options]"
        images += f". Each learns its own atoms, unless a model comes first: {model}"
        parser.add_argument("images", type=Path, help=images)
        parser.add_argument(
            "model", type=Path, nargs="?", action=_AfterModel, help=argparse.SUPPRESS
        )
    parser.add_argument(
        "--out", type=Path, help="the result: an image or .npy file, or a folder for a folder"
    )
    parser.add_argument(
        "--compare",
        type=Path,
        metavar="PICTURE",
        help="write a picture of before (left) and after (right), for the first 8 images",
    )
    parser.add_argument(
        "--overlap",
        type=count,
        metavar="N",
        help=f"windows over each pixel along each axis; time grows as N² (default: {overlap})",
    )
    add_channel_axis(parser)
    add_hardware(parser)
    add_force(parser)
