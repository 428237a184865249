"""The lists, tables and extensions that a glTF's JSON is made of."""

from typing import Any

import numpy as np

from ..common import json_values
from ..common.errors import SplatFileError

Json = dict[str, Any]


def member(owner: Json, key: str, kind: type, default: Any = None) -> Any:
    return json_values.entry(kind, owner, key, default=default)


def members(owner: Json, key: str, kind: type) -> list[Any]:
    """An optional list of values of one type."""
    return [member({key: value}, key, kind) for value in member(owner, key, list, [])]


def numbers(owner: Json, key: str, default: list[float]) -> np.ndarray:
    """As many finite numbers as the default has."""
    values = json_values.numbers({key: member(owner, key, list, default)}, key)
    if len(values) != len(default) or not (np.abs(values) < 1e300).all():
        raise json_values.wrong(key)
    return values


def entry(root: Json, table: str, index: int) -> Json:
    entries = member(root, table, list, [])
    if index >= len(entries) or not isinstance(entries[index], dict):
        raise SplatFileError(f"it refers to an entry that its {table} lack")
    return entries[index]


def extensions(owner: Json) -> Json:
    return member(owner, "extensions", dict, {})
