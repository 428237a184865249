"""Importing a capture's cameras, and looking through one."""

from contextlib import suppress
from pathlib import Path

import bpy
from bpy.props import StringProperty

from ...formats import SplatFileError
from ...formats import cameras as camera_files
from ..common.browser import Browsed, Browser
from ..common.capture_operator import CaptureOperator, active_capture
from . import cameras


def _source_of(capture: bpy.types.Object | None) -> Path | None:
    source = capture.data.splat_layout.source if capture else ""
    is_local = source and not source.startswith(("//", "\\\\"))  # a .blend may not have us contact a share
    return Path(source) if is_local else None


class _CameraFile(bpy.types.Operator):
    filepath: StringProperty(subtype="FILE_PATH", options={"SKIP_SAVE", "HIDDEN"})
    filter_glob: StringProperty(default="*.json;*.bin;*.txt;*.yml", options={"HIDDEN"})


class ImportCameras(Browsed, _CameraFile, CaptureOperator):
    """Add the cameras that the capture was trained from: cameras.json, transforms.json, COLMAP or a Nerfstudio run"""

    bl_idname = "import_scene.splat_cameras"
    bl_label = "Import Cameras"
    browser = "import_scene.splat_cameras_browse"

    def act(self, context: bpy.types.Context, obj: bpy.types.Object) -> None:
        shoot = camera_files.read(Path(bpy.path.abspath(self.filepath)), _source_of(obj))
        found, count = cameras.add_cameras(context.scene, obj, shoot), len(shoot.photos)
        summary = "; ".join([f"Imported {count:,} camera{'s' * (count > 1)}", *found.notes, *shoot.notes]) + "."
        self.reported = ""
        if found.doubt:
            self.say("WARNING", f"The cameras may not match {obj.name}: {found.doubt}. {summary}")
        else:
            self.say("INFO", summary)

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            return CaptureOperator.execute(self, context)
        except SplatFileError as error:
            self.report({"ERROR"}, f"Cannot import {Path(self.filepath).name or 'cameras'}: {error}.")
            return {"CANCELLED"}


class BrowseCameras(Browser, _CameraFile):
    """Add the cameras that the capture was trained from"""

    bl_idname = ImportCameras.browser
    bl_label = ImportCameras.bl_label
    runs = ImportCameras.bl_idname

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if source := _source_of(active_capture(context)):
            with suppress(OSError):  # the .blend may come from another computer
                self.filepath = f"{source.parent.resolve(strict=True)}/"
        return Browser.invoke(self, context, event)


class LookThrough(bpy.types.Operator):
    """Make the active imported camera the scene's, with its photo's resolution, and look through it"""

    bl_idname = "view3d.splat_look_through"
    bl_label = "Look Through Camera"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        cls.poll_message_set("Select one of a capture's imported cameras")
        return cameras.is_imported(context.view_layer.objects.active)

    def execute(self, context: bpy.types.Context) -> set[str]:
        camera = context.view_layer.objects.active
        cameras.use_camera(context.scene, camera)
        areas = [context.area, *(context.screen.areas if context.screen else ())]
        if viewport := next((area.spaces.active for area in areas if area and area.type == "VIEW_3D"), None):
            viewport.camera = camera  # it may have one of its own
            viewport.region_3d.view_perspective = "CAMERA"
        if camera.data.type == "PANO":
            self.report({"WARNING"}, f"{camera.name} is panoramic, so this perspective view differs from its photo.")
        return {"FINISHED"}


def _menu(self: bpy.types.Menu, _context: bpy.types.Context) -> None:
    self.layout.operator(ImportCameras.bl_idname, text="Gaussian Splat Cameras")


CLASSES = [ImportCameras, BrowseCameras, LookThrough]
MENUS = {"TOPBAR_MT_file_import": _menu}
