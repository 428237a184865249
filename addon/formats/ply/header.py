"""A PLY header."""

import io
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path

import numpy as np
from plyfile import PlyData, PlyElement, PlyListProperty, PlyParseError

from ..common.errors import TRUNCATED, SplatFileError
from ..common.limits import MAX_HEADER_BYTES


@dataclass
class Header:
    elements: dict[str, PlyElement]  # in the file's order, without their data
    is_text: bool
    byte_order: str
    comments: list[str]
    size: int  # in bytes

    def before(self, name: str) -> list[PlyElement]:
        return list(takewhile(lambda element: element.name != name, self.elements.values()))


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
    comments = [line.removeprefix("comment") for line in lines if line.startswith("comment")]
    elements = {element.name: element for element in parsed}
    return Header(elements, parsed.text, parsed.byte_order, comments, end.end())


def is_list(prop: object) -> bool:
    return isinstance(prop, PlyListProperty)


def has_lists(element: PlyElement) -> bool:
    return any(map(is_list, element.properties))


def scalar_types(element: PlyElement, byte_order: str = "=") -> np.dtype:
    return np.dtype([(prop.name, prop.dtype(byte_order)) for prop in element.properties if not is_list(prop)])


def header_bytes(elements: dict[str, tuple[np.dtype, int]], comments: list[str]) -> bytes:
    """The header of a little-endian file, from each element's row type and count."""
    described = [
        PlyElement.describe(np.broadcast_to(np.zeros((), types), count), name)
        for name, (types, count) in elements.items()
    ]
    return (PlyData(described, byte_order="<", comments=comments).header + "\n").encode("ascii")
