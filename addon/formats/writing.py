"""Writes a file in the format that its name asks for, and never damages an existing one."""

import os
import secrets
import shutil
from pathlib import Path

from ..core.capture import Capture
from .common.errors import SplatFileError, plain_errors
from .common.progress import Progress, no_progress
from .table import WRITERS, Writer, load


def writer_for(path: Path) -> Writer:
    for writer in WRITERS:
        if path.name.lower().endswith(writer.ending):
            return writer
    raise SplatFileError(f"its name must end in one of {', '.join(writer.ending for writer in WRITERS)}")


def write(path: Path, capture: Capture, progress: Progress = no_progress) -> list[str]:
    """Writes finite splats that are already in the format's axes. Returns notes on what it could not hold."""
    module = load(writer_for(path).module)
    target = path.resolve()  # a link keeps pointing at the new file
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    with plain_errors("write"):
        stream = draft.open("xb")
        try:
            with stream:
                notes = module.write(stream, capture, progress)
                stream.flush()
                os.fsync(stream.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    return notes
