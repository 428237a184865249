"""Reads one array of numbers from a text layer, a piece at a time."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import islice
from typing import Any, BinaryIO

import numpy as np

from ...core import parallel
from . import decimals
from .arrays import ArrayType

COMMENT = rb"(?:\#|//)[^\r\n]*+|/\*(?s:.*?)(?:\*/|\Z)"
PIECE_BYTES = 1 << 19
_AS_ZERO = bytes.maketrans(b"123456789.fn", b"0" * 12)  # all that a number, inf or nan can end in
_LEADING_COMMA = rb"[ \t]*+,"  # pxr refuses a line that begins so


def read_array(stream: BinaryIO, end: int, of: ArrayType, reached: Callable[[int], None]) -> Any:
    """From after the opening bracket, to after the closing one. None where it is damaged or spelt unusually."""
    texts, pieces = _pieces(stream, end, of), []
    while some := list(islice(texts, 4 * parallel.THREADS)):
        for rows in parallel.each(partial(_rows, of), some):
            if rows is None:
                return None
            pieces.append(rows)
        reached(stream.tell())
    return of.joined(pieces) if pieces else None


def _pieces(stream: BinaryIO, end: int, of: ArrayType) -> Iterator[bytes | None]:
    """Whole elements, each with a comma after it and without comments. None where no element ends."""
    size = PIECE_BYTES >> 5  # at first, as most arrays are short
    while True:
        start = stream.tell()
        text = stream.read(min(size, end - start))
        if b"#" in text or b"/" in text:
            text = re.sub(COMMENT, lambda comment: b" " * len(comment[0]), text)
        if (length := text.find(b"]")) >= 0:
            stream.seek(start + length + 1)
            if text := text[:length].rstrip(b" \t\r\n"):
                yield text.removesuffix(b",") + b","
            return
        length = text.rfind(b",", 0, max(text.rfind(b"("), 0) if of.shape else None) + 1
        if not length and size == PIECE_BYTES:
            yield None
            return
        stream.seek(start + length)
        if length:
            yield text[:length]
        size = PIECE_BYTES


def _rows(of: ArrayType, text: bytes | None) -> np.ndarray | None:
    if text is None or any(
        re.search(line_end + _LEADING_COMMA, text) for line_end in (b"\r", b"\n") if line_end in text
    ):
        return None
    text = b" " * decimals.MARGIN + text
    codes = np.frombuffer(text, np.uint8)
    in_number = (codes > ord(",")) | (codes == ord("+"))
    is_blank = codes == ord(" ")
    for blank in filter(text.__contains__, b"\t\r\n"):
        is_blank |= codes == blank
    # A mark is the last character of a number, or any other that is not blank.
    is_mark = ~is_blank
    is_mark[:-1] &= ~(in_number[:-1] & in_number[1:])
    marks = np.flatnonzero(is_mark)

    element = b"(" + b",".join([b"0"] * of.shape[0]) + b")," if of.shape else b"0,"
    count = len(marks) // len(element)
    if codes.take(marks).tobytes().translate(_AS_ZERO) != element * count:
        return None
    ends = marks.reshape(count, -1)[:, element.index(b"0") : -1 : 2].ravel() + 1
    starts = np.flatnonzero(in_number[1:] > in_number[:-1]) + 1
    if (values := decimals.parse(text, starts, ends, of.scalar)) is None:
        return None
    rows = values.reshape(count, *of.shape)
    return np.roll(rows, -1, axis=1) if of.is_quaternion else rows
