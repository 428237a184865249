"""The table of formats, with their readers and writers."""

import importlib
from types import ModuleType
from typing import NamedTuple

from ..core.capture import USUAL_UP, Vector
from ..core.splats import MAX_DEGREE


class Writer(NamedTuple):
    name: str
    module: str
    ending: str
    up: Vector | None  # None where the header states it
    most_bands: int = 3
    holds_columns: bool = False
    holds_comments: bool = True
    function: str = "write"
    has_parts: bool = False  # its file is an index to a folder of others


class Format(NamedTuple):
    name: str
    reader: str
    extensions: tuple[str, ...]
    writers: tuple[Writer, ...] = ()  # the longer of two endings comes first
    stands_alone: bool = False  # it never names another file


_Z_UP = (0.0, 0.0, 1.0)

# In the order tried: the last two have no magic number.
FORMATS = (
    Format(
        "PLY",
        "ply.reader",
        (".ply",),
        (
            Writer("Compressed PLY", "compressed_ply.writer", ".compressed.ply", USUAL_UP),
            Writer("PLY", "ply.writer", ".ply", None, MAX_DEGREE, holds_columns=True),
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
    Format(
        "USD",
        "usd.reader",
        (".usd", ".usda", ".usdc", ".usdz"),
        (
            Writer("USD", "usd.writer", ".usd", _Z_UP, MAX_DEGREE),
            Writer("USDC", "usd.writer", ".usdc", _Z_UP, MAX_DEGREE),
            Writer("USDA", "usd.text_writer", ".usda", _Z_UP, MAX_DEGREE),
            Writer("USDZ", "usd.writer", ".usdz", _Z_UP, MAX_DEGREE, function="write_package"),
        ),
    ),
    Format("LCC", "lcc.reader", (".lcc", ".lcc2")),
    Format(
        "SOG",
        "sog.reader",
        (".sog", ".json"),
        (
            Writer("SOG", "sog.writer", ".sog", USUAL_UP),
            Writer("Streamed SOG", "sog.streamed_writer", "lod-meta.json", USUAL_UP, has_parts=True),
        ),
    ),
    Format("KSPLAT", "ksplat", (".ksplat",), stands_alone=True),
    Format(
        "SPLAT",
        "splat",
        (".splat",),
        (Writer("SPLAT", "splat", ".splat", USUAL_UP, most_bands=0, holds_comments=False),),
        stands_alone=True,
    ),
)
ARCHIVE_EXTENSIONS = (".zip", ".gz", ".tar", ".tgz")
EXTENSIONS = (*(extension for entry in FORMATS for extension in entry.extensions), *ARCHIVE_EXTENSIONS)
WRITERS = tuple(writer for entry in FORMATS for writer in entry.writers)


def load(module: str) -> ModuleType:
    """On first use, so that enabling the extension stays quick."""
    return importlib.import_module(f".{module}", __package__)
