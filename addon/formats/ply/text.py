"""The body of an ASCII PLY."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ...core.splats import blocks
from ..common.errors import TRUNCATED, SplatFileError
from .header import Element, Header, is_list

SCAN_BYTES = 1 << 18
MALFORMED = "its rows do not hold the numbers that its header lists"


def is_short(path: Path, header: Header) -> bool:
    """Counts line ends, which is many times faster than parsing the lines."""
    filled = [element for element in header.elements.values() if element.count]
    if path.stat().st_size < header.size + sum(element.count * len(element.properties) for element in filled):
        return True
    missing, tail = sum(element.count for element in filled), b""
    with path.open("rb") as stream:
        stream.seek(header.size)
        while missing > 0 and (chunk := stream.read(SCAN_BYTES)):
            missing -= int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            last = chunk.rfind(b"\n")
            tail = chunk[last + 1 :] if last >= 0 else tail[-SCAN_BYTES:] + chunk
    # The last row needs no line end, if it is whole.
    return missing > 1 or (missing == 1 and len(tail.split()) < len(filled[-1].properties))


def read_blocks(stream: BinaryIO, header: Header, name: str, size: int) -> Iterator[np.ndarray]:
    """The scalar properties, all as float64: survey coordinates have more digits than a declared float."""
    element = header.elements[name]
    types = np.dtype([(field, np.float64) for field in element.scalars().names or ()])
    stream.seek(header.size)
    lines = islice(filter(bytes.strip, stream), sum(other.count for other in header.before(name)), None)
    for rows in blocks(element.count, size):
        block = list(islice(lines, rows.stop - rows.start))
        if len(block) < rows.stop - rows.start:
            raise SplatFileError(TRUNCATED)
        try:
            if element.has_lists:
                block = [_without_lists(line, element) for line in block]
            values = np.loadtxt(block, types, comments=None, ndmin=1, encoding="ascii")
        except (ValueError, IndexError) as error:
            raise SplatFileError(MALFORMED) from error
        if len(values) < len(block):  # numpy skips a line of control characters as blank
            raise SplatFileError(MALFORMED)
        yield values


def _without_lists(line: bytes, element: Element) -> bytes:
    words, at = line.split(), 0
    for prop in element.properties:
        if is_list(prop):
            del words[at : at + 1 + int(words[at])]
        else:
            at += 1
    return b" ".join(words)
