"""The table of formats, and the choice among them by a file's content."""

import importlib
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

import numpy as np

from ..core.capture import Capture
from .common.errors import SplatFileError
from .common.progress import Progress, no_progress

OPENING_BYTES = 4096


class Format(NamedTuple):
    """docs/formats.md says what a format's module provides."""

    name: str
    module_name: str
    extensions: tuple[str, ...]

    @property
    def module(self) -> ModuleType:
        # Imported on first use, so that enabling the extension stays quick.
        return importlib.import_module(f".{self.module_name}", __package__)


# In the order tried: the last two have no magic number.
FORMATS = (
    Format("PLY", "ply.reader", (".ply",)),
    Format("SPZ", "spz.reader", (".spz",)),
    Format("glTF", "gltf.reader", (".glb", ".gltf")),
    Format("USD", "usd.reader", (".usd", ".usda", ".usdc", ".usdz")),
    Format("SOG", "sog.reader", (".sog", ".json")),
    Format("KSPLAT", "ksplat", (".ksplat",)),
    Format("SPLAT", "splat", (".splat",)),
)
EXTENSIONS = tuple(dict.fromkeys(extension for entry in FORMATS for extension in entry.extensions))


def read(path: Path, progress: Progress = no_progress, level: int = 0) -> Capture:
    """The file's splats, all finite, or a `SplatFileError`. `progress` rises to 1 on the calling thread.

    `level` picks the level of detail, where a file has several; 0 is the finest.
    """
    try:
        # Files hold any bit pattern; rows that come out unusable are dropped, not warned about.
        with np.errstate(all="ignore"):
            reader = _format_of(path).module
            has_levels = hasattr(reader, "read_level")
            capture = reader.read_level(path, progress, level) if has_levels else reader.read(path, progress)
    except FileNotFoundError as error:
        raise SplatFileError("it does not exist") from error
    except OSError as error:
        raise SplatFileError(f"the system cannot read it ({error.strerror or error})") from error
    except MemoryError as error:
        raise SplatFileError("there is not enough memory for it") from error
    progress(1.0)
    return capture


def _format_of(path: Path) -> Format:
    if path.is_dir():  # Windows would report a lack of permission
        raise SplatFileError("it is a folder")
    with path.open("rb") as stream:
        opening = stream.read(OPENING_BYTES)
    if not opening:
        raise SplatFileError("it is empty")
    for entry in FORMATS:
        if entry.module.recognises(path, opening):
            return entry
    claimed = [entry for entry in FORMATS if path.suffix.lower() in entry.extensions] or FORMATS
    raise SplatFileError(f"it is not a {' or '.join(entry.name for entry in claimed)} file")
