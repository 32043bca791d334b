"""Checking the study's settings against their schema."""

import json
from collections.abc import Mapping
from contextlib import suppress
from difflib import get_close_matches
from functools import reduce
from operator import getitem
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError
from referencing import Registry
from referencing.jsonschema import DRAFT202012


def check_config(config: dict[str, Any], schema: Path) -> None:
    """Raise a one-line `ValueError` that names the first wrong key or value.

    Snakemake's `--config` passes nested numbers and booleans as text; those are converted in place.
    """
    schemas = {path.name: _read(path) for path in schema.parent.glob("*.yaml")}
    registry: Registry = Registry().with_resources(
        (name, DRAFT202012.create_resource(contents)) for name, contents in schemas.items()
    )
    validator = Draft202012Validator(schemas[schema.name], registry=registry)
    for mismatch in list(validator.iter_errors(config)):
        if mismatch.validator == "type" and isinstance(mismatch.instance, str):
            *parents, key = mismatch.absolute_path
            with suppress(ValueError):
                reduce(getitem, parents, config)[key] = json.loads(mismatch.instance)
    errors = validator.iter_errors(config)
    # A wrong value also makes its key count as unknown at the top, so take the deepest error.
    error = max(errors, key=lambda error: len(error.absolute_path), default=None)
    if error is not None:
        place = ".".join(map(str, ["config", *error.absolute_path]))
        raise ValueError(f"{place}: {error.message}.{_hint(error)} See config/README.md.")


def is_stock(config: Mapping[str, Any], stock: Path) -> bool:
    """Tell whether `config` is that of the file `stock`, but for the name and the device."""
    return {**config, "name": None, "device": "cpu"} == _read(stock)


def _read(path: Path) -> Any:
    return yaml.safe_load(path.read_bytes())


def _hint(error: ValidationError) -> str:
    if not isinstance(error.instance, dict) or not isinstance(error.schema, dict):
        return ""
    unknown = {key for key in error.instance if repr(key) in error.message}
    known = {*error.schema.get("properties", {}), *map(str, error.instance)} - unknown
    close = [match for key in unknown for match in get_close_matches(str(key), known, n=1)]
    return f" Did you mean {close[0]!r}?" if close else ""
