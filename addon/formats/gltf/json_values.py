"""Values from a glTF's JSON, of the type that the spec gives them or else refused."""

from typing import Any

import numpy as np

from ..common.errors import SplatFileError

Json = dict[str, Any]


def invalid(key: str) -> SplatFileError:
    return SplatFileError(f"its glTF property {key!r} is missing or invalid")


def member(owner: Json, key: str, kind: type, default: Any = None) -> Any:
    """Required, unless it has a default. No integer in glTF is negative."""
    value = owner.get(key, default)
    if kind is int and isinstance(value, float) and value.is_integer():  # the spec allows 1.0 and 1e3
        value = int(value)
    if type(value) is not kind or (isinstance(value, int) and value < 0):
        raise invalid(key)
    return value


def members(owner: Json, key: str, kind: type) -> list[Any]:
    """An optional list of values of one type."""
    return [member({key: value}, key, kind) for value in member(owner, key, list, [])]


def numbers(owner: Json, key: str, default: list[float]) -> np.ndarray:
    """As many finite numbers as the default has."""
    values = member(owner, key, list, default)
    if len(values) != len(default) or not all(type(value) in (int, float) and abs(value) < 1e300 for value in values):
        raise invalid(key)
    return np.array(values, np.float64)


def entry(root: Json, table: str, index: int) -> Json:
    entries = member(root, table, list, [])
    if index >= len(entries) or not isinstance(entries[index], dict):
        raise SplatFileError(f"it refers to an entry that its {table} lack")
    return entries[index]


def extensions(owner: Json) -> Json:
    return member(owner, "extensions", dict, {})
