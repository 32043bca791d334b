"""How each run is drawn and named, the same in every figure."""

import colorsys
import itertools
import zlib
from collections.abc import Iterator, Mapping
from typing import Any

from trainlets.plots.style import COLOURS, Line
from trainlets.study.report.descriptions import describe_keys
from trainlets.study.report.names import VARIANTS, Label
from trainlets.study.report.plan import Experiment, Group, Run, RunName

_BLUE, _RED, _GREEN, _PINK, _ORANGE, _SKY, _BLACK = COLOURS
_BROWN, _PURPLE = "#7F4F24", "#6A3D9A"
_DASHES = ["-", "--", "-.", ":"]

_VARIANTS = {label: (COLOURS[n], _DASHES[n % 4]) for n, label in enumerate(VARIANTS)}
_PURSUITS = {
    Label.SP: (_BLUE, "-"),
    Label.OMP: (_RED, "-"),
    Label.SP_GRAM: (_SKY, "--"),
    Label.OMP_PARALLEL: (_ORANGE, "--"),
    Label.OMP_NO_GRAM: (_BLACK, ":"),
    Label.OMP_NO_GRAM_PARALLEL: (_BROWN, ":"),
    Label.SP_NO_GRAM: (_PURPLE, ":"),
}
# A colour and dashes for each shipped row. Figure 20 shows the last four groups together.
_STOCK: dict[str, Mapping[Any, tuple[str, str]]] = {
    **dict.fromkeys((Group.LOW_K, Group.HIGH_K, Group.LARGER), _VARIANTS),
    Group.LEARNERS: {
        Label.ADAPTIVE_START: (_ORANGE, "-."),
        Label.ADAPTIVE_STEP: (_SKY, ":"),
        Label.ADAPTIVE: (_BLUE, "-"),
        Label.ADAPTIVE_ORMP: (_GREEN, "-"),
        Label.ADAPTIVE_SHORTLIST: (_BLACK, "--"),
    },
    Group.LIGHTER: _PURSUITS,
    Group.TWO: _PURSUITS | {Label.SHORTLIST: (_GREEN, "-.")},
    Group.THREE: _PURSUITS
    | {Label.SP: (_GREEN, "-"), Label.OMP: (_PINK, "-"), Label.OMP_EQUAL_TIME: (_BLACK, "-.")},
    Group.FEW_FACES: {Label.SP: (_SKY, "--"), Label.OMP: (_ORANGE, "--")},
    Group.ALL_FACES: {Label.SP: (_PURPLE, "-"), Label.OMP: (_BROWN, "-")},
}
_LEARNERS: dict[str, str] = {
    Label.ADAPTIVE_START: "the published step, from the adaptive start",
    Label.ADAPTIVE_STEP: "the adaptive step, from the published start",
    Label.ADAPTIVE: "the adaptive start and step",
    Label.ADAPTIVE_ORMP: "the same, with order-recursive pursuit",
    Label.ADAPTIVE_SHORTLIST: "the same, with the shortlist pursuit",
}
# For users' rows, and unlike those above.
_SPARE = ["#E7298A", "#999933", "#332288", "#44DDDD", "#882255", "#66CC33", "#AA44FF", "#999999"]


def lines_of(config: Mapping[str, Any], runs: Mapping[RunName, Run]) -> dict[RunName, Line]:
    """A user's row takes its colour from its label, unless an earlier row has that one."""
    lines: dict[RunName, Line] = {}
    for name, run in runs.items():
        look, words = _STOCK.get(run.group, {}).get(run.label), _in_words(run)
        shown = run.label.replace("_", " ")
        if look and run.group == Group.LIGHTER:
            shown = shown.split()[0]
        if look is None:
            taken = {line.colour for line in lines.values() if line.group == run.group}
            number = zlib.crc32(run.label.encode())
            colour = next(each for each in _colours_from(number) if each not in taken)
            look, words = (colour, _DASHES[number // 8 % 4]), describe_keys(_row_of(config, run))
        lines[name] = Line(*name, *look, shown, words)
    return lines


def _colours_from(number: int) -> Iterator[str]:
    yield from (_SPARE[(number + step) % len(_SPARE)] for step in range(len(_SPARE)))
    for step in itertools.count():
        # The golden ratio keeps any number of hues apart.
        parts = colorsys.hsv_to_rgb(step * 0.618034 % 1, 0.6, 0.75)
        yield "#" + "".join(f"{round(255 * part):02X}" for part in parts)


def _in_words(run: Run) -> str:
    """Say how a shipped row differs from the others."""
    if run.group == Group.LEARNERS:
        return _LEARNERS.get(run.label, "")
    if run.experiment != Experiment.ONE:
        gram = run.settings.get("use_gram")
        return "" if gram is None else "Gram matrix" if gram else "no Gram matrix"
    least, subset = map(run.settings.get, ("min_atom_nonzeros", "clearing_subset"))
    words = [f"global, ≥ {least} each" if least else "atom-wise", "a subset" if subset else "all"]
    return "the original" if run.label == Label.A else ", clears ".join(words)


def _row_of(config: Mapping[str, Any], run: Run) -> Mapping[str, Any]:
    section = config["lighter" if run.group == Group.LIGHTER else run.experiment]
    if run.experiment == Experiment.OWN:
        section = section[run.group.partition("_")[2]]
    keys = ["equal_steps"] * (run.steps is not None) + ["runs", "controls", "learners"]
    return next((section[key][run.label] for key in keys if run.label in section.get(key, {})), {})
