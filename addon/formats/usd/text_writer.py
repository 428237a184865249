"""Writes USD as text. pxr spells it all, but the long arrays a piece at a time, so that the work can be stopped."""

import re
from typing import BinaryIO

from ...core.capture import Capture
from ...core.splats import blocks
from ...core.steps import Steps
from .authoring import COLUMNS, empty_layer, values_per_splat


def expected_size(count: int, degree: int) -> float:
    return count * 12.5 * values_per_splat(degree)


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats, columns = capture.splats, {column.name: column for column in COLUMNS}
    # From the end, since the comments come first and may hold anything.
    opening, brace, body = empty_layer(capture).ExportToString().rpartition("{")
    stream.write((opening + brace).encode())
    written, total = 0, len(splats) * values_per_splat(splats.degree)
    for piece in re.split(r"(?<= = \[)(?=\])", body):
        stream.write(piece.encode())
        if column := columns.get(piece.removesuffix(" = [").rpartition(" ")[2]):
            for rows in blocks(len(splats), 4096):
                stream.write((", " * bool(rows.start) + str(column.array(splats[rows]))[1:-1]).encode())
                written += column.values(splats[rows]).size
                yield written / total
    return []
