"""Keeps captures with survey coordinates near the origin, and tiles of one site in line."""

import bpy
import numpy as np

from ..core.capture import Capture
from ..core.transforms import upright

# The survey coordinates of the world's origin, in world axes. A custom property: only those hold float64.
ORIGIN = "survey_origin"
_OFFSET = "survey_offset"  # what was taken off the file's positions, in its own axes
KEYS = ORIGIN, _OFFSET
_SAME_SITE = 50_000.0  # farther than this, float32 would place a tile no better than to a few millimetres


def origin_of(mesh: bpy.types.Mesh) -> np.ndarray | None:
    return np.array(mesh[ORIGIN]) if ORIGIN in mesh else None


def offset_of(mesh: bpy.types.Mesh) -> np.ndarray:
    return np.array(mesh.get(_OFFSET, (0.0, 0.0, 0.0)))


def place(obj: bpy.types.Object, capture: Capture, scene: bpy.types.Scene) -> None:
    obj.data[_OFFSET] = [float(part) for part in capture.offset]
    offset = upright(capture.up) @ capture.offset
    origins = (origin_of(other.data) for other in scene.objects if other.type == "MESH")
    near = (origin for origin in origins if origin is not None and np.linalg.norm(offset - origin) < _SAME_SITE)
    origin = next(near, offset)
    obj.data[ORIGIN] = origin.tolist()
    obj.matrix_world.translation = offset - origin
