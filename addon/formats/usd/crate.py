"""Makes room for long arrays in a small binary layer that pxr has written, so that they can be streamed into it.

Such a file is a header, values, sections, and a table of those. Only the FIELDS section points at arrays.
"""

import io
import struct
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

_WORD = struct.Struct("<Q")
_TABLE_POINTER = 16  # its place in the header
_SECTION = np.dtype([("name", "S16"), ("start", "<u8"), ("size", "<u8")])
_KIND_SHIFT, _PLAIN_ARRAY = 61, 0b100  # the top bits of a field's value: array, inlined, compressed
_PLACE_MASK = (1 << 48) - 1


class Room(NamedTuple):
    stand_in_length: int  # of the array that it replaces, and of no other
    length: int
    size: int  # in bytes


def around(small: bytes, rooms: Sequence[Room]) -> list[bytes]:
    """What goes before each room's values, and after the last."""
    table = _word(small, _TABLE_POINTER)
    sections = np.frombuffer(small, _SECTION, _word(small, table), table + _WORD.size).copy()
    contents = {name: small[start : start + size] for name, start, size in sections.tolist()}
    # The number of fields, and then two parts that each follow their size: the names and the values.
    fields = contents[b"FIELDS"]
    names_end = 2 * _WORD.size + _word(fields, _WORD.size)
    values = [value for (value,) in _WORD.iter_unpack(_expanded(fields[names_end + _WORD.size :]))]
    arrays = (index for index, value in enumerate(values) if value >> _KIND_SHIFT == _PLAIN_ARRAY)
    by_length = {_word(small, values[index] & _PLACE_MASK): index for index in arrays}

    first = end = int(sections["start"].min())
    parts = []
    for room in rooms:
        padding, index = -end % _WORD.size, by_length[room.stand_in_length]
        values[index] = values[index] & ~_PLACE_MASK | end + padding
        parts.append(bytes(padding) + _WORD.pack(room.length))
        end += len(parts[-1]) + room.size

    packed = _stored(b"".join(map(_WORD.pack, values)))
    contents[b"FIELDS"] = fields[:names_end] + _WORD.pack(len(packed)) + packed
    for section, content in zip(sections, contents.values(), strict=True):
        section["start"], section["size"] = end, len(content)
        end += len(content)
    parts[0] = small[:_TABLE_POINTER] + _WORD.pack(end) + small[_TABLE_POINTER + _WORD.size : first] + parts[0]
    return [*parts, b"".join(contents.values()) + _WORD.pack(len(sections)) + sections.tobytes()]


def _word(data: bytes, at: int) -> int:
    return _WORD.unpack_from(data, at)[0]


def _expanded(packed: bytes) -> bytes:
    """Of a zero and one LZ4 block, in which literal runs and repeats take turns."""
    stream, data = io.BytesIO(packed[1:]), bytearray()

    def length(short: int) -> int:
        more = 255 if short == 15 else 0
        while more == 255:
            short += (more := stream.read(1)[0])
        return short

    while True:
        literals, repeats = divmod(stream.read(1)[0], 16)
        data += stream.read(length(literals))
        if not (distance := int.from_bytes(stream.read(2), "little")):
            return bytes(data)
        for _ in range(4 + length(repeats)):
            data.append(data[-distance])


def _stored(data: bytes) -> bytes:
    """The same form, as one literal run of at least 15 bytes."""
    whole, rest = divmod(len(data) - 15, 255)
    return b"\0\xf0" + b"\xff" * whole + bytes([rest]) + data
