"""Writes USD as text. pxr spells all but the long arrays, for which it is slow and cannot be stopped."""

import re
from functools import partial
from typing import BinaryIO

import numpy as np

from ...core.capture import Capture
from ...core.splats import Splats
from ...core.steps import Steps, between
from ..common.streaming import write_rows
from .authoring import COLUMNS, Column, empty_layer, values_per_splat
from .spelling import spelt

_BLOCK_VALUES = 1 << 15


def expected_size(count: int, degree: int) -> float:
    return count * 12.5 * values_per_splat(degree)


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats, columns = capture.splats, {column.name: column for column in COLUMNS}
    # From the end, since the comments come first and may hold anything.
    opening, brace, body = empty_layer(capture).ExportToString().rpartition("{")
    stream.write((opening + brace).encode())
    written, total = 0, values_per_splat(splats.degree)
    for piece in re.split(r"(?<= = \[)(?=\])", body):
        stream.write(piece.encode())
        if column := columns.get(piece.removesuffix(" = [").rpartition(" ")[2]):
            each = column.values(splats[:1]).size
            steps = write_rows(stream, partial(_text, column, splats), len(splats), _BLOCK_VALUES // each)
            yield from between(written / total, (written := written + each) / total, steps)
    return []


def _text(column: Column, splats: Splats, rows: slice) -> np.ndarray:
    values = column.rows(splats[rows])
    text = spelt(np.roll(values, 1, axis=1) if column.type_name == "quatf[]" else values)  # text has w first
    return text if rows.start else text[len(", ") :]
