"""Lifts the long arrays of numbers out of a text layer, and leaves pxr the rest.

pxr parses text slowly, with ten times its size in memory, and cannot be stopped.
"""

import io
import mmap
import re
import secrets
import zipfile
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ..common.errors import SplatFileError
from ..common.libraries import require
from ..common.progress import Progress
from .arrays import ArrayType, array_type
from .packages import Span
from .text_arrays import COMMENT, read_array

MAX_REST_BYTES = 64 << 20  # of all the text layers of a stage
LONG_BYTES = 2048
_TICKET_ROWS = 12
_REPORT_BYTES = 1 << 18

# Brackets mean nothing within these. One that is never closed matches too, so that nothing is scanned twice.
_STRING = rb"Q{3}(?:[^Q\\]++|\\(?s:.)|Q(?!QQ))*+(?:Q{3})?|Q(?:[^Q\\\r\n]++|\\(?s:.))*+Q?"
_ASSET = rb"@@@(?:\\@@@|[^@]|@(?!@@))*+@{0,5}|@[^@\r\n]*+@?"
_PATH = rb"<[^<>\r\n]*+>?"
_TUPLE = rb"\([-+.,\w\s]*+\)"  # only for speed
_PLAIN = rb"""[^#/"'@<()\[]++|/"""
_SKIPPED = (COMMENT, _STRING.replace(b"Q", b'"'), _STRING.replace(b"Q", b"'"), _ASSET, _PATH, _TUPLE, _PLAIN)
_UP_TO_BRACKET = re.compile(rb"(?:%b){0,10000}+(?P<bracket>[()]|\[[ \t]*+\]?)?" % b"|".join(_SKIPPED))
_LAST_WORD = re.compile(rb"\b(\w++)[ \t]*+\Z")
_TYPE_BYTES = 64


class Lifted(NamedTuple):
    rest: Path
    rest_bytes: int
    arrays: dict[bytes, Any]  # by their tickets: the short arrays of random numbers that hold their places

    def layer_named(self, name: str) -> Any:
        """The whole layer, which pxr then takes for that file."""
        layer = require("pxr.Sdf").Layer.FindOrOpen(str(self.rest))
        if layer:
            self._put_back(layer)
            layer.identifier = name
        return layer

    def _put_back(self, layer: Any) -> None:
        paths: list[Any] = []
        layer.Traverse("/", paths.append)
        for path in paths if self.arrays else ():
            if (attribute := layer.GetAttributeAtPath(path)) and attribute.typeName.isArray:
                if (array := self._array_for(attribute.default)) is not None:
                    attribute.default = array
                for time in layer.ListTimeSamplesForPath(path):
                    if (array := self._array_for(layer.QueryTimeSample(path, time))) is not None:
                        layer.SetTimeSample(path, time, array)

    def _array_for(self, value: Any) -> Any:
        is_ticket = hasattr(value, "FromNumpy") and len(value) == _TICKET_ROWS
        return self.arrays.get(np.asarray(value).tobytes()) if is_ticket else None


def is_text(span: Span) -> bool:
    with span.path.open("rb") as stream:
        stream.seek(span.start)
        return span.size > 0 and stream.read(1) == b"#"


def lift(span: Span, suffixes: list[str], stem: Path, most_rest_bytes: int, progress: Progress) -> Lifted:
    """Writes the rest to a file with that stem, of the same kind as the layer."""
    rest, arrays = _split(span, most_rest_bytes, progress)
    content = rest
    for suffix in reversed(suffixes[1:]):
        with zipfile.ZipFile(package := io.BytesIO(), "w") as archive:
            archive.writestr("layer" + suffix, content)
        content = package.getvalue()
    path = stem.with_name(stem.name + suffixes[0])
    path.write_bytes(content)
    return Lifted(path, len(rest), arrays)


def _split(span: Span, most_rest_bytes: int, progress: Progress) -> tuple[bytes, dict[bytes, Any]]:
    rest, arrays = bytearray(), {}
    at = copied = reported = tried = span.start
    depth, type_name = 0, b""  # metadata is in parentheses, and stays

    def reached(place: int) -> None:
        nonlocal reported
        if place > reported + _REPORT_BYTES:
            reported = place
            progress((place - span.start) / span.size)

    with span.path.open("rb") as stream, mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ) as text:
        while at < (limit := min(span.end, copied + most_rest_bytes - len(rest))):
            found = _UP_TO_BRACKET.match(text, at, limit)
            assert found  # since all of it is optional
            reached(at := found.end())
            bracket, start = found["bracket"] or b"", found.start("bracket")
            depth += (bracket == b"(") - (bracket == b")")
            if depth or not bracket.startswith(b"["):
                continue
            if bracket.endswith(b"]"):
                word = _LAST_WORD.search(text, max(start - _TYPE_BYTES, 0), start)
                type_name = word[1] if word else type_name
                continue
            is_long = at > tried and text.find(b"]", at, at + LONG_BYTES) < 0
            if is_long and (of := array_type(type_name.decode() + "[]")):
                stream.seek(at)
                array, tried = read_array(stream, span.end, of, reached), stream.tell()
                if array is not None:
                    key, ticket = _new_ticket(of)
                    arrays[key] = array
                    rest += text[copied:at] + ticket + b"]"
                    at = copied = tried
        if len(rest) + span.end - copied > most_rest_bytes:
            raise SplatFileError(
                f"it is cut short or damaged, or has more than {MAX_REST_BYTES >> 20} MiB of text besides its long "
                "arrays of numbers; if it is sound, convert it to .usdc"
            )
        return bytes(rest) + text[copied : span.end], arrays


def _new_ticket(of: ArrayType) -> tuple[bytes, bytes]:
    """As pxr will hold it, and as text. Every type has the numbers below 128."""
    numbers = [byte >> 1 for byte in secrets.token_bytes(_TICKET_ROWS)]
    rows = [(number,) * of.shape[0] for number in numbers] if of.shape else numbers
    return np.array(rows, of.scalar).tobytes(), str(rows)[1:-1].encode()
