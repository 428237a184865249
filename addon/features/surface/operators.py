"""The operator that builds a capture's surface mesh."""

import bpy
from bpy.props import BoolProperty, IntProperty

from ...core.steps import Steps
from ..common.capture_operator import LongCaptureOperator
from . import surface_mesh
from .skin import DEFAULT_RESOLUTION, MAX_RESOLUTION, MIN_RESOLUTION


class SurfaceMesh(LongCaptureOperator):
    """Build an unseen mesh on the splats, for snapping, physics and catching shadows. Replaces the earlier one"""

    bl_idname = "object.splats_surface_mesh"
    bl_label = "Surface Mesh"

    resolution: IntProperty(
        name="Resolution",
        description="Cells along the longest side of the capture, not counting far strays and sky",
        default=DEFAULT_RESOLUTION,
        min=MIN_RESOLUTION,
        max=MAX_RESOLUTION,
    )
    show: BoolProperty(
        name="Show Mesh",
        description="Draw the mesh in the viewport, to check it. It then covers some of the splats",
        options={"SKIP_SAVE"},
    )

    def work(self, context: bpy.types.Context, obj: bpy.types.Object) -> Steps[str]:
        surface = yield from surface_mesh.build(context, obj, self.resolution, self.show)
        return f"{surface.name} has {len(surface.data.polygons):,} faces."


CLASSES = [SurfaceMesh]
