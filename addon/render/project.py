"""The projection pass: from every group's splats to one table of screen-space records."""

from collections.abc import Sequence

import numpy as np

from ..core.colour import LUMA
from ..core.transforms import inverse_directions
from . import packing
from .detail import Detail
from .inputs import DISPLAYS, Camera, Group
from .programs import Program
from .textures import INDEX_TAG, empty_table, table_of

TILE = 8  # pixels a side, for the tile rasteriser
_GROUP_SIZE = 128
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
        tagged = self.boxes.read().view(np.uint64).take(rows)
        return (tagged ^ np.uint64(INDEX_TAG << 32 | INDEX_TAG)).view(np.uint16).reshape(-1, 4)


def _program(degree: int, for_tiles: bool, merges: bool) -> Program:
    return Program(
        "project",
        group_size=_GROUP_SIZE,
        constants={"projection": "MAT4", "size": "VEC2"}
        | dict.fromkeys(["first", "count", "total", "stride"], "INT")
        | dict.fromkeys(["growth", "fringe", "merge_variance"], "FLOAT"),
        samplers=dict.fromkeys([*_TABLES[: 2 + degree], "copies", "crops"] + ["neighbours"] * merges, "FLOAT_2D"),
        images={"records": "RGBA32UI", "colours": "RG32UI", "keys": "R32F"} | ({"boxes": "RG32F"} if for_tiles else {}),
        defines={
            "DEGREE": degree,
            "COPY_ROWS": _COPY_ROWS,
            "CROP_ROWS": _CROP_ROWS,
            "LUMA": f"vec3{LUMA}",
            "LOG_SCALE_LIMIT": packing.LOG_SCALE_LIMIT,
        }
        | {"TILE": TILE * for_tiles, "CLUSTER": _CLUSTER if merges else 1}
        | {f"DISPLAY_{name}": float(index) for index, name in enumerate(DISPLAYS)},
    )


def _copy_rows(group: Group, view: np.ndarray) -> np.ndarray:
    to_view = view @ group.copies["matrix"]  # in float64, so that a far origin costs no precision
    rows = np.zeros((len(to_view), _COPY_ROWS, 4), np.float32)
    rows[:, :3] = to_view[:, :3]
    rows[:, 3] = np.column_stack([group.copies[name] for name in ("display", "size", "opacity", "bands")])
    rows[:, 4:7, :3] = group.copies["stretch"] @ inverse_directions(to_view[:, :3, :3])
    rows[:, 4, 3] = group.copies["antialiased"]
    rows[:, 5, 3], rows[:, 6, 3] = group.copies["first_crop"], group.copies["crop_count"]
    rows[:, 7, :3], rows[:, 7, 3] = group.copies["gains"], group.copies["saturation"]
    return rows.reshape(-1, 4)


def _crop_rows(crops: np.ndarray) -> np.ndarray:
    rows = np.zeros((len(crops), _CROP_ROWS, 4), np.float32)
    rows[:, :3], rows[:, 3, 0], rows[:, 3, 1] = crops["to_unit"], crops["is_sphere"], crops["keeps_inside"]
    return rows.reshape(-1, 4)


def project(groups: Sequence[Group], camera: Camera, records: Records, detail: Detail) -> None:
    """One dispatch for each group, however many copies it has."""
    width, height = camera.size
    first, merges = 0, detail.merges(sum(group.total for group in groups), width * height, records.for_tiles)
    for group in groups:
        values = dict(zip(_TABLES, group.upload.tables, strict=False))
        if records.for_tiles:
            values["boxes"] = records.boxes
        if merges:
            values["neighbours"] = group.upload.neighbours
        _program(group.upload.degree, records.for_tiles, merges).dispatch(
            -(-group.total // (_GROUP_SIZE * (_CLUSTER if merges else 1))),
            projection=camera.projection,
            size=camera.size,
            first=first,
            count=group.count,
            total=group.total,
            stride=group.stride,
            growth=group.thinning**0.5,  # so that fewer splats cover the same surface
            fringe=detail.fringe,
            copies=table_of(_copy_rows(group, camera.view)),
            crops=table_of(_crop_rows(group.crops)),
            records=records.shapes,
            colours=records.colours,
            keys=records.keys,
            **values,
            **({"merge_variance": detail.merge_variance} if merges else {}),
        )
        first += group.total
