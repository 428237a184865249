"""The projection pass: from every group's splats to one table of screen-space records."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ...core.colour import LUMA
from ...core.transforms import inverse_directions
from ..detail import Detail
from ..device import words
from ..device.programs import Program, drawing_to, raster_state
from ..device.textures import empty_table, table_of
from ..inputs import DISPLAYS, Camera, Group
from ..routes import Route
from ..store import packing

TILE = 8  # pixels a side, for the tile rasteriser
_TABLES = ("places", "shapes", "sh_1", "sh_2", "sh_3")
_COPY_ROWS = 8
_CROP_ROWS = 4
_CLUSTER = 4


class Records:
    """See shaders/lib/record.glsl."""

    def __init__(self, capacity: int, for_tiles: bool) -> None:
        self.capacity, self.for_tiles = capacity, for_tiles
        self.shapes = empty_table(capacity, "RGBA32UI")
        self.colours = empty_table(capacity, "RG32UI")
        self.keys = empty_table(capacity, "R32F")
        self.boxes = empty_table(capacity if for_tiles else 0, "RG32F")

    def read_boxes(self, rows: np.ndarray) -> np.ndarray:
        """(n, 4) uint16, in tiles: left, bottom, width and height."""
        return words.to_indices(self.boxes.read().view(np.uint64).take(rows)).view(np.uint16).reshape(-1, 4)


_CONSTANTS = (
    {"projection": "MAT4", "size": "VEC2"}
    | dict.fromkeys(["first", "count", "total"], "INT")
    | dict.fromkeys(["growth", "fringe"], "FLOAT")
)
_SAMPLERS = dict.fromkeys([*_TABLES, "copies", "crops"], "FLOAT_2D")
_DEFINES = {
    "COPY_ROWS": _COPY_ROWS,
    "CROP_ROWS": _CROP_ROWS,
    "LUMA": f"vec3{LUMA}",
    "LOG_SCALE_LIMIT": packing.LOG_SCALE_LIMIT,
    "TOP_STEPS": float(words.TOP_HALF_STEPS),
    **{f"DISPLAY_{name}": float(index) for index, name in enumerate(DISPLAYS)},
}
_COMPUTED = {
    (for_tiles, merges): Program(
        "project/project",
        group_size=128,
        constants=_CONSTANTS | ({"merge_variance": "FLOAT"} if merges else {}),
        samplers=_SAMPLERS | ({"neighbours": "FLOAT_2D"} if merges else {}),
        images={"records": "RGBA32UI", "colours": "RG32UI", "keys": "R32F"} | ({"boxes": "RG32F"} if for_tiles else {}),
        defines=_DEFINES | {"TILE": TILE * for_tiles, "CLUSTER": _CLUSTER if merges else 1},
    )
    for for_tiles in (False, True)
    for merges in (False, True)
}
_RASTERISED = Program(
    "project/project",
    constants=_CONSTANTS,
    samplers=_SAMPLERS,
    defines=_DEFINES | {"TILE": 0, "CLUSTER": 1},
    outputs={"records": "UVEC4", "colours": "UVEC4", "keys": "VEC4"},
    vertex_stage="lib/fullscreen.glsl",
)


def _copy_rows(group: Group, view: np.ndarray) -> np.ndarray:
    to_view = view @ group.copies["matrix"]  # in float64, so that a far origin costs no precision
    rows = np.zeros((len(to_view), _COPY_ROWS, 4), np.float32)
    rows[:, :3] = to_view[:, :3]
    rows[:, 3] = np.column_stack([group.copies[name] for name in ("display", "size", "opacity", "bands")])
    rows[:, 3, 3] = np.minimum(rows[:, 3, 3], group.upload.degree)
    rows[:, 4:7, :3] = group.copies["stretch"] @ inverse_directions(to_view[:, :3, :3])
    rows[:, 4, 3] = group.copies["antialiased"]
    rows[:, 5, 3], rows[:, 6, 3] = group.copies["first_crop"], group.copies["crop_count"]
    rows[:, 7, :3], rows[:, 7, 3] = group.copies["gains"], group.copies["saturation"]
    return rows.reshape(-1, 4)


def _crop_rows(crops: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(crops), _CROP_ROWS, 4), np.float32)
    rows[:, :3], rows[:, 3, 0], rows[:, 3, 1] = crops["to_unit"], crops["is_sphere"], crops["keeps_inside"]
    return rows.reshape(-1, 4)


def project(groups: Sequence[Group], camera: Camera, records: Records, detail: Detail, route: Route) -> None:
    """One dispatch for each group, however many copies it has."""
    first = 0
    for group in groups:
        tables = group.upload.tables(group.stride)
        values: dict[str, Any] = {
            # The shader reads no more bands than the upload has, but every name needs a texture.
            **dict(zip(_TABLES, cycle(tables))),
            "neighbours": group.upload.neighbours(group.stride) if route.merges else None,
            "copies": table_of(_copy_rows(group, camera.view)),
            "crops": table_of(_crop_rows(group.crops)),
            "projection": camera.projection,
            "size": camera.size,
            "first": first,
            "count": group.count,
            "total": group.total,
            "growth": group.stride**0.5,  # so that fewer splats cover the same surface
            "fringe": detail.fringe,
            "merge_variance": detail.merge_variance,
        }
        outputs = {"records": records.shapes, "colours": records.colours, "keys": records.keys}
        if route.computes:
            threads = -(-group.total // (_CLUSTER if route.merges else 1))
            _COMPUTED[route.tiles, route.merges].dispatch(threads, **values, **outputs, boxes=records.boxes)
        else:
            with drawing_to(*outputs.values()), raster_state():
                _RASTERISED.draw(**values)
        first += group.total
