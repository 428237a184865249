"""The projection pass: from the chosen pieces of every group to one table of screen-space records."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from ...core.appearance import CROP, DISPLAYS, LUMA
from ...core.transforms import inverse_directions
from ..detail import Detail
from ..device import words
from ..device.programs import Program, drawing_to, raster_state
from ..device.scratch import Scratch
from ..device.state import Device
from ..device.struct_table import StructTable
from ..device.textures import Texture, table_of
from ..inputs import FIELDS, Camera, Group
from ..store import levels, marks
from . import tickets
from .choose import Choice

_COPIES = StructTable(
    "copy", {"to_view": (3, 4), "to_sight": (3, 4), "first_crop": (), "highlight": (4,), "in_face": (), **FIELDS}
)
_CROPS = StructTable("crop", {name: CROP[name].shape for name in CROP.names or ()})

SAMPLERS = {"records": "UINT_2D", "paints": "UINT_2D"}  # see shaders/lib/record.glsl


class Projected(NamedTuple):
    records: Texture
    paints: Texture
    pairs: Texture  # of a view depth and a ticket


def _program(in_file_order: bool, **kind: Any) -> Program:
    return Program(
        "project/project",
        generated={"generated/copies": _COPIES.glsl, "generated/crops": _CROPS.glsl},
        constants={"projection": "MAT4"}
        | dict.fromkeys(["first", "total", "piece_bits", "is_surface"], "INT")
        | dict.fromkeys(["growth", "fringe", "shrink", "aperture", "focus"], "FLOAT")
        | levels.CONSTANTS
        | {"size": "VEC2"},  # in any earlier place, Blender counts more padding than 128 bytes allow, and warns
        samplers=levels.SAMPLERS
        | dict.fromkeys(
            [_COPIES.sampler, _CROPS.sampler, "pieces", "marks", *["file_order"] * in_file_order], "FLOAT_2D"
        ),
        defines={"LUMA": f"vec3{LUMA}", "IN_FILE_ORDER": int(in_file_order)}
        | {f"DISPLAY_{name}": float(index) for index, name in enumerate(DISPLAYS)}
        | levels.DEFINES
        | marks.DEFINES
        | tickets.DEFINES,
        **kind,
    )


_COMPUTED = {
    ordered: _program(ordered, group_size=128, images={"records": "RGBA32UI", "paints": "RG32UI", "pairs": "RG32F"})
    for ordered in (False, True)
}
_RASTERISED = {
    ordered: _program(
        ordered, outputs={"records": "UVEC4", "paints": "UVEC4", "pairs": "VEC4"}, vertex_stage="lib/fullscreen.glsl"
    )
    for ordered in (False, True)
}


def _copy_table(device: Device, group: Group, camera: Camera) -> Texture:
    copies = group.copies
    to_view = camera.view @ copies["matrix"]  # in float64, so that a far origin costs no precision
    to_sight = np.zeros((len(copies), 3, 4))
    to_sight[..., :3] = copies["stretch"] @ inverse_directions(to_view[:, :3, :3])
    values = {name: copies[name] for name in FIELDS} | {
        "to_view": to_view[:, :3],
        "to_sight": to_sight,
        "first_crop": np.cumsum(copies["crop_count"], dtype=float) - copies["crop_count"],
        "highlight": np.broadcast_to(group.highlight, (len(copies), 4)),
        "in_face": np.full(len(copies), camera.is_face),  # here, since no constant is left
        "bands": np.minimum(copies["bands"], group.upload.degree),
    }
    return _COPIES.upload(device, len(copies), values)


def project(
    scratch: Scratch, chosen: Sequence[tuple[Group, Choice]], most: int, camera: Camera, detail: Detail, computes: bool
) -> Projected:
    """One dispatch for each level in use of each group, however many copies it has."""
    device, first, count = scratch.device, 0, sum(choice.count for _, choice in chosen)
    formats = _COMPUTED[False].images
    outputs = {name: scratch.table(name, count, format, most) for name, format in formats.items()}
    for group, choice in chosen:
        shared: dict[str, Any] = {
            _COPIES.sampler: _copy_table(device, group, camera),
            _CROPS.sampler: _CROPS.upload(device, len(group.crops), group.crops),
            "file_order": group.upload.file_order() if choice.in_file_order else None,
            "marks": group.marks.table if group.marks else marks.blank_table(device),
            "projection": camera.projection,
            "size": camera.size,
            "aperture": camera.aperture,
            "focus": camera.focus,
            "piece_bits": choice.piece_bits,
            "growth": group.stride**0.5,  # so that fewer splats cover the same surface
            "fringe": detail.fringe,
            "shrink": detail.shrink,
            "is_surface": int(detail.is_surface or group.is_flat),
        }
        for level, pieces in choice.pieces.items():
            total = len(pieces) << choice.piece_bits
            values = shared | group.upload.levels[level].uniforms()
            values |= {
                "pieces": table_of(device, words.from_indices(pieces), brief=True),
                "first": first,
                "total": total,
            }
            if computes:
                _COMPUTED[choice.in_file_order].dispatch(device, total, **values, **outputs)
            else:
                with drawing_to(*outputs.values()), raster_state():
                    _RASTERISED[choice.in_file_order].draw(device, **values)
            first += total
    device.counts["projected splats"] += count
    return Projected(**outputs)
