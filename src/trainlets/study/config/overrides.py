"""Refusing the `--config` and `--configfile` settings that Snakemake would drop or alter."""

import argparse
import json
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

import yaml
from snakemake.cli import parse_config

# The keys whose values are names, however much they look like numbers or YAML.
_TEXT_KEYS = ("name", "tables", "photos", "megaface", "cfd")
# Aliases can make a short file stand for billions of values, or for endless ones.
_MAX_VALUES = 100_000


def check_overrides(arguments: Sequence[str], folder: str = ".") -> None:
    """Raise a one-line `ValueError` for Snakemake's `arguments`, as typed in `folder`."""
    parser = argparse.ArgumentParser(add_help=False, allow_abbrev=False)
    parser.add_argument("--config", "-C", nargs="*", action="append", default=[])
    parser.add_argument("--configfile", "--configfiles", nargs="*", action="append", default=[])
    given = vars(parser.parse_known_args(arguments)[0])
    for option, groups in given.items():
        if len(groups) > 1:
            joined = " ".join(word for group in groups for word in group)
            raise ValueError(f"Snakemake obeys only the last --{option}: write --{option} {joined}")
    for entries in given["config"]:
        for entry in entries:
            _check_entry(entry)
    for files in given["configfile"]:
        for file in files:
            _check_file(Path(folder, file))


def _check_entry(entry: str) -> None:
    key, _, text = entry.partition("=")
    if not re.fullmatch(r"[a-zA-Z_]\w+", key) or "=" not in entry:
        raise ValueError(
            f"--config takes KEY=VALUE, not {entry!r}. Put targets before it, and write a nested "
            'key as "defaults={seed: 7}".'
        )
    if not text.strip("'\" "):
        raise ValueError(f"--config {key}= has no value: give one, or leave the key out")
    if key not in _TEXT_KEYS:
        with suppress(yaml.YAMLError):
            _check_keys(yaml.compose(text, yaml.SafeLoader), f"--config {key}")
        return
    # Snakemake itself strips the quotes from a value's ends, so these cannot protect it.
    value = parse_config([entry])[key]
    if not isinstance(value, list) and str(value) != text.strip("'\""):
        raise ValueError(
            f"Snakemake reads --config {entry!r} as {value!r}: "
            f"put {key}: {json.dumps(text)} in a --configfile"
        )


def _check_file(path: Path) -> None:
    try:
        text = path.read_text(encoding="utf-8")
        with suppress(ValueError):
            # JSON is YAML too, but for the tabs between its words.
            json.loads(text)
            text = text.replace("\t", " ")
        _check_keys(yaml.compose(text, yaml.SafeLoader), "it")
        settings = yaml.safe_load(text)
    except UnicodeDecodeError:
        raise ValueError(f"{path} is not UTF-8 text: save it in that encoding") from None
    except Exception as error:  # PyYAML's constructors raise many kinds, as on the date 2024-13-01.
        cause = " ".join(str(error).replace('"<unicode string>", ', "").split())
        raise ValueError(f"cannot read {path}: {cause}") from None
    if not isinstance(settings, dict):
        raise ValueError(f"{path} holds no settings: write lines such as `scale: medium`")


def _check_keys(root: yaml.Node | None, source: str) -> None:
    """Of a key that is given twice, YAML keeps the last value alone."""
    nodes = [root]
    for node in nodes:
        if len(nodes) > _MAX_VALUES:
            raise ValueError(f"{source} holds over {_MAX_VALUES:,} values")
        if isinstance(node, yaml.SequenceNode):
            nodes += node.value
        elif isinstance(node, yaml.MappingNode):
            seen = set()
            for key, value in node.value:
                if (name := str(key.value)) in seen:
                    raise ValueError(
                        f"{source} gives {name!r} again in line {key.start_mark.line + 1}: "
                        "join the two"
                    )
                seen.add(name)
                nodes.append(value)
