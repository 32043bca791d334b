"""Crop the faces of photos, folders or archives into a store, by default 128×128 and gray.

Examples:
  trainlets crop holiday/ portraits.zip --out store
  trainlets crop portraits.zip --size 64 --colour --out small

After an interruption, the same command resumes. The store's manifest.csv accounts for every
file, and its contact_sheet.png shows some that were kept and dropped.
"""

import argparse
from dataclasses import fields

from trainlets.cli.common.options import add_force, count
from trainlets.faces.cropping.settings import DETECTORS, LEAST_SIZE, MOST_SIZE, CropSettings


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add, default = parser.add_argument, CropSettings()
    add("photos", nargs="+", help="photos, folders, tar or zip archives, or folders of archives")
    add("--out", required=True, metavar="STORE", help="the store's folder")
    add_force(parser)
    add(
        "--size",
        type=count,
        default=default.size,
        metavar="PIXELS",
        help=f"the side of a stored face, {LEAST_SIZE} to {MOST_SIZE} (default: %(default)s)",
    )
    add("--colour", "--color", action="store_true", help="keep red, green and blue (default: gray)")
    add("--detector", choices=DETECTORS, default=default.detector, help="default: %(default)s")
    add(
        "--model",
        dest="models",
        action="append",
        default=[],
        metavar="FILE",
        help="a model file in place of the detector's own; give two for full and short range",
    )
    add(
        "--min-size",
        type=int,
        default=default.min_size,
        metavar="PIXELS",
        help="skip smaller faces (default: %(default)s)",
    )
    add(
        "--min-confidence",
        type=float,
        default=default.min_confidence,
        metavar="SCORE",
        help="skip less certain faces (default: %(default)s)",
    )
    add(
        "--level-eyes",
        action=argparse.BooleanOptionalAction,
        default=default.level_eyes,
        help="turn each face so that its eyes are level (default: %(default)s)",
    )
    add("--max-photos", type=int, metavar="N", help="read at most N, shared among the sources")
    add("--cores", type=count, metavar="N", help="worker processes (default: one per core)")


def run(args: argparse.Namespace) -> None:
    try:
        from trainlets.faces.store.build import build_store
    except ModuleNotFoundError as error:
        raise ImportError(f"{error}: cropping needs `pip install 'trainlets[workflow]'`") from error
    from trainlets.faces.store.manifest import MANIFEST
    from trainlets.faces.store.overview import CONTACT_SHEET, summarize
    from trainlets.faces.store.reading import read_header
    from trainlets.runtime.threads import count_threads

    settings = CropSettings(**{f.name: getattr(args, f.name) for f in fields(CropSettings)})
    workers = count_threads(args.cores)
    faces = build_store(args.photos, args.out, settings, workers=workers, overwrite=args.force)
    print(summarize(read_header(faces.path)))
    print(f"See {MANIFEST} and {CONTACT_SHEET} in {args.out}")
