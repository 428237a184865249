"""Merged levels, each with a sixth of the splats of the one below, built on the GPU."""

from dataclasses import dataclass
from itertools import cycle
from typing import Any

import numpy as np

from ...core.splats import blocks
from ..device import words
from ..device.programs import Program
from ..device.read_back import read_back
from ..device.textures import Texture, empty_table
from . import packing
from .chunks import CHUNK, FAN_IN, in_groups

_MERGED = 4  # splats that one thread makes
_WINDOW = _MERGED * FAN_IN
_ROUNDS = 3  # of k-means
_WINDOWS_AT_ONCE = 65536  # Windows resets a GPU that one dispatch keeps busy for two seconds
_TABLES = ("places", "shapes", "sh_1", "sh_2", "sh_3")

# What a pass must declare to read shaders/store/stored_splat.glsl.
CONSTANTS = {"count": "INT", "stands_for": "FLOAT"}
SAMPLERS = dict.fromkeys(_TABLES, "FLOAT_2D")
DEFINES = {"LOG_SCALE_LIMIT": packing.LOG_SCALE_LIMIT, "TOP_STEPS": float(words.TOP_HALF_STEPS)}

_MERGE = Program(
    "store/merge",
    group_size=32,
    defines=DEFINES | {"WINDOW": _WINDOW, "MERGED": _MERGED},
    constants=CONSTANTS | dict.fromkeys(["first", "degree", "rounds"], "INT"),
    samplers=SAMPLERS,
    images=dict.fromkeys(["new_places", "new_shapes", "new_sh"], "RGBA32F") | {"errors": "R32F"},
)


@dataclass(eq=False)
class Level:
    tables: list[Texture]
    count: int
    stands_for: float = 1.0  # how many of the capture's splats each of its own does, on average
    # Only a merged level has them: for each chunk, how much merging changed its splats, as a length.
    errors: np.ndarray | None = None

    def read(self) -> list[np.ndarray]:
        """Its tables as words, with their padding."""
        return [read_back(table).reshape(-1, 4).view(np.int32) for table in self.tables]

    def uniforms(self) -> dict[str, Any]:
        # A shader reads no more bands than the level has, but every name needs a texture.
        tables = dict(zip(_TABLES, cycle(self.tables)))
        return {"count": self.count, "stands_for": self.stands_for, **tables}


def merged_bytes(count: int, degree: int) -> int:
    """Of all the levels above so many splats."""
    return packing.packed_bytes(count // (FAN_IN - 1), min(degree, 1))


def merged(below: Level, degree: int) -> Level:
    """It waits for the GPU."""
    device, windows = below.tables[0].device, -(-below.count // _WINDOW)
    lengths = windows * _MERGED, windows * _MERGED, windows * _MERGED if degree else 1
    tables = [empty_table(device, length, "RGBA32F") for length in lengths]
    errors = empty_table(device, windows, "R32F")
    images = dict(zip(_MERGE.images, [*tables, errors], strict=True))
    for some in blocks(windows, _WINDOWS_AT_ONCE):
        _MERGE.dispatch(
            device,
            some.stop - some.start,
            first=some.start,
            degree=degree,
            rounds=_ROUNDS,
            **below.uniforms(),
            **images,
        )
    found = in_groups(read_back(errors)[:windows].astype(float), CHUNK // _MERGED)
    found = np.sqrt(np.mean(found**2, axis=1))
    if below.errors is not None:
        found = np.hypot(found, in_groups(below.errors, FAN_IN).max(axis=1))
    return Level(tables[: 2 + bool(degree)], windows * _MERGED, below.stands_for * FAN_IN, found)
