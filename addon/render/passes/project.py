"""The projection pass: from every group's splats to one table of screen-space records."""

from collections.abc import Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ...core.appearance import CROP, DISPLAYS, LUMA
from ...core.transforms import inverse_directions
from ..detail import Detail
from ..device import words
from ..device.programs import Program, drawing_to, raster_state
from ..device.state import Device
from ..device.struct_table import StructTable
from ..device.textures import Texture, empty_table
from ..inputs import FIELDS, Camera, Group
from ..routes import Route
from ..store import packing

TILE = 8  # pixels a side, for the tile rasteriser
_TABLES = ("places", "shapes", "sh_1", "sh_2", "sh_3")
_CLUSTER = 4
_COPIES = StructTable("copy", {"to_view": (3, 4), "to_sight": (3, 4), "first_crop": (), **FIELDS})
_CROPS = StructTable("crop", {name: CROP[name].shape for name in CROP.names or ()})
_GENERATED = {"generated/copies": _COPIES.glsl, "generated/crops": _CROPS.glsl}


class Records:
    """See shaders/lib/record.glsl."""

    def __init__(self, device: Device, capacity: int, for_tiles: bool) -> None:
        self.capacity, self.for_tiles = capacity, for_tiles
        self.shapes = empty_table(device, capacity, "RGBA32UI")
        self.colours = empty_table(device, capacity, "RG32UI")
        self.keys = empty_table(device, capacity, "R32F")
        self.boxes = empty_table(device, capacity if for_tiles else 0, "RG32F")

    def read_boxes(self, rows: np.ndarray) -> np.ndarray:
        """(n, 4) uint16, in tiles: left, bottom, width and height."""
        return words.to_indices(self.boxes.read().view(np.uint64).take(rows)).view(np.uint16).reshape(-1, 4)


_CONSTANTS = (
    {"projection": "MAT4", "size": "VEC2"}
    | dict.fromkeys(["first", "count", "total"], "INT")
    | dict.fromkeys(["growth", "fringe"], "FLOAT")
)
_SAMPLERS = dict.fromkeys([*_TABLES, _COPIES.sampler, _CROPS.sampler], "FLOAT_2D")
_DEFINES = {
    "LUMA": f"vec3{LUMA}",
    "LOG_SCALE_LIMIT": packing.LOG_SCALE_LIMIT,
    "TOP_STEPS": float(words.TOP_HALF_STEPS),
    **{f"DISPLAY_{name}": float(index) for index, name in enumerate(DISPLAYS)},
}
_COMPUTED = {
    (for_tiles, merges): Program(
        "project/project",
        group_size=128,
        generated=_GENERATED,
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
    generated=_GENERATED,
    defines=_DEFINES | {"TILE": 0, "CLUSTER": 1},
    outputs={"records": "UVEC4", "colours": "UVEC4", "keys": "VEC4"},
    vertex_stage="lib/fullscreen.glsl",
)


def _copy_table(device: Device, group: Group, view: np.ndarray) -> Texture:
    copies = group.copies
    to_view = view @ copies["matrix"]  # in float64, so that a far origin costs no precision
    to_sight = np.zeros((len(copies), 3, 4))
    to_sight[..., :3] = copies["stretch"] @ inverse_directions(to_view[:, :3, :3])
    values = {name: copies[name] for name in FIELDS} | {
        "to_view": to_view[:, :3],
        "to_sight": to_sight,
        "first_crop": np.cumsum(copies["crop_count"], dtype=float) - copies["crop_count"],
        "bands": np.minimum(copies["bands"], group.upload.degree),
    }
    return _COPIES.upload(device, len(copies), values)


def project(groups: Sequence[Group], camera: Camera, records: Records, detail: Detail, route: Route) -> None:
    """One dispatch for each group, however many copies it has."""
    device, first = records.keys.device, 0
    for group in groups:
        tables = group.upload.tables(group.stride)
        values: dict[str, Any] = {
            # The shader reads no more bands than the upload has, but every name needs a texture.
            **dict(zip(_TABLES, cycle(tables))),
            "neighbours": group.upload.neighbours(group.stride) if route.merges else None,
            _COPIES.sampler: _copy_table(device, group, camera.view),
            _CROPS.sampler: _CROPS.upload(device, len(group.crops), group.crops),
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
            _COMPUTED[route.tiles, route.merges].dispatch(device, threads, **values, **outputs, boxes=records.boxes)
        else:
            with drawing_to(*outputs.values()), raster_state():
                _RASTERISED.draw(device, **values)
        first += group.total
