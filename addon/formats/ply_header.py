"""A PLY header, and what training programs say in its comments."""

import io
import re
from dataclasses import dataclass
from itertools import takewhile
from math import hypot, isfinite
from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyElement, PlyListProperty, PlyParseError

from ..core.capture import Capture, Vector
from .errors import TRUNCATED, SplatFileError
from .limits import MAX_HEADER_BYTES

# Nerfstudio writes z for +Z, and Brush writes y for -Y.
NAMED_AXES = {"x": (1.0, 0.0, 0.0), "y": (0.0, -1.0, 0.0), "z": (0.0, 0.0, 1.0)}
ANTIALIASED = re.compile(r"splatrendermode\s*:\s*mip|postshot\.anti_aliasing\s*=\s*1")


@dataclass
class Header:
    elements: dict[str, PlyElement]  # in the file's order, without their data
    is_text: bool
    byte_order: str
    comments: list[str]  # in lower case
    size: int  # in bytes

    def before(self, name: str) -> list[PlyElement]:
        return list(takewhile(lambda element: element.name != name, self.elements.values()))

    @property
    def up(self) -> Vector:
        for comment in reversed(self.comments):
            key, _, value = comment.partition(":")
            if key.strip() == "vertical axis" and (direction := _direction(value.strip())):
                return direction
        return Capture.up

    @property
    def antialiased(self) -> bool:
        return any(map(ANTIALIASED.fullmatch, self.comments))


def read_header(path: Path) -> Header:
    with path.open("rb") as stream:
        opening = stream.read(MAX_HEADER_BYTES)
    end = re.search(rb"\n[ \t]*end_header[ \t]*\r?\n", opening)
    if not end:
        raise SplatFileError(TRUNCATED if len(opening) < MAX_HEADER_BYTES else "its header has no end")
    # plyfile takes only ASCII, one kind of line end, no blank line, and obj_info only ahead of the elements.
    lines = [line.strip() for line in opening[: end.end()].decode("ascii", "backslashreplace").split("\n")]
    structure = "".join(line + "\n" for line in lines if line and not line.startswith(("comment", "obj_info")))
    try:
        # Its public `read` goes on to the rows, and allocates whatever the counts claim.
        parsed = PlyData._parse_header(io.StringIO(structure))
    except (PlyParseError, ValueError) as error:
        raise SplatFileError(f"its header is damaged ({getattr(error, 'message', error)})") from error
    if any(element.count < 0 for element in parsed):
        raise SplatFileError("its header is damaged (a count is negative)")
    comments = [line.removeprefix("comment").strip().lower() for line in lines if line.startswith("comment")]
    elements = {element.name: element for element in parsed}
    return Header(elements, parsed.text, parsed.byte_order, comments, end.end())


def is_list(prop: object) -> bool:
    return isinstance(prop, PlyListProperty)


def has_lists(element: PlyElement) -> bool:
    return any(map(is_list, element.properties))


def scalar_types(element: PlyElement, byte_order: str = "=") -> np.dtype:
    return np.dtype([(prop.name, prop.dtype(byte_order)) for prop in element.properties if not is_list(prop)])


def _direction(text: str) -> Vector | None:
    if text in NAMED_AXES:
        return NAMED_AXES[text]
    try:
        x, y, z = map(float, text.replace(",", " ").split())
    except ValueError:
        return None
    length = hypot(x, y, z)
    return (x / length, y / length, z / length) if length and isfinite(length) else None
