"""The rows of one PLY element, binary or ASCII, a block at a time.

plyfile gives their type. Its own readers would keep every page of a mapped file resident, or parse
value by value in Python, so the bytes go through a small buffer instead.
"""

import io
from collections.abc import Callable, Iterator
from itertools import islice, takewhile
from pathlib import Path
from typing import BinaryIO

import numpy as np
from plyfile import PlyElement, PlyListProperty

from ..core.splats import blocks
from .errors import TRUNCATED, SplatFileError
from .ply_header import Header
from .work import Progress, in_parallel

BLOCK_ROWS = 4096  # stays in the processor's cache while its columns are taken apart
SCAN_BYTES = 1 << 20

# Takes a range of rows and their scalar properties as a structured array, which it must not keep.
Visitor = Callable[[slice, np.ndarray], None]


def scalar_types(element: PlyElement, byte_order: str = "=") -> np.dtype:
    return np.dtype([(p.name, p.dtype(byte_order)) for p in element.properties if not _is_list(p)])


def check_length(path: Path, header: Header) -> None:
    """Refuses false counts and cut files, without parsing a row."""
    elements = header.elements.values()
    least = sum(element.count * _least_row_bytes(element, header.is_text) for element in elements)
    if header.size + least > path.stat().st_size or (header.is_text and _lacks_lines(path, header)):
        raise SplatFileError(TRUNCATED)


def visit_rows(path: Path, header: Header, name: str, visit: Visitor, progress: Progress) -> None:
    """Hands every row of an element to `visit`, in any order and perhaps on several threads."""
    element = header.elements[name]
    earlier = list(takewhile(lambda other: other is not element, header.elements.values()))
    with path.open("rb") as stream:
        stream.seek(header.size)
        if header.is_text:
            parts = _text_blocks(stream, element, sum(other.count for other in earlier))
        else:
            for other in earlier:
                _skip(stream, other, header.byte_order)
            if not _has_lists(element):
                _visit_fixed(path, stream.tell(), element, header.byte_order, visit, progress)
                return
            parts = _ragged_blocks(stream, element, header.byte_order)
        for rows, values in parts:
            visit(rows, values)
            progress(rows.stop / element.count)


def _is_list(prop: object) -> bool:
    return isinstance(prop, PlyListProperty)


def _has_lists(element: PlyElement) -> bool:
    return any(map(_is_list, element.properties))


def _least_row_bytes(element: PlyElement, is_text: bool) -> int:
    if is_text:
        return len(element.properties)
    return sum(np.dtype(p.len_dtype if _is_list(p) else p.val_dtype).itemsize for p in element.properties)


def _visit_fixed(
    path: Path, start: int, element: PlyElement, byte_order: str, visit: Visitor, progress: Progress
) -> None:
    types = scalar_types(element, byte_order)

    def task(share: slice) -> None:
        buffer = np.empty(BLOCK_ROWS, types)
        with path.open("rb") as stream:
            stream.seek(start + share.start * types.itemsize)
            for first in range(share.start, share.stop, BLOCK_ROWS):
                values = buffer[: share.stop - first]
                if stream.readinto(values.view(np.uint8).data) < values.nbytes:
                    raise SplatFileError(TRUNCATED)
                visit(slice(first, first + len(values)), values)

    in_parallel(task, element.count, progress)


def _skip(stream: BinaryIO, element: PlyElement, byte_order: str) -> None:
    if _has_lists(element):
        for _ in islice(_scalar_bytes(stream, element, byte_order), element.count):
            pass
    else:
        stream.seek(element.count * scalar_types(element).itemsize, io.SEEK_CUR)


def _ragged_blocks(
    stream: BinaryIO, element: PlyElement, byte_order: str
) -> Iterator[tuple[slice, np.ndarray]]:
    types, packed = scalar_types(element, byte_order), _scalar_bytes(stream, element, byte_order)
    for rows in blocks(element.count, BLOCK_ROWS):
        yield rows, np.frombuffer(b"".join(islice(packed, rows.stop - rows.start)), types)


def _scalar_bytes(stream: BinaryIO, element: PlyElement, byte_order: str) -> Iterator[bytes]:
    """Row after row with its lists left out."""
    lists, run = [], 0
    for prop in element.properties:
        size = np.dtype(prop.val_dtype).itemsize
        if _is_list(prop):
            lists.append((run, np.dtype(prop.len_dtype).itemsize, size))
        run = 0 if _is_list(prop) else run + size
    here, end = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(here)
    while True:
        row = b""
        for before, length_size, item_size in lists:
            row += stream.read(before)
            length = int.from_bytes(stream.read(length_size), "big" if byte_order == ">" else "little")
            here += before + length_size + length * item_size
            if here > end:
                raise SplatFileError(TRUNCATED)
            stream.seek(here)
        here += run
        if here > end:
            raise SplatFileError(TRUNCATED)
        yield row + stream.read(run)


def _lacks_lines(path: Path, header: Header) -> bool:
    filled = [element for element in header.elements.values() if element.count]
    missing, tail = sum(element.count for element in filled), b""
    with path.open("rb") as stream:
        stream.seek(header.size)
        while missing > 0 and (chunk := stream.read(SCAN_BYTES)):
            missing -= int(np.count_nonzero(np.frombuffer(chunk, np.uint8) == ord("\n")))
            _, line_end, rest = chunk.rpartition(b"\n")
            tail = rest if line_end else tail[-SCAN_BYTES:] + rest
    # The last row needs no line end, if it is whole.
    return missing > 1 or (missing == 1 and len(tail.split()) < len(filled[-1].properties))


def _text_blocks(stream: BinaryIO, element: PlyElement, skipped: int) -> Iterator[tuple[slice, np.ndarray]]:
    # Digits may hold more than the declared type, which survey coordinates need.
    types = np.dtype([(name, np.float64) for name in scalar_types(element).names or ()])
    lines = islice(filter(bytes.strip, stream), skipped, None)
    for rows in blocks(element.count, BLOCK_ROWS):
        block = list(islice(lines, rows.stop - rows.start))
        if len(block) < rows.stop - rows.start:
            raise SplatFileError(TRUNCATED)
        try:
            if _has_lists(element):
                block = [_without_lists(line, element) for line in block]
            values = np.loadtxt(block, types, comments=None, ndmin=1, encoding="ascii")
        except (ValueError, IndexError) as error:
            raise SplatFileError("its rows do not hold the numbers that its header lists") from error
        yield rows, values


def _without_lists(line: bytes, element: PlyElement) -> bytes:
    words, at = line.split(), 0
    for prop in element.properties:
        if _is_list(prop):
            del words[at : at + 1 + int(words[at])]
        else:
            at += 1
    return b" ".join(words)
