"""The projection pass: from every group's splats to one table of screen-space records."""

from collections.abc import Sequence

import numpy as np

from ..core.transforms import inverse_directions
from . import packing
from .detail import Detail
from .inputs import DISPLAYS, Camera, Group
from .programs import Program
from .textures import INDEX_TAG, empty_table, table_of

TILE = 8  # pixels a side, for the tile rasteriser
_GROUP_SIZE = 128
_COPY_ROWS = 7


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
        tagged = self.boxes.read().view(np.uint64).take(rows)
        return (tagged ^ np.uint64(INDEX_TAG << 32 | INDEX_TAG)).view(np.uint16).reshape(-1, 4)


def _program(degree: int, for_tiles: bool) -> Program:
    tables = ["places", "shapes", "sh_1", "sh_2", "sh_3"][: 2 + degree]
    return Program(
        "project",
        group_size=_GROUP_SIZE,
        constants={"projection": "MAT4", "size": "VEC2"}
        | dict.fromkeys(["first", "count", "total", "stride"], "INT")
        | dict.fromkeys(["growth", "fringe", "least_weight"], "FLOAT"),
        samplers=dict.fromkeys([*tables, "copies"], "FLOAT_2D"),
        images={"records": "RGBA32UI", "colours": "RG32UI", "keys": "R32F"} | ({"boxes": "RG32F"} if for_tiles else {}),
        defines={"DEGREE": degree, "COPY_ROWS": _COPY_ROWS, "LOG_SCALE_LIMIT": packing.LOG_SCALE_LIMIT}
        | {"TILE": TILE * for_tiles}
        | {f"DISPLAY_{name}": float(index) for index, name in enumerate(DISPLAYS)},
    )


def _copy_rows(group: Group, view: np.ndarray) -> np.ndarray:
    to_view = view @ group.copies["matrix"]  # in float64, so that a far origin costs no precision
    rows = np.zeros((len(to_view), _COPY_ROWS, 4), np.float32)
    rows[:, :3] = to_view[:, :3]
    rows[:, 3] = np.column_stack([group.copies[name] for name in ("display", "size", "opacity", "bands")])
    rows[:, 4:, :3] = group.copies["stretch"] @ inverse_directions(to_view[:, :3, :3])
    rows[:, 4, 3] = group.copies["antialiased"]
    return rows.reshape(-1, 4)


def project(groups: Sequence[Group], camera: Camera, records: Records, detail: Detail) -> None:
    """One dispatch for each group, however many copies it has."""
    first = 0
    for group in groups:
        program = _program(group.upload.degree, records.for_tiles)
        tables = [*group.upload.tables, table_of(_copy_rows(group, camera.view))]
        program.dispatch(
            -(-group.total // _GROUP_SIZE),
            projection=camera.projection,
            size=camera.size,
            first=first,
            count=group.count,
            stride=group.stride,
            growth=group.thinning**0.5,  # so that fewer splats cover the same surface
            fringe=detail.fringe,
            least_weight=detail.least_weight,
            total=group.total,
            records=records.shapes,
            colours=records.colours,
            keys=records.keys,
            **({"boxes": records.boxes} if records.for_tiles else {}),
            **dict(zip(program.samplers, tables, strict=True)),
        )
        first += group.total
