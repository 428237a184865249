"""Reading a data block's animation."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy_extras import anim_utils
from mathutils import Matrix, Quaternion


def _curve_collection(block: bpy.types.ID) -> Any:
    data = getattr(block, "animation_data", None)
    if not (data and data.action):
        return []
    if not hasattr(data, "action_slot"):  # before Blender 4.4
        return data.action.fcurves
    bag = anim_utils.action_get_channelbag_for_slot(data.action, data.action_slot)
    return bag.fcurves if bag else []


def keyed_curves(block: bpy.types.ID) -> list[bpy.types.FCurve]:
    return list(_curve_collection(block))


def keep_only(obj: bpy.types.Object, paths: tuple[str, ...]) -> None:
    """The keys and drivers of the properties whose paths start so, in an action of its own."""
    if not (data := obj.animation_data):
        return
    is_keyed = any(curve.data_path.startswith(paths) for curve in keyed_curves(obj))
    data.action = data.action.copy() if is_keyed else None
    for curves in (_curve_collection(obj), data.drivers):
        for curve in [curve for curve in curves if not curve.data_path.startswith(paths)]:
            curves.remove(curve)
    for track in list(data.nla_tracks):
        data.nla_tracks.remove(track)


def keyed_frames(objects: Iterable[bpy.types.Object]) -> set[int]:
    """Where they have a key, or their data, shape keys, materials or Grease Pencil drawings do."""
    frames = set()
    for obj in objects:
        materials = [slot.material for slot in obj.material_slots if slot.material]
        blocks = [
            obj,
            obj.data,
            getattr(obj.data, "shape_keys", None),
            *materials,
            *(one.node_tree for one in materials),
        ]
        curves = [curve for block in blocks for curve in keyed_curves(block)]
        frames |= {round(key.co.x) for curve in curves for key in curve.keyframe_points}
        frames |= {drawing.frame_number for layer in getattr(obj.data, "layers", ()) for drawing in layer.frames}
    return frames


def _all_curves(action: Any) -> list[bpy.types.FCurve]:
    if not hasattr(action, "layers"):  # before Blender 4.4
        return list(action.fcurves)
    bags = [bag for layer in action.layers for strip in layer.strips for bag in strip.channelbags]
    return [curve for bag in bags for curve in bag.fcurves]


def animated_paths(obj: bpy.types.Object) -> set[str]:
    """By keyframes, NLA strips or drivers."""
    if not (data := obj.animation_data):
        return set()
    actions = [data.action, *(strip.action for track in data.nla_tracks for strip in track.strips)]
    keyed = [curve for action in actions if action for curve in _all_curves(action)]
    return {curve.data_path for curve in (*data.drivers, *keyed)}


def keyed_basis(obj: bpy.types.Object, frame: float) -> Matrix:
    """For an object that Blender does not evaluate, because it is disabled or excluded."""
    parts = {name: getattr(obj, name).copy() for name in ("location", "rotation_euler", "rotation_quaternion", "scale")}
    curves = [curve for curve in keyed_curves(obj) if curve.data_path in parts and not curve.mute]
    if not curves or obj.rotation_mode == "AXIS_ANGLE":
        return obj.matrix_basis
    for curve in curves:
        parts[curve.data_path][curve.array_index] = curve.evaluate(frame)
    is_euler = obj.rotation_mode != "QUATERNION"
    turn = parts["rotation_euler"] if is_euler else Quaternion(parts["rotation_quaternion"]).normalized()
    return Matrix.LocRotScale(parts["location"], turn, parts["scale"])
