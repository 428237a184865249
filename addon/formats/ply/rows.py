"""The rows of a PLY element, a block at a time: plyfile would map them all, or parse them value by value."""

from pathlib import Path

from ..common.errors import TRUNCATED, SplatFileError
from ..common.fixed_rows import BLOCK_ROWS, Visitor, visit_fixed
from ..common.progress import Progress
from . import binary, text
from .header import Header


def check_length(path: Path, header: Header) -> None:
    """Refuses false counts and cut files, without parsing a row."""
    is_short = text.is_short if header.is_text else binary.is_short
    if is_short(path, header):
        raise SplatFileError(TRUNCATED)


def visit_rows(path: Path, header: Header, name: str, visit: Visitor, progress: Progress) -> None:
    """Hands every row of an element to `visit`, in any order and perhaps on several threads."""
    element = header.elements[name]
    with path.open("rb") as stream:
        if header.is_text:
            parts = text.read_blocks(stream, header, name, BLOCK_ROWS)
        else:
            start = binary.seek_element(stream, header, name)
            if not element.has_lists:
                visit_fixed(path, start, element.scalars(header.byte_order), element.count, visit, progress)
                return
            parts = binary.read_ragged(stream, element, header.byte_order, BLOCK_ROWS)
        first = 0
        for values in parts:
            visit(slice(first, first + len(values)), values)
            first += len(values)
            progress(first / element.count)
