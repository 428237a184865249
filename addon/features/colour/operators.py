"""The operator that matches the active capture's colours to another's."""

import bpy

from ...core.steps import Steps
from ..common.two_captures import TwoCaptureOperator
from . import matching


class MatchColour(TwoCaptureOperator):
    """Set the active capture's Exposure and Tint, so that it looks like the other capture where they overlap"""

    bl_idname = "object.splats_match_colour"
    bl_label = "Match Colour"

    def adapt(self, context: bpy.types.Context, obj: bpy.types.Object, reference: bpy.types.Object) -> Steps[str]:
        yield from matching.match(context, obj, reference)
        tint = ", ".join(f"{channel:.2f}" for channel in obj.splat_layout.tint)
        return f"Matched {obj.name} to {reference.name}: Exposure {obj.splat_layout.exposure:+.2f}, Tint {tint}."


CLASSES = [MatchColour]
