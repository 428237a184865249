"""A PLY's header, read and written."""

import io
import re
import string
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

import numpy as np
from plyfile import PlyData, PlyElement, PlyListProperty, PlyParseError, PlyProperty

from ..common.errors import TRUNCATED, SplatFileError
from ..common.limits import MAX_HEADER_BYTES

_PLAIN = " \t" + string.punctuation.replace("%", "")  # plyfile takes only ASCII, so it sees all else quoted


class Element:
    def __init__(self, parsed: PlyElement, count: int) -> None:
        self.name, self.properties, self.count = parsed.name, parsed.properties, count
        self.renamed: dict[str, str] = {}
        self.has_lists = any(map(is_list, self.properties))

    def scalars(self, byte_order: str = "=") -> np.dtype:
        """The type of a row without its lists."""
        fields = [(unquote(prop.name), prop.dtype(byte_order)) for prop in self.properties if not is_list(prop)]
        return np.dtype([(self.renamed.get(name, name), kind) for name, kind in fields])


class Header(NamedTuple):
    elements: dict[str, Element]  # in the file's order
    is_text: bool
    byte_order: str
    comments: list[str]
    size: int  # in bytes
    object_info: list[str]

    def before(self, name: str) -> list[Element]:
        return list(takewhile(lambda element: element.name != name, self.elements.values()))


def read_header(path: Path) -> Header:
    with path.open("rb") as stream:
        opening = stream.read(MAX_HEADER_BYTES)
    end = re.search(rb"\n[ \t]*end_header[ \t]*\r?\n", opening)
    if not end:
        raise SplatFileError(TRUNCATED if len(opening) < MAX_HEADER_BYTES else "its header has no end")
    # plyfile takes only one kind of line end, no blank line, and obj_info only ahead of the elements.
    lines = [_decoded(line.strip()) for line in opening[: end.end()].split(b"\n")]
    structure, counts = "", []
    for line in lines:
        match line.split():
            case ["element", name, count]:  # shown to plyfile as empty, since it allocates whatever a count claims
                with suppress(ValueError):
                    counts.append(int(count))
                    line = f"element {name} 0"
        if line and not line.startswith(("comment", "obj_info")):
            structure += quote(line, _PLAIN) + "\n"
    try:
        parsed = PlyData.read(io.BytesIO(structure.encode()), mmap=False)
    except (PlyParseError, ValueError) as error:
        raise SplatFileError(f"its header is damaged ({getattr(error, 'message', error)})") from error
    elements = {element.name: Element(element, count) for element, count in zip(parsed, counts, strict=False)}
    if any(element.count < 0 for element in elements.values()):
        raise SplatFileError("its header is damaged (a count is negative)")
    comments, object_info = (
        [line.removeprefix(keyword) for line in lines if line.startswith(keyword)]
        for keyword in ("comment", "obj_info")
    )
    return Header(elements, parsed.text, parsed.byte_order, comments, end.end(), object_info)


def _decoded(line: bytes) -> str:
    try:
        return line.decode()
    except UnicodeDecodeError:
        return line.decode("latin-1")


def is_list(prop: PlyProperty) -> bool:
    return isinstance(prop, PlyListProperty)


def header_bytes(elements: dict[str, tuple[np.dtype, int]], comments: list[str]) -> bytes:
    """The header of a little-endian file, from each element's row type and count."""
    described = []
    for name, (types, count) in elements.items():
        quoted = np.dtype([(quote(field, _PLAIN), types[field]) for field in types.names or ()])
        described.append(PlyElement.describe(np.broadcast_to(np.zeros((), quoted), count), name))
    text = PlyData(described, byte_order="<", comments=[quote(line, _PLAIN) for line in comments]).header
    header = (unquote(text) + "\n").encode()
    if len(header) > MAX_HEADER_BYTES:
        raise SplatFileError("its comments and columns are too many for a header of 1 MiB")
    return header
