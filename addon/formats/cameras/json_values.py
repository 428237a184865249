"""Checked values from JSON camera files."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ..common.errors import SplatFileError


def load(path: Path) -> Any:
    try:
        return json.loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise SplatFileError(f"{path.name} is not valid JSON ({error})") from error


def wrong(key: str) -> SplatFileError:
    return SplatFileError(f"a value of '{key}' is missing or invalid")


def records(values: Any) -> list[dict]:
    if not isinstance(values, list) or not all(isinstance(value, dict) for value in values):
        raise SplatFileError("it holds no list of cameras")
    return values


def array(record: Mapping, key: str, *shapes: tuple[int, ...]) -> np.ndarray:
    try:
        values = np.array(record[key], np.float64)
    except (LookupError, TypeError, ValueError, OverflowError) as error:
        raise wrong(key) from error
    if values.shape not in shapes or not np.isfinite(values).all():
        raise wrong(key)
    return values


def number(record: Mapping, key: str, default: float | None = None) -> float:
    return default if default is not None and key not in record else float(array(record, key, ()))


def affine(record: Mapping, key: str) -> np.ndarray:
    """4x4, whether or not the file has the last row."""
    return np.vstack([array(record, key, (3, 4), (4, 4))[:3], (0, 0, 0, 1)])


def text(record: Mapping, key: str) -> str:
    if not isinstance(value := record.get(key), str):
        raise wrong(key)
    return value
