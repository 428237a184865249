"""Writes a file in the format that its name asks for, and never damages an existing one."""

import os
import secrets
import sys
from contextlib import ExitStack, closing
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..core.capture import Capture
from ..core.splats import ANTIALIASED
from ..core.steps import Steps, finish
from .common import permissions
from .common.columns import listed
from .common.commented import comments_of
from .common.errors import SplatFileError, plain_errors
from .table import WRITERS, Writer, load

_SAVED_BYTES = 8 << 20


def writer_for(path: Path) -> Writer:
    for writer in WRITERS:
        if path.name.lower().endswith(writer.ending):
            return writer
    raise SplatFileError(f"its name must end in one of {', '.join(writer.ending for writer in WRITERS)}")


def _held_by(writer: Writer, capture: Capture) -> tuple[Capture, list[str]]:
    """The capture without what the format has no place for, and notes on that."""
    notes = []
    if capture.splats.degree > (most := writer.most_bands):
        if capture.splats.sh[:, (most + 1) ** 2 :].any():
            notes.append(f"dropped the spherical harmonics above degree {most}, which {writer.name} cannot hold")
        capture = replace(capture, splats=replace(capture.splats, sh=capture.splats.sh[:, : (most + 1) ** 2]))
    if comments_of(capture) and not writer.holds_comments:
        notes.append(f"dropped the comments, with any credit or licence, which {writer.name} cannot hold")
    if writer.holds_columns:
        return capture, notes
    columns, count = dict(capture.splats.extras), len(capture.splats)
    marked = int(np.count_nonzero(columns.pop(ANTIALIASED, 0)))
    if 0 < marked < count and not capture.antialiased:
        notes.append(f"only some of the splats are antialiased, and {writer.name} has one flag: use PLY")
    if columns:
        notes.append(f"dropped the extra columns {listed(columns)}, which only an uncompressed PLY holds")
    plain = replace(capture.splats, extras={})
    return replace(capture, splats=plain, antialiased=capture.antialiased or 2 * marked > count), notes


def expected_size(writer: Writer, count: int, degree: int, column_bytes: int = 0) -> int:
    """In bytes, and only a guess for a format that compresses. `column_bytes` are a splat's extra ones in a PLY."""
    size = load(writer.module).expected_size(count, min(degree, writer.most_bands)) if count else 0
    return round(size) + count * column_bytes * writer.holds_columns


def _saving_early(stream: BinaryIO, steps: Steps[list[str]]) -> Steps[list[str]]:
    """Has the disk take each step's bytes during the next. Linux would leave them all to the last, long sync."""
    saved = 0
    with closing(steps):
        while True:
            try:
                done = next(steps)
            except StopIteration as end:
                return end.value
            if sys.platform == "linux" and (written := stream.tell()) > saved + _SAVED_BYTES:
                os.posix_fadvise(stream.fileno(), saved, written - saved, os.POSIX_FADV_DONTNEED)
                saved = written
            yield done


def write(path: Path, capture: Capture) -> list[str]:
    return finish(write_in_steps(path, capture))


def write_in_steps(path: Path, capture: Capture) -> Steps[list[str]]:
    """Writes finite splats that are already in the format's axes. Returns notes on what it could not hold."""
    writer = writer_for(path)
    if not len(capture.splats):
        raise SplatFileError("there are no splats to write")
    capture, notes = _held_by(writer, capture)
    target = path.resolve()  # a link keeps pointing at the new file
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    with plain_errors("write"), ExitStack() as stack:
        if target.is_file() and permissions.is_read_only(target):  # a rename would replace it all the same
            raise SplatFileError("it is read-only")
        folders = [stack.enter_context(load("sog.parts").new_folder(target))] if writer.has_parts else []
        stream = draft.open("xb")
        try:
            with stream:
                if target.is_file():  # first, so that a private file's content is never open to others
                    permissions.inherit(target, draft)
                steps = getattr(load(writer.module), writer.function)(stream, capture, *folders)
                notes += yield from _saving_early(stream, steps)
                stream.flush()
                os.fsync(stream.fileno())
            yield 1  # the disk may have taken long
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return notes
