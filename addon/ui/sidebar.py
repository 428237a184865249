"""The Splats tab of the sidebar, and the same tools in the Object menu."""

import bpy

from ..data import crops
from ..features.common.capture_operator import active_capture
from ..features.surface import surface_mesh
from ..scene import presence
from ..shot import operators as render_operator

# Each tool is an operator, its label if not its own, its icon, and its properties.
Tool = tuple[str, str, str, dict[str, str]]

_LEVEL: list[Tool] = [
    ("object.splats_turn_over", "", "FILE_REFRESH", {}),
    ("object.splats_level", "", "VIEW_PERSPECTIVE", {}),
    ("object.splats_level_points", "", "MESH_DATA", {}),
    ("object.splats_measure", "", "DRIVER_DISTANCE", {}),
]
_CROP: list[Tool] = [
    ("object.splats_crop_add", "Crop Box", "CUBE", {"shape": "BOX"}),
    ("object.splats_crop_add", "Crop Sphere", "SPHERE", {"shape": "SPHERE"}),
    ("object.splats_crop_apply", "", "CHECKMARK", {}),
    ("object.splats_clean", "", "BRUSH_DATA", {}),
]
_PLACE: list[Tool] = [
    ("object.splats_place", "", "SNAP_FACE", {}),
    ("object.splats_drop", "", "TRIA_DOWN_BAR", {}),
    ("view3d.splats_cursor", "", "PIVOT_CURSOR", {}),
    ("view3d.splats_orbit", "", "ORIENTATION_GIMBAL", {}),
    ("object.splats_surface_mesh", "", "MESH_ICOSPHERE", {}),
]
_CAMERAS: list[Tool] = [
    ("import_scene.splat_cameras", "", "IMPORT", {}),
    ("view3d.splat_look_through", "", "VIEW_CAMERA", {}),
]


def _draw_tools(layout: bpy.types.UILayout, tools: list[Tool]) -> None:
    for operator, label, icon, properties in tools:
        button = layout.operator(operator, icon=icon, **({"text": label} if label else {}))
        for name, value in properties.items():
            setattr(button, name, value)


class _Panel:
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Splats"


class ImportPanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_import"
    bl_label = "Import"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return not presence.has_capture(context.scene)

    def draw(self, _context: bpy.types.Context) -> None:
        row = self.layout.row()
        row.scale_y = 1.5
        row.operator("import_scene.splats", icon="IMPORT")
        self.layout.label(text="Or drop a file on the viewport")


class LevelPanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_level"
    bl_label = "Level and Scale"

    def draw(self, _context: bpy.types.Context) -> None:
        _draw_tools(self.layout.column(align=True), _LEVEL)


class CropPanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_crop"
    bl_label = "Crop and Clean"

    def draw(self, context: bpy.types.Context) -> None:
        _draw_tools(self.layout.column(align=True), _CROP)
        capture = active_capture(context)
        for crop in filter(crops.is_crop, capture.children if capture else []):
            row = self.layout.row(align=True)
            icon = "SPHERE" if crop.empty_display_type == "SPHERE" else "CUBE"
            row.operator(
                "object.splats_crop_select", text=crop.name, icon=icon, depress=crop == context.object
            ).name = crop.name
            row.prop(crop.splat_layout, "crop", text="")


class PlacePanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_place"
    bl_label = "Place"

    def draw(self, context: bpy.types.Context) -> None:
        _draw_tools(self.layout.column(align=True), _PLACE)
        if (capture := active_capture(context)) and (surface := surface_mesh.find(capture)):
            self.layout.prop(surface, "show_instancer_for_viewport", text="Show Surface Mesh")


class CameraPanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_cameras"
    bl_label = "Cameras"

    def draw(self, _context: bpy.types.Context) -> None:
        _draw_tools(self.layout.column(align=True), _CAMERAS)


class ColourPanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_colour"
    bl_label = "Colour Match"

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return active_capture(context) is not None

    def draw(self, context: bpy.types.Context) -> None:
        self.layout.use_property_split = True
        if capture := active_capture(context):
            for name in ("exposure", "tint", "saturation"):
                self.layout.prop(capture.splat_layout, name)


class RenderPanel(_Panel, bpy.types.Panel):
    bl_idname = "VIEW3D_PT_splats_render"
    bl_label = "Render"

    def draw(self, _context: bpy.types.Context) -> None:
        render_operator.draw_buttons(self.layout.column(align=True))


class ObjectMenu(bpy.types.Menu):
    bl_idname = "VIEW3D_MT_object_splats"
    bl_label = "Splats"

    def draw(self, _context: bpy.types.Context) -> None:
        self.layout.operator_context = "INVOKE_REGION_WIN"
        for index, tools in enumerate((_LEVEL, _CROP, _PLACE, _CAMERAS)):
            if index:
                self.layout.separator()
            _draw_tools(self.layout, tools)


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.separator()
    self.layout.menu(ObjectMenu.bl_idname)


CLASSES = [ImportPanel, LevelPanel, CropPanel, PlacePanel, CameraPanel, ColourPanel, RenderPanel, ObjectMenu]
MENUS = {"VIEW3D_MT_object": _menu}
