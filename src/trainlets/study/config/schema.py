"""Checking the study's settings against their schema."""

import math
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError, validators
from referencing import Registry
from referencing.jsonschema import DRAFT202012

from trainlets.study.report.parts import ROLES

# JSON Schema alone takes 100.0 for an integer and NaN for a number, which OSDL does not.
_TYPES = Draft202012Validator.TYPE_CHECKER.redefine_many(
    {
        "integer": lambda _, value: type(value) is int,
        "number": lambda _, value: (
            type(value) is int or (type(value) is float and math.isfinite(value))
        ),
    }
)
_Validator = validators.extend(Draft202012Validator, type_checker=_TYPES)
_WORDS = {"true": True, "yes": True, "false": False, "no": False, "null": None, "none": None}


def check_config(config: dict[str, Any], schema: Path) -> None:
    """Raise a one-line `ValueError` that names the first wrong key or value.

    Snakemake's `--config` passes nested numbers and booleans as text, and a name such as 2024 as a
    number. Those, and whole numbers such as 1e2, are converted in place.
    """
    if isinstance(config["name"], str):
        # macOS may part an accent from its letter.
        config["name"] = unicodedata.normalize("NFC", config["name"])
    schemas = {path.name: _read(path) for path in schema.parent.glob("*.yaml")}
    # With `$schema`, a reference to another file would bring back the standard types.
    for contents in schemas.values():
        del contents["$schema"]
    registry: Registry = Registry().with_resources(
        (name, DRAFT202012.create_resource(contents)) for name, contents in schemas.items()
    )
    validator = _Validator(schemas[schema.name], registry=registry)
    for mismatch in list(validator.iter_errors(config)):
        if mismatch.validator == "type" and "propertyNames" not in mismatch.schema_path:
            *parents, key = mismatch.absolute_path
            value = _convert(mismatch.instance, mismatch.validator_value)
            reduce(getitem, parents, config)[key] = value
    _convert_arguments(config)
    errors = validator.iter_errors(config)
    # A wrong value also makes its key count as unknown at the top, so take the deepest error.
    error = max(errors, key=lambda error: len(error.absolute_path), default=None)
    if error is not None:
        place = ".".join(map(str, ["config", *error.absolute_path]))
        message = f"{place}: {_explain(error)}.{_hint(error)} See config/README.md."
        raise ValueError(" ".join(message.splitlines()))


def is_stock(config: Mapping[str, Any], stock: Path) -> bool:
    """Tell whether `config` is that of the file `stock`, but for the name and the device."""
    return {**config, "name": None, "device": "cpu"} == _read(stock)


def _convert_arguments(section: dict[str, Any]) -> None:
    """No schema gives the types of a part's arguments, so text that reads as a value is one."""
    for key, value in section.items():
        if key in ROLES and isinstance(value, dict) and "name" in value:
            texts = {name: text for name, text in value.items() if isinstance(text, str)}
            value |= {name: _convert(text, []) for name, text in texts.items() if name != "name"}
        elif isinstance(value, dict):
            _convert_arguments(value)


def _convert(value: Any, wanted: Any) -> Any:
    if "string" in wanted:
        return str(value) if type(value) is int else value
    if isinstance(value, str):
        if value.lower() in _WORDS:
            return _WORDS[value.lower()]
        with suppress(ValueError):
            value = float(value)
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())


def _explain(error: ValidationError) -> str:
    if error.validator == "pattern" and "title" in error.schema:
        return f"{error.instance!r} is not {error.schema['title']}"
    return error.message


def _hint(error: ValidationError) -> str:
    if not isinstance(error.instance, dict) or not isinstance(error.schema, dict):
        return ""
    unknown = {key for key in error.instance if repr(key) in error.message}
    known = {*error.schema.get("properties", {}), *map(str, error.instance)} - unknown
    close = [match for key in unknown for match in get_close_matches(str(key), known, n=1)]
    return f" Did you mean {close[0]!r}?" if close else ""
