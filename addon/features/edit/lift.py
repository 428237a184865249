"""Lifts the selected splats into a temporary object, for Blender's own transform to move."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import bpy
import numpy as np
from mathutils import Matrix, Quaternion, Vector

from ...data import selection
from ...data.objects import select_only
from ..gestures.depth_pass import set_for_now
from . import editing, geometry
from .piece import Piece

# With these on, an object's transform would key the lifted one, or move only its origin.
_OBJECT_OPTIONS = ("use_keyframe_insert_auto", "use_transform_data_origin", "use_transform_pivot_point_align")


def _axes_for(context: bpy.types.Context, obj: bpy.types.Object, scales: bool) -> Quaternion:
    """The Local axes are the capture's. But an object scales only along its own, so those must be the chosen ones."""
    slot = context.scene.transform_orientation_slots[0]
    if not scales or slot.type in ("LOCAL", "NORMAL", "GIMBAL"):
        return obj.matrix_world.decompose()[1]
    if slot.custom_orientation:
        return slot.custom_orientation.matrix.to_quaternion()
    others = {"VIEW": context.region_data.view_rotation, "CURSOR": context.scene.cursor.matrix.to_quaternion()}
    return others.get(slot.type, Quaternion()).copy()


@contextmanager
def _temporary(context: bpy.types.Context, piece: Piece, frame: Matrix) -> Iterator[bpy.types.Object]:
    """The only selected object."""
    layer = context.view_layer
    selected, active = list(layer.objects.selected), layer.objects.active
    lifted = piece.add(context, "Selected Splats", frame, stays_selected=True)
    lifted.hide_select = False
    select_only(context, [lifted])
    try:
        yield lifted
    finally:
        actions = [lifted.animation_data.action] if lifted.animation_data and lifted.animation_data.action else []
        bpy.data.batch_remove([*lifted.children, lifted.data, lifted, *actions])
        for obj in selected:
            obj.select_set(True, view_layer=layer)
        layer.objects.active = active


class Lift:
    """`close` leaves the file as it was."""

    def __init__(
        self, context: bpy.types.Context, obj: bpy.types.Object, copies: bool, scales: bool, slides: bool
    ) -> None:
        """With `slides`, the lifted object's Z is the normal to slide along."""
        editing.check_movable(obj, copies)
        piece = Piece.selected_in(context, obj)
        points = piece.shown_points()
        self.pivot = editing.pivot_among(points, context.scene)
        normal = Vector(geometry.sliding_normal(points))
        self.axes = normal.to_track_quat() if slides else _axes_for(context, obj, scales)
        is_cursor = context.tool_settings.transform_pivot_point == "CURSOR"
        frame = Matrix.LocRotScale(points.mean(axis=0) if is_cursor else self.pivot, self.axes, None)
        with ExitStack() as stack:
            self._object = stack.enter_context(_temporary(context, piece, frame))
            if not copies:
                stack.enter_context(selection.hidden_for_now(obj))
            set_for_now(stack, context.tool_settings, **dict.fromkeys(_OBJECT_OPTIONS, False))
            self.close = stack.pop_all().close
        self._location, self._rotation = self._object.location.copy(), self._object.rotation_euler.copy()

    @property
    def is_confirmed(self) -> bool:
        """The transform's macro deselects it, unless it is cancelled."""
        return not self._object.select_get()

    def motion(self) -> dict[str, object]:
        """Since it was lifted, as the properties of the operators. Empty if it is where it was."""
        obj, found = self._object, dict[str, object]()
        turn = obj.rotation_euler.to_quaternion() @ self._rotation.to_quaternion().inverted()
        turn *= np.copysign(1, turn.w)
        if obj.rotation_euler != self._rotation and (sine := np.linalg.norm(turn[1:])) > 1e-6:
            sign = np.sign(max(turn[1:], key=abs))  # so that a turn about Z shows Z, whichever way it went
            found |= {
                "angle": sign * 2 * np.arctan2(sine, turn.w),
                "axis": np.round(sign / sine * np.array(turn[1:]), 6),
            }
        if tuple(obj.scale) != (1, 1, 1):
            found |= {"scale": obj.scale[:], "orientation": self._rotation[:]}
        linear = np.array(obj.matrix_basis.to_3x3() @ self._rotation.to_matrix().transposed()) if found else np.eye(3)
        arm = self.pivot - self._location
        offset = np.array(obj.location - self._location) + linear @ arm - arm
        if np.abs(offset).max() > 1e-6 * bool(found) * np.abs([*self.pivot, *obj.location]).max():
            found["offset"] = offset
        return found
