"""Writes a .sog: one set of images and its meta.json, in a zip."""

import zipfile
from typing import BinaryIO

from ...core.capture import Capture
from ...core.spatial import morton_order
from ...core.steps import Steps, between
from ..common.errors import SplatFileError
from .encoding import MAX_SPLATS, description, encoded, expected_size, notes_on

__all__ = ["expected_size", "write"]


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats = capture.splats
    if len(splats) > MAX_SPLATS:
        raise SplatFileError(f"a SOG holds at most {MAX_SPLATS:,} splats; use streamed SOG")
    order = morton_order(splats.position)
    yield 0.1
    files, version = yield from between(0.1, 1, encoded(splats, order, description(capture)))
    with zipfile.ZipFile(stream, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)  # with a fixed date, so the same splats give the same file
    return notes_on(capture, version)
