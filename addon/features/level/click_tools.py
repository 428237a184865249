"""Levelling and scaling a capture by clicking on it."""

import re

import bpy
import numpy as np
from bpy.props import FloatProperty, FloatVectorProperty, StringProperty

from ...scene import picking
from ..common.capture_operator import active_capture, attempt
from ..common.click_tool import ClickTool
from . import levelling, view_following


class _ClickedCapture:
    target: StringProperty(name="Object", description="By default the active capture", options={"HIDDEN", "SKIP_SAVE"})


def _target(operator: "LevelByPoints | Measure", context: bpy.types.Context) -> bpy.types.Object | None:
    obj = context.scene.objects.get(operator.target) if operator.target else active_capture(context) or context.object
    if obj is None or obj.library:
        operator.report({"ERROR"}, f"{operator.bl_label} needs a splat object that is not linked from another file.")
        return None
    return obj


class LevelByPoints(_ClickedCapture, ClickTool):
    """Click three points on the floor, to make it flat and put it at Z = 0"""

    bl_idname = "object.splats_level_points"
    bl_label = "Level by Three Points"

    point: FloatVectorProperty(description="On the floor", options={"HIDDEN", "SKIP_SAVE"})
    normal: FloatVectorProperty(description="Of the floor", default=(0, 0, 1), options={"HIDDEN", "SKIP_SAVE"})

    def hint(self, _context: bpy.types.Context) -> str:
        return f"Click floor point {len(self.clicked) + 1} of 3, far from the others"

    def click(self, context: bpy.types.Context, hit: picking.Hit) -> set[str] | None:
        if len(self.clicked) < 2:
            if not any(np.array_equal(hit.location, other.location) for other in self.clicked):
                self.clicked.append(hit)
            return None
        first, second = (other.location - hit.location for other in self.clicked)
        normal = np.cross(first, second)
        if np.linalg.norm(normal) <= 0.02 * max(first @ first, second @ second):
            self.report({"WARNING"}, "The three points lie on one line. Click the third farther to the side.")
            return None
        assert self.region is not None
        view = self.region.data
        eye = view.view_matrix.inverted()
        towards_viewer = np.array(eye.translation) - hit.location if view.is_perspective else np.array(eye.col[2][:3])
        self.normal = normal / np.copysign(np.linalg.norm(normal), normal @ towards_viewer)
        self.point, self.target = (first + second) / 3 + hit.location, hit.owner.name
        return self.execute(context)

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not (obj := _target(self, context)):
            return {"CANCELLED"}
        return attempt(self, obj, lambda: levelling.put_on_ground(obj, np.array(self.point), np.array(self.normal)))


class Measure(_ClickedCapture, ClickTool):
    """Click two points to see their distance, and type the real one to scale the capture"""

    bl_idname = "object.splats_measure"
    bl_label = "Measure and Scale"

    start: FloatVectorProperty(options={"HIDDEN", "SKIP_SAVE"})
    end: FloatVectorProperty(options={"HIDDEN", "SKIP_SAVE"})
    length: FloatProperty(name="Real Length", subtype="DISTANCE", min=0, options={"SKIP_SAVE"})

    _typed = ""

    def marked(self) -> list[picking.Hit]:
        return super().marked()[:2]

    def _distance(self) -> float:
        start, end = self.marked()
        return float(np.linalg.norm(end.location - start.location))

    def hint(self, context: bpy.types.Context) -> str:
        if len(self.marked()) < 2:
            return f"Click the {'second' if self.clicked else 'first'} point"
        units = context.scene.unit_settings
        distance = bpy.utils.units.to_string(units.system, "LENGTH", self._distance() * _metres(units), precision=4)
        if len(self.clicked) < 2:
            return f"Distance: {distance}   |   Click the second point"
        return f"Distance: {distance}   |   Type the real length: {self._typed}_   |   Enter: confirm"

    def click(self, _context: bpy.types.Context, hit: picking.Hit) -> None:
        if not self.clicked or (len(self.clicked) == 1 and self._distance()):
            self.clicked.append(hit)

    def key(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str] | None:
        if len(self.clicked) < 2:
            return None
        if event.type not in ("RET", "NUMPAD_ENTER"):
            self._typed = self._typed[:-1] if event.type == "BACK_SPACE" else self._typed + event.unicode
            return None
        try:
            self.length = typed_length(self._typed, context.scene.unit_settings) if self._typed else self._distance()
        except ValueError:
            self.report({"WARNING"}, f"'{self._typed}' is not a length, such as 2.5 or 80cm.")
            return None
        self.start, self.end, self.target = *(hit.location for hit in self.clicked), self.clicked[0].owner.name
        return self.execute(context)

    def _scale(self, context: bpy.types.Context, obj: bpy.types.Object) -> str | None:
        factor = self.length / float(np.linalg.norm(np.subtract(self.end, self.start)))
        before, pivot = view_following.pose_of(obj), levelling.footing(context, obj)
        remark = levelling.scale_about(obj, pivot, factor)
        view_following.follow(context, obj, before, factor, (1 - factor) * pivot)
        return remark

    def execute(self, context: bpy.types.Context) -> set[str]:
        if not (obj := _target(self, context)) or not self.length or self.start[:] == self.end[:]:
            return {"CANCELLED"}
        return attempt(self, obj, lambda: self._scale(context, obj))


def _metres(units: bpy.types.UnitSettings) -> float:
    return 1.0 if units.system == "NONE" else units.scale_length


def typed_length(text: str, units: bpy.types.UnitSettings) -> float:
    """In Blender units. A bare number is in the scene's length unit, as in any length field."""
    if not re.fullmatch(r"[\d.,]+ ?[a-zµ'\"]*( ?[\d.,]+ ?[a-zµ'\"]+)*", text := text.strip().lower()):
        raise ValueError(text)
    unit = {"ADAPTIVE": "ft" if units.system == "IMPERIAL" else "m"}.get(units.length_unit, units.length_unit.lower())
    text = text.replace(",", ".") + (unit if units.system != "NONE" and text[-1].isdigit() else "")
    length = bpy.utils.units.to_value(units.system, "LENGTH", text) / _metres(units)
    if not 0 < length < 1e12:
        raise ValueError(text)
    return length


CLASSES = [LevelByPoints, Measure]
