"""Learn a dictionary from whole images, or from patches of large ones.

Colour is turned to gray, unless you pass --colour or --channel-axis. If a run is interrupted,
the same command resumes it.

Examples:
  trainlets train store --out faces.npz
  trainlets train portraits/ --size 64 --atoms 500 --out portraits.npz
  trainlets train photos/ --patch-size 16 --out patches.npz
  trainlets train photos/ --patch-size 12 --colour --out colour.npz
  trainlets train cube.npy --patch-size 8 --channel-axis 0 --out spectral.npz
"""

import argparse
from pathlib import Path

from trainlets.cli.common import options
from trainlets.cli.common.messages import say
from trainlets.cli.common.output_paths import check_outputs, check_suffix

DEFAULT_PATCHES = 50_000

# Option, OSDL's parameter, type and help. Those left out keep the library's defaults.
_SETTINGS = (
    ("--atoms", "n_components", options.count, "atoms to learn, m (default: from the data)"),
    ("--atom-nonzeros", "atom_nonzeros", options.count, "wavelets in each atom, k (likewise)"),
    ("--nonzeros", "n_nonzero_coefs", options.count, "atoms in each example, p (likewise)"),
    ("--batch-size", "batch_size", options.count, "examples in each step (default: 128)"),
    ("--sweeps", "n_sweeps", options.amount, "passes over the data (default: 5)"),
    ("--max-time", "max_time", options.amount, "stop after this many seconds of training"),
    ("--pursuit", "pursuit", str, "auto (default), ormp, omp, shortlist, sp or lasso"),
    ("--alpha", "alpha", options.amount, "the lasso's penalty, in the units of the pixels"),
    ("--update", "update", str, "adaptive (default) or published"),
    ("--wavelet", "wavelet", str, "a PyWavelets name (default: sym4)"),
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "data", type=Path, help="a face store, a folder of images, an image or a .npy array"
    )
    parser.add_argument("--out", type=Path, required=True, help="the .npz dictionary to write")
    parser.add_argument(
        "--size", type=options.size, metavar="HxW", help="crop and resize every image to this"
    )
    parser.add_argument(
        "--patch-size", type=options.size, metavar="HxW", help="learn from random patches"
    )
    parser.add_argument(
        "--patches", type=options.count, metavar="N", help=f"how many (default: {DEFAULT_PATCHES})"
    )
    parser.add_argument(
        "--colour",
        "--color",
        action="store_true",
        help="learn atoms that span all of the images' channels",
    )
    options.add_channel_axis(parser)
    parser.add_argument(
        "--test", type=Path, metavar="DATA", help="held-out data, to report the error on"
    )
    for option, name, kind, text in _SETTINGS:
        metavar = "NAME" if kind is str else "N"
        parser.add_argument(option, dest=name, type=kind, metavar=metavar, help=text)
    parser.add_argument(
        "--positive", action="store_true", help="keep the lasso's codes at 0 or above"
    )
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="(default: 0)")
    options.add_hardware(parser)
    parser.add_argument("--restart", action="store_true", help="discard an interrupted run")
    options.add_force(parser)


def run(args: argparse.Namespace) -> None:
    from trainlets.cli.common.stacks import files_behind
    from trainlets.cli.common.training_data import read_examples
    from trainlets.io.models import save
    from trainlets.learning.osdl import OSDL

    if args.patches and not args.patch_size:
        raise ValueError("--patches needs --patch-size")
    sources = [path for path in (args.data, args.test) if path]
    inputs = [file for path in sources for file in files_behind(path)]
    check_outputs([args.out], inputs, args.force)
    check_suffix(args.out, [".npz"], "a dictionary")
    checkpoint = args.out.with_name(args.out.name + ".checkpoint")
    check_outputs([checkpoint], inputs, force=True)

    patches = args.patches or DEFAULT_PATCHES
    cut = {"size": args.size, "patch": args.patch_size, "seed": args.seed}
    colour = args.colour or args.channel_axis is not None
    cut |= {"colour": colour, "channel_axis": args.channel_axis}
    examples = read_examples(args.data, args.out.parent, patches=patches, **cut)
    test = None
    if args.test:
        test = read_examples(args.test, args.out.parent, patches=min(patches, 2000), **cut)
    shape = "×".join(map(str, examples.shape[1:]))
    if len(examples) == 1:
        raise ValueError(
            f"cannot learn from one example of {shape}: pass --patch-size, or give many images"
        )

    if args.restart:
        checkpoint.unlink(missing_ok=True)
    verb = f"resuming {checkpoint}" if checkpoint.exists() else "training"
    say(f"{verb} on {len(examples)} examples of {shape}")
    given = {name: value for _, name, _, _ in _SETTINGS if (value := getattr(args, name))}
    model = OSDL(
        **given,
        # Stated, since images may be as narrow as a colour photo's channels are few.
        image_shape=examples.shape[1:] if len(examples.shape) == 3 else None,
        channel_axis=-1 if colour else None,
        positive=args.positive,
        checkpoint=str(checkpoint),
        n_jobs=args.cores,
        device=args.device,
        random_state=args.seed,
    )
    try:
        model.fit(examples, test=test)
    except KeyboardInterrupt:
        advice = "Run the same command to resume." if checkpoint.exists() else ""
        raise KeyboardInterrupt(advice) from None
    except ValueError as error:
        if str(checkpoint) in str(error):
            raise ValueError(f"{error} (--restart deletes it)") from error
        raise
    # The saved model must also work on a machine with other hardware.
    save(model.set_params(checkpoint=None, n_jobs=None, device="cpu"), args.out)
    checkpoint.unlink(missing_ok=True)
    history = model.history_
    errors = f"RMSE {history['train_rmse'][-1]:.4g} on the last batch"
    errors += f", {history['test_rmse'][-1]:.4g} on the test data" if args.test else ""
    atoms = model.dictionary_.shape[0]
    say(f"wrote {args.out}: {atoms} atoms in {history['seconds'][-1]:.1f} s, {errors}")
