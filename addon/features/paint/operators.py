"""The brushes that paint splats, and their tools in the toolbar."""

from contextlib import ExitStack

import numpy as np
from bpy.props import BoolProperty, FloatProperty, FloatVectorProperty

from ...core.sh import dc_from_colour
from ...data import datablock
from ..select import options
from ..select.gestures import BrushTool
from ..select.keys import key
from ..select.sight import Sight
from ..select.strokes import Stroke
from ..select.toolbar import add_group, tool_of
from .painting import Paint, PaintStroke

_SHARE: dict = {"min": 0, "max": 1, "subtype": "FACTOR", "options": {"SKIP_SAVE"}}


class _PaintOptions:
    radius: options.radius()
    strength: FloatProperty(name="Strength", description="How far one stroke takes a splat", default=1, **_SHARE)
    hardness: FloatProperty(
        name="Hardness", description="How much of the radius has full strength", default=0.5, **_SHARE
    )
    through: options.through()
    only_selected: BoolProperty(name="Only Selected", description="Paint no other splats", options={"SKIP_SAVE"})


class PaintColour(_PaintOptions, BrushTool):
    """Paint the splats that are seen under a brush"""

    bl_idname = "view3d.splats_paint_colour"
    bl_label = "Paint Splat Colour"

    colour: FloatVectorProperty(name="Colour", default=(0.8, 0.1, 0.1), **_SHARE | {"subtype": "COLOR_GAMMA"})

    def stroke_on(self, sight: Sight) -> Stroke:
        paint = Paint(datablock.DC, dc_from_colour(np.array(self.colour)), self.strength, self.hardness)
        return PaintStroke(sight, paint, self.only_selected)


class PaintOpacity(_PaintOptions, BrushTool):
    """Fade or thicken the splats that are seen under a brush"""

    bl_idname = "view3d.splats_paint_opacity"
    bl_label = "Paint Splat Opacity"

    opacity: FloatProperty(name="Opacity", description="What the splats' opacity moves towards. 0 erases", **_SHARE)

    def stroke_on(self, sight: Sight) -> Stroke:
        return PaintStroke(sight, Paint("opacity", self.opacity, self.strength, self.hardness), self.only_selected)


CLASSES = [PaintColour, PaintOpacity]


def start(on_close: ExitStack) -> None:
    tools = [
        tool_of(
            f"paint_{name}",
            operator.bl_label,
            str(operator.__doc__),
            icon,
            [key(operator.bl_idname, "LEFTMOUSE")],
            [name, *_PaintOptions.__annotations__],
        )
        for operator, name, icon in (
            (PaintColour, "colour", "brush.sculpt.paint"),
            (PaintOpacity, "opacity", "brush.gpencil_draw.erase"),
        )
    ]
    add_group(tools, on_close)
