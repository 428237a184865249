"""The table of formats that can be written, and writing so that no existing file is ever damaged."""

import importlib
import os
import secrets
import shutil
from pathlib import Path
from typing import NamedTuple

import numpy as np

from ..core.capture import Capture, Vector
from .common.errors import SplatFileError
from .common.progress import Progress, no_progress


class Writer(NamedTuple):
    name: str
    module_name: str
    ending: str
    up: Vector | None  # None where the header states it


# The longer of two endings comes first.
WRITERS = (
    Writer("Compressed PLY", "compressed_ply.reader", ".compressed.ply", (0.0, -1.0, 0.0)),
    Writer("PLY", "ply.writer", ".ply", None),
    Writer("SPZ", "spz.writer", ".spz", (0.0, 1.0, 0.0)),
    Writer("GLB", "gltf.writer", ".glb", (0.0, 1.0, 0.0)),
)


def writer_for(path: Path) -> Writer:
    for writer in WRITERS:
        if path.name.lower().endswith(writer.ending):
            return writer
    raise SplatFileError(f"its name must end in one of {', '.join(writer.ending for writer in WRITERS)}")


def write(path: Path, capture: Capture, progress: Progress = no_progress) -> list[str]:
    """Writes finite splats that are already in the format's axes. Returns notes on what it could not hold."""
    module = importlib.import_module(f".{writer_for(path).module_name}", __package__)
    target = path.resolve()  # a link keeps pointing at the new file
    draft = target.with_name(f".{secrets.token_hex(8)}.part")
    try:
        stream = draft.open("xb")
        try:
            with stream, np.errstate(all="ignore"):
                notes = module.write(stream, capture, progress)
                stream.flush()
                os.fsync(stream.fileno())
            if target.is_file():
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise SplatFileError(f"the system cannot write it ({error.strerror or error})") from error
    except MemoryError as error:
        raise SplatFileError("there is not enough memory for it") from error
    return notes
