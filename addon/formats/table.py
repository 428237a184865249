"""The table of formats, with their readers and writers."""

import importlib
from types import ModuleType
from typing import NamedTuple

from ..core.capture import Vector


class Writer(NamedTuple):
    name: str
    module: str
    ending: str
    up: Vector | None  # None where the header states it
    holds_columns: bool = False
    holds_comments: bool = True


class Format(NamedTuple):
    name: str
    reader: str
    extensions: tuple[str, ...]
    writers: tuple[Writer, ...] = ()  # the longer of two endings comes first
    stands_alone: bool = False  # it never names another file


# In the order tried: the last two have no magic number.
FORMATS = (
    Format(
        "PLY",
        "ply.reader",
        (".ply",),
        (
            Writer("Compressed PLY", "compressed_ply.writer", ".compressed.ply", (0.0, -1.0, 0.0)),
            Writer("PLY", "ply.writer", ".ply", None, holds_columns=True),
        ),
        stands_alone=True,
    ),
    Format(
        "SPZ",
        "spz.reader",
        (".spz",),
        (Writer("SPZ", "spz.writer", ".spz", (0.0, 1.0, 0.0), holds_comments=False),),
        stands_alone=True,
    ),
    Format("glTF", "gltf.reader", (".glb", ".gltf"), (Writer("GLB", "gltf.writer", ".glb", (0.0, 1.0, 0.0)),)),
    Format("USD", "usd.reader", (".usd", ".usda", ".usdc", ".usdz")),
    Format("LCC", "lcc.reader", (".lcc", ".lcc2")),
    Format("SOG", "sog.reader", (".sog", ".json")),
    Format("KSPLAT", "ksplat", (".ksplat",), stands_alone=True),
    Format("SPLAT", "splat", (".splat",), stands_alone=True),
)
ARCHIVE_EXTENSIONS = (".zip", ".gz", ".tar", ".tgz")
EXTENSIONS = (*(extension for entry in FORMATS for extension in entry.extensions), *ARCHIVE_EXTENSIONS)
WRITERS = tuple(writer for entry in FORMATS for writer in entry.writers)


def load(module: str) -> ModuleType:
    """On first use, so that enabling the extension stays quick."""
    return importlib.import_module(f".{module}", __package__)
