"""Putting the cursor, the orbit and objects on the splat surface."""

from contextlib import suppress

import bpy
from bpy.props import BoolProperty, FloatVectorProperty

from ...data.datablock import SplatDataError
from ...data.extension import session
from ...scene import picking
from ..common.capture_operator import attempt
from ..common.click_tool import ClickTool
from . import placing
from .load import Load


def _align_property() -> BoolProperty:
    return BoolProperty(name="Align to Surface", description="Also turn so that up is the surface's normal")


class _SpotProperties:
    """The clicked point, so that the redo panel and scripts can run the tool."""

    align: _align_property()
    location: FloatVectorProperty(name="Location", subtype="TRANSLATION", options={"SKIP_SAVE"})
    normal: FloatVectorProperty(name="Normal", default=(0, 0, 1), options={"SKIP_SAVE", "HIDDEN"})


class _Aligning(_SpotProperties, ClickTool):
    def align_hint(self) -> str:
        return f"A: align to the surface ({'on' if self.align else 'off'})"

    def key(self, _context: bpy.types.Context, event: bpy.types.Event) -> None:
        if event.type == "A":
            self.align = not self.align
            if self.hit:
                self.hover(self.hit)

    def click(self, context: bpy.types.Context, hit: picking.Hit) -> set[str]:
        self.undo_hover()
        context.view_layer.update()
        self.location, self.normal = hit.location, hit.normal
        return self.execute(context)


class PlaceCursor(_Aligning):
    """Click on the splats to put the 3D cursor on their surface"""

    bl_idname = "view3d.splats_cursor"
    bl_label = "Place Cursor"

    def hint(self, _context: bpy.types.Context) -> str:
        return f"Click: place the 3D cursor   |   {self.align_hint()}"

    def execute(self, context: bpy.types.Context) -> set[str]:
        placing.place_cursor(context.scene, self.location, self.normal if self.align else None)
        return {"FINISHED"}


class CentreOrbit(ClickTool):
    """Click on the splats to orbit around that point"""

    bl_idname = "view3d.splats_orbit"
    bl_label = "Centre Orbit"
    bl_options = {"BLOCKING"}  # views are not part of undo

    def hint(self, _context: bpy.types.Context) -> str:
        return "Click: orbit around this point"

    def click(self, _context: bpy.types.Context, hit: picking.Hit) -> set[str]:
        assert self.region is not None
        placing.centre_orbit(self.region.data, hit.location)
        return {"FINISHED"}


def _has_selection(operator: type[bpy.types.Operator], context: bpy.types.Context) -> bool:
    operator.poll_message_set("Select the objects to place on a capture, in Object Mode")
    selected = context.selected_editable_objects
    is_only_capture = len(selected) == 1 and list(session().inventory.current().captures.values()) == selected
    return context.mode == "OBJECT" and bool(selected) and not is_only_capture


class PlaceObjects(_Aligning):
    """Drag the selected objects across the splat surface"""

    bl_idname = "object.splats_place"
    bl_label = "Place on Splats"
    poll = classmethod(_has_selection)

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self._load = Load(context, context.selected_editable_objects)
        return super().invoke(context, event)

    def hint(self, _context: bpy.types.Context) -> str:
        return f"Click: put down   |   {self.align_hint()}"

    def hover(self, hit: picking.Hit) -> None:
        with suppress(SplatDataError):  # the click says so
            placing.stand_at(bpy.context, self._load, hit.location, hit.normal if self.align else None)

    def ignored(self) -> set[bpy.types.Object]:
        return self._load.members

    def undo_hover(self) -> None:
        self._load.put_back()

    def execute(self, context: bpy.types.Context) -> set[str]:
        objects, normal = context.selected_editable_objects, self.normal if self.align else None
        return attempt(self, None, lambda: placing.place(context, objects, self.location, normal))


class DropObjects(bpy.types.Operator):
    """Stand each selected object on the splats below it"""

    bl_idname = "object.splats_drop"
    bl_label = "Drop onto Splats"
    bl_options = {"REGISTER", "UNDO"}
    poll = classmethod(_has_selection)

    align: _align_property()

    def execute(self, context: bpy.types.Context) -> set[str]:
        if missed := placing.drop(context, context.selected_editable_objects, self.align):
            self.report({"WARNING"}, " ".join(missed))
        return {"FINISHED"}


CLASSES = [PlaceCursor, CentreOrbit, PlaceObjects, DropObjects]
