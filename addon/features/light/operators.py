"""The operators that light the props with the scan, and take that light away."""

import bpy
import numpy as np
from bpy.props import FloatVectorProperty, IntProperty

from ...core.steps import Steps
from ...data.datablock import SplatDataError
from ...data.extension import session
from ..common.capture_operator import refuse
from ..common.long_tool import LongTool
from ..common.reasons import needs, needs_object_mode
from . import lighting, worlds


class LightFromScan(LongTool):
    """Light the props with the captures, as seen from the selected prop. The scene's world fills the gaps"""

    bl_idname = "world.splats_light"
    bl_label = "Light from Scan"
    bl_options = {"REGISTER", "UNDO"}

    location: FloatVectorProperty(
        name="Location", description="From where the captures are seen", subtype="TRANSLATION", options={"SKIP_SAVE"}
    )
    resolution: IntProperty(
        name="Resolution", description="The panorama's width", default=1024, min=16, max=8192, subtype="PIXEL"
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        has_captures = session().inventory.current().captures
        return needs_object_mode(cls, context) and needs(cls, has_captures, "Import a capture first")

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        if not self.properties.is_property_set("location"):
            context.view_layer.update()
            self.location = lighting.usual_point(context)
        try:
            covered = yield from lighting.light_from(context, np.array(self.location), self.resolution)
        except (SplatDataError, RuntimeError) as error:  # the GPU's faults are of the second kind
            return refuse(self, None, error)
        if context.space_data and context.space_data.type == "VIEW_3D":
            shading = context.space_data.shading
            shading.use_scene_world = shading.use_scene_world_render = True
        self.report({"INFO"}, f"The scan gives the light from {covered:.0%} of all directions.")
        return {"FINISHED"}


class RemoveScanLight(bpy.types.Operator):
    """Go back to the world that the scene had before Light from Scan"""

    bl_idname = "world.splats_light_remove"
    bl_label = "Remove Scan Light"
    bl_options = {"REGISTER", "UNDO"}

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return needs(cls, worlds.is_lit(context.scene.world), "The scene has no light from a scan") and needs(
            cls, not context.scene.library, "The scene is linked from a library"
        )

    def execute(self, context: bpy.types.Context) -> set[str]:
        worlds.restore(context.scene)
        return {"FINISHED"}


CLASSES = [LightFromScan, RemoveScanLight]
