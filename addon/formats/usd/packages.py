"""Where the bytes of a layer lie, also within packages."""

import struct
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ..common.archives import ZIP_MAGIC
from ..common.libraries import require
from ..common.limits import at_most_files

_HEADER = struct.Struct("<4s4xH8xI4x2H")  # magic, compression, size, and the lengths of the name and the extra field


class Span(NamedTuple):
    path: Path
    start: int
    size: int

    @property
    def end(self) -> int:
        return self.start + self.size


class Packages:
    """Lists each only once."""

    def __init__(self) -> None:
        self._entries: dict[Span, dict[str, Span]] = {}

    def locate(self, name: str) -> tuple[Span, list[str]]:
        """Of a name such as `a.usdz[b.usda]`; empty if there is no such entry.

        A package stands for its first entry. The list has the name's own suffix, and then those of such entries.
        """
        split = require("pxr.Ar").SplitPackageRelativePathOuter
        outer, inner = split(name)
        path = Path(outer)
        span, suffixes = Span(path, 0, path.stat().st_size), [path.suffix]
        while span.size and (inner or suffixes[-1].lower() == ".usdz"):
            if span not in self._entries:
                self._entries[span] = _entries_of(span)
            wanted, inner = split(inner)
            found = wanted or next(iter(self._entries[span]), "")
            span = self._entries[span].get(found, Span(path, 0, 0))
            suffixes = [*([] if wanted else suffixes), Path(found).suffix]
        return span, suffixes


def _entries_of(package: Span) -> dict[str, Span]:
    entries: dict[str, Span] = {}
    for name, span in at_most_files(_walk(package)):
        entries.setdefault(name, span)
    return entries


def _walk(package: Span) -> Iterator[tuple[str, Span]]:
    """Like pxr, and unlike zipfile, this goes from header to header."""
    at = package.start
    with package.path.open("rb") as stream:
        while stream.seek(at) + _HEADER.size <= package.end:
            magic, is_compressed, size, name_length, extra_length = _HEADER.unpack(stream.read(_HEADER.size))
            at += _HEADER.size + name_length + extra_length + size
            if magic != ZIP_MAGIC or at > package.end:
                return
            name = stream.read(name_length).decode(errors="replace")
            yield name, Span(package.path, at - size, 0 if is_compressed else size)
