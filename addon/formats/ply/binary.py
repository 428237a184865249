"""The body of a binary PLY."""

import io
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import numpy as np

from ..common.errors import TRUNCATED, SplatFileError
from .header import Element, Header, is_list


def is_short(path: Path, header: Header) -> bool:
    """Takes every list to be empty."""
    least = header.size + sum(
        element.count * np.dtype(prop.len_dtype if is_list(prop) else prop.val_dtype).itemsize
        for element in header.elements.values()
        for prop in element.properties
    )
    return path.stat().st_size < least


def has_uncounted_rows(path: Path, header: Header, name: str) -> bool:
    """Whether whole rows of plausible numbers follow the last element. Padding and trailers are harmless."""
    filled = [element for element in header.elements.values() if element.count]
    if not filled or filled[-1].name != name or any(element.has_lists for element in filled):
        return False
    types = filled[-1].scalars(header.byte_order)
    end = header.size + sum(element.count * element.scalars().itemsize for element in filled)
    surplus = path.stat().st_size - end
    if surplus <= 0 or surplus % types.itemsize:
        return False
    following = np.fromfile(path, types, 1, offset=end)
    numbers = np.abs(following.item())
    return bool(0 < numbers.max() < 1e9) and not following.tobytes().isascii()


def seek_element(stream: io.BufferedReader, header: Header, name: str) -> int:
    stream.seek(header.size)
    for element in header.before(name):
        if element.has_lists:
            for _ in _rows_without_lists(stream, element, header.byte_order):
                pass
        else:
            stream.seek(element.count * element.scalars().itemsize, io.SEEK_CUR)
    return stream.tell()


def read_ragged(stream: io.BufferedReader, element: Element, byte_order: str, size: int) -> Iterator[np.ndarray]:
    """Blocks of the scalar properties of rows that have lists too."""
    types, rows = element.scalars(byte_order), _rows_without_lists(stream, element, byte_order)
    while block := b"".join(islice(rows, size)):
        yield np.frombuffer(block, types)


def _rows_without_lists(stream: io.BufferedReader, element: Element, byte_order: str) -> Iterator[bytes]:
    lists, scalar_bytes = [], 0
    for prop in element.properties:
        value_bytes = np.dtype(prop.val_dtype).itemsize
        if is_list(prop):
            lists.append((scalar_bytes, np.dtype(prop.len_dtype).itemsize, value_bytes))
        scalar_bytes = 0 if is_list(prop) else scalar_bytes + value_bytes
    order: Literal["big", "little"] = "big" if byte_order == ">" else "little"
    here, end = stream.tell(), stream.seek(0, io.SEEK_END)
    stream.seek(here)
    for _ in range(element.count):
        row = b""
        for bytes_before, length_bytes, value_bytes in lists:
            row += stream.read(bytes_before)
            length = int.from_bytes(stream.read(length_bytes), order)
            here += bytes_before + length_bytes + length * value_bytes
            stream.seek(min(here, end))
        here += scalar_bytes
        if here > end:
            raise SplatFileError(TRUNCATED)
        yield row + stream.read(scalar_bytes)
