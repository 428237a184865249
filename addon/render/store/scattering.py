"""Changes single rows of a table that the GPU holds, and uploads nothing else."""

import numpy as np

from ..device import words
from ..device.programs import Program, drawing_to, raster_state
from ..device.read_back import COPY
from ..device.textures import Texture, table_of

_QUADS = 128
_SCATTER = Program(
    "store/scatter",
    defines={"QUADS": _QUADS},
    constants={"size": "VEC2", "count": "INT"},
    samplers=dict.fromkeys(["targets", "fresh"], "FLOAT_2D"),
    smooth={},
    flat={"texel": "VEC4"},
)


def duplicate(table: Texture) -> Texture:
    copy = Texture(table.device, table.size, table.format)
    with drawing_to(copy), raster_state():
        COPY.draw(table.device, original=table)
    return copy


def scatter(table: Texture, rows: np.ndarray, values: np.ndarray) -> None:
    device = table.device
    targets, fresh = (table_of(device, each, brief=True) for each in (words.from_indices(rows), values))
    with drawing_to(table), raster_state():
        instances = -(-len(rows) // _QUADS)
        _SCATTER.draw(device, _QUADS, instances, size=table.size, count=len(rows), targets=targets, fresh=fresh)
