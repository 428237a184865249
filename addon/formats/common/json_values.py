"""Values from JSON files, checked for their type."""

import json
from typing import Any, TypeVar

import numpy as np

from .errors import SplatFileError

Kind = TypeVar("Kind")


def parse(data: bytes) -> Any:
    try:
        return json.loads(data)
    except (ValueError, RecursionError) as error:
        raise SplatFileError(f"its JSON is damaged or cut short ({error})") from error


def wrong(*keys: str | int) -> SplatFileError:
    return SplatFileError(f"its {'.'.join(map(str, keys))} is missing or invalid")


def entry(kind: type[Kind], meta: Any, *keys: str | int, default: Kind | None = None) -> Kind:
    """The value that `keys` lead to, which only a default makes optional. An int is a count or an index."""
    value = _follow(meta, keys, default)
    if kind is int and type(value) is float and value.is_integer():
        value = int(value)
    if type(value) is not kind or (isinstance(value, int) and value < 0):
        raise wrong(*keys)
    return value


def numbers(meta: dict, *keys: str) -> np.ndarray:
    """A number or a list of them, in one dimension. JavaScript writes null for infinity, which becomes NaN."""
    value = _follow(meta, keys)
    values = value if isinstance(value, list) else [value]
    if value is None or not all(type(item) in (int, float, type(None)) for item in values):
        raise wrong(*keys)
    try:
        return np.array(values, np.float64)
    except OverflowError as error:
        raise wrong(*keys) from error


def _follow(value: Any, keys: tuple[str | int, ...], default: Any = None) -> Any:
    try:
        for key in keys:
            value = value[key]
    except (LookupError, TypeError):
        return default
    return value
