"""The projection pass: from every group's splats to one table of screen-space records."""

from collections.abc import Sequence

import numpy as np

from ..core.transforms import inverse_directions
from . import packing, stats
from .inputs import DISPLAYS, Camera, Group
from .programs import Program
from .textures import empty_table, table_of

_GROUP_SIZE = 128
_COPY_ROWS = 7


class Records:
    """See shaders/lib/record.glsl."""

    def __init__(self, capacity: int) -> None:
        self.capacity = capacity
        self.shapes = empty_table(capacity, "RGBA32UI")
        self.colours = empty_table(capacity, "RG32UI")
        self.keys = empty_table(capacity, "R32F")


def _program(degree: int) -> Program:
    tables = ["places", "shapes", "sh_1", "sh_2", "sh_3"][: 2 + degree]
    return Program(
        "project",
        group_size=_GROUP_SIZE,
        constants={"projection": "MAT4", "size": "VEC2"} | dict.fromkeys(["first", "count", "total"], "INT"),
        samplers=dict.fromkeys([*tables, "copies"], "FLOAT_2D"),
        images={"records": "RGBA32UI", "colours": "RG32UI", "keys": "R32F"},
        defines={"DEGREE": degree, "COPY_ROWS": _COPY_ROWS, "LOG_SCALE_LIMIT": packing.LOG_SCALE_LIMIT}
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


def project(groups: Sequence[Group], camera: Camera, records: Records) -> None:
    """One dispatch for each group, however many copies it has."""
    first = 0
    for group in groups:
        program = _program(group.upload.degree)
        tables = [*group.upload.tables, table_of(_copy_rows(group, camera.view))]
        program.dispatch(
            -(-group.total // _GROUP_SIZE),
            projection=camera.projection,
            size=camera.size,
            first=first,
            count=group.upload.count,
            total=group.total,
            records=records.shapes,
            colours=records.colours,
            keys=records.keys,
            **dict(zip(program.samplers, tables, strict=True)),
        )
        first += group.total
    stats.counts["project"] += 1
