"""The rows of a PLY element, binary or ASCII, a block at a time.

plyfile gives their type. Its own readers would keep every page of a mapped file resident, or parse
value by value in Python, so the bytes go through a small buffer instead.
"""

from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np

from ..common.errors import TRUNCATED, SplatFileError
from ..common.progress import Progress, in_parallel, no_progress
from . import binary, text
from .header import Header, has_lists

BLOCK_ROWS = 4096  # stays in the processor's cache while its columns are taken apart

# Takes a range of rows and their scalar properties as a structured array, which it must not keep.
Visitor = Callable[[slice, np.ndarray], None]


def check_length(path: Path, header: Header) -> None:
    """Refuses false counts and cut files, without parsing a row."""
    is_short = text.is_short if header.is_text else binary.is_short
    if is_short(path, header):
        raise SplatFileError(TRUNCATED)


def visit_rows(path: Path, header: Header, name: str, visit: Visitor, progress: Progress) -> None:
    """Hands every row of an element to `visit`, in any order and perhaps on several threads."""
    element = header.elements[name]

    def visit_from(first: int, parts: Iterator[np.ndarray], report: Progress = no_progress) -> None:
        for values in parts:
            visit(slice(first, first + len(values)), values)
            first += len(values)
            report(first / element.count)

    if header.is_text:
        with path.open("rb") as stream:
            visit_from(0, text.read_blocks(stream, header, name, BLOCK_ROWS), progress)
        return
    with path.open("rb") as stream:
        start = binary.seek_element(stream, header, name)
        if has_lists(element):
            visit_from(0, binary.read_ragged(stream, element, header.byte_order, BLOCK_ROWS), progress)
            return
    types = element.dtype(header.byte_order)

    def task(rows: slice) -> None:
        with path.open("rb") as stream:
            stream.seek(start + rows.start * types.itemsize)
            visit_from(rows.start, binary.read_fixed(stream, types, rows.stop - rows.start, BLOCK_ROWS))

    in_parallel(task, element.count, progress)
