"""The Cameras panel."""

from ..common.panel import SidebarPanel
from ..common.subjects import Subject


class CameraPanel(SidebarPanel):
    bl_idname = "VIEW3D_PT_splats_cameras"
    bl_label = "Cameras"
    tools = [("import_scene.splat_cameras", "IMPORT"), ("view3d.splat_look_through", "VIEW_CAMERA")]
    subjects = Subject.CAPTURE | Subject.CAMERA
    only_for = {"import_scene.splat_cameras": Subject.CAPTURE, "view3d.splat_look_through": Subject.CAMERA}


CLASSES = [CameraPanel]
