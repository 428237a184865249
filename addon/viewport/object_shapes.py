"""Boxes around what Blender draws for one object."""

from collections.abc import Iterable

import bpy
import numpy as np

from ..data import datablock

DRAWINGS = ("GPENCIL", "GREASEPENCIL")
GEOMETRY = ("MESH", "CURVE", "SURFACE", "FONT", "META", "CURVES", "POINTCLOUD", "VOLUME", *DRAWINGS)
EMPTY_REACH = 2.0  # times its size, for a cone, an arrow's label or a force field
UNIT = np.array([[-1.0] * 3, [1.0] * 3])

_CONE_LENGTH, _SUN_LINE = 10, 20  # as Blender draws them

Shape = tuple[np.ndarray, np.ndarray]  # a box's low and high corner, and its matrix to the world


def is_only_splats(obj: bpy.types.Object) -> bool:
    return datablock.holds_splats(obj.data) and not obj.data.polygons


def own_box(obj: bpy.types.Object) -> np.ndarray:
    corners = obj.bound_box
    return np.array([corners[0][:], corners[6][:]])


def _unscaled(matrix: np.ndarray) -> np.ndarray:
    return matrix / (*np.maximum(np.linalg.norm(matrix[:3, :3], axis=0), 1e-30), 1)


def _line_ahead(length: float, matrix: np.ndarray) -> Shape:
    return np.array([[0, 0, -length], [0, 0, 0]]), matrix


def _box_of_empty(obj: bpy.types.Object) -> np.ndarray:
    if obj.field and obj.field.type != "NONE":
        return UNIT * max(EMPTY_REACH, 1 + max(map(abs, obj.empty_image_offset)))
    if obj.empty_display_type == "IMAGE":
        offset = np.array(obj.empty_image_offset)
        return np.array([[*np.minimum(offset, 0), 0], [*np.maximum(offset + 1, 0), 0]])
    return UNIT * (EMPTY_REACH if obj.empty_display_type in ("CONE", "ARROWS") else 1)


def _of_light(obj: bpy.types.Object, matrix: np.ndarray) -> list[Shape]:
    light, (x, y, z) = obj.data, matrix[:3, 3]
    shapes = [(np.array([[x, y, min(z, 0)], [x, y, max(z, 0)]]), np.eye(4))]  # its line to the ground
    if light.type == "SUN":
        return [*shapes, _line_ahead(_SUN_LINE, matrix)]
    if light.type == "AREA":
        shapes.append((UNIT * (1, 1, 0) * max(light.size, light.size_y) / 2, matrix))
    else:
        shapes += [(UNIT * light.shadow_soft_size, each) for each in (matrix, _unscaled(matrix))]
    if light.type == "SPOT":
        radius, length = _CONE_LENGTH * np.sin(light.spot_size / 2), _CONE_LENGTH * np.cos(light.spot_size / 2)
        shapes.append((np.array([[-radius, -radius, -length], [radius, radius, 0]]), matrix))
    if light.type != "POINT":
        shapes.append(_line_ahead(light.cutoff_distance, _unscaled(matrix)))
    return shapes


def _of_camera(camera: bpy.types.Camera, matrix: np.ndarray, scene: bpy.types.Scene) -> list[Shape]:
    size = camera.display_size * np.linalg.norm(matrix[:3, :3], axis=0).max()
    frame = np.abs([corner[:] for corner in camera.view_frame(scene=scene)]).max(axis=0)
    frame *= (1, 1, size) if camera.type == "ORTHO" else size
    side = frame[:2].max() + size / 2  # with the triangle on top
    shapes = [(np.array([[-side, -side, -frame[2]], [side, side, 0]]), _unscaled(matrix))]
    if camera.show_limits:
        shapes.append(_line_ahead(camera.clip_end, _unscaled(matrix)))
    if camera.show_mist and scene.world:
        mist = scene.world.mist_settings
        shapes.append(_line_ahead(mist.start + mist.depth, _unscaled(matrix)))
    return shapes


def _of_armature(obj: bpy.types.Object, matrix: np.ndarray) -> list[Shape] | None:
    if obj.data.display_type in ("BBONE", "ENVELOPE") or any(bone.custom_shape for bone in obj.pose.bones):
        return None
    joints = own_box(obj)
    return [(joints + UNIT * 0.15 * np.linalg.norm(joints[1] - joints[0]), matrix)]


def relationship_lines(objects: Iterable[bpy.types.Object]) -> list[Shape]:
    """From each to its parent, and to the targets of its constraints."""
    pairs = [(obj, obj.parent) for obj in objects if obj.parent]
    pairs += [(obj, getattr(each, "target", None)) for obj in objects for each in obj.constraints]
    ends = np.reshape([each.matrix_world.translation[:] for pair in pairs if pair[1] for each in pair], (-1, 2, 3))
    return [(box, np.eye(4)) for box in np.sort(ends, axis=1) if (box[0] != box[1]).any()]


def shapes_of(obj: bpy.types.Object, matrix: np.ndarray, scene: bpy.types.Scene) -> list[Shape] | None:
    """Of an evaluated object. None if there is no cheap way to tell."""
    match obj.type:
        case kind if kind in GEOMETRY or kind == "LATTICE":
            return [] if is_only_splats(obj) else [(own_box(obj), matrix)]
        case "EMPTY":
            return [(_box_of_empty(obj) * obj.empty_display_size, matrix)]
        case "LIGHT":
            return _of_light(obj, matrix)
        case "CAMERA":
            return _of_camera(obj.data, matrix, scene)
        case "ARMATURE":
            return _of_armature(obj, matrix)
        case "SPEAKER":
            return [(UNIT, matrix)]
    return None
