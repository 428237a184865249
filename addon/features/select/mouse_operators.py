"""Selecting splats with the mouse: in a box, a lasso or a brush, or the piece under it."""

import bpy
import numpy as np
from bpy.props import BoolProperty

from ...core.steps import Steps
from ...data.datablock import SplatDataError
from ...scene import picking
from ..common.capture_operator import active_capture, refuse
from ..common.long_tool import LongTool
from . import options, outlines, selecting
from .gestures import BrushTool, DragTool, ViewTool
from .sight import Sight
from .strokes import SelectingStroke, Stroke, Trail

_REACH = 40  # pixels from the mouse to the centre of a splat under it
_NEAREST = 16
_OPACITY = 0.3  # of a floater that can be picked


class _OutlineOptions:
    """Blender takes no properties from a base that is an operator."""

    mode: options.mode()
    through: options.through()


class _OutlineTool(_OutlineOptions, DragTool):
    def release(self, context: bpy.types.Context) -> str | None:
        region, first = outlines.filled(self.outline(), (context.region.width, context.region.height)), None
        for sight in self.sights(context):
            mask = sight.under(region)
            first = first or (sight.obj, mask)
            if mask.any() or self.mode in ("SUB", "AND"):
                first = sight.obj, mask
                break
        if not first:
            return None
        message = options.apply_mode(*first, self.mode)
        self.activate(context, first[0])
        return message


class SelectBox(_OutlineTool):
    """Select the splats that are seen in a box"""

    bl_idname = "view3d.splats_select_box"
    bl_label = "Box Select Splats"

    def outline(self) -> np.ndarray:
        return outlines.box_between(self.path[0], self.path[-1])


class SelectLasso(_OutlineTool):
    """Select the splats that are seen in a lasso"""

    bl_idname = "view3d.splats_select_lasso"
    bl_label = "Lasso Select Splats"

    def outline(self) -> np.ndarray:
        return np.array(self.path) + 0.5


class SelectBrush(BrushTool):
    """Select the splats that are seen under a brush"""

    bl_idname = "view3d.splats_select_brush"
    bl_label = "Brush Select Splats"

    mode: options.mode(can_intersect=False)
    radius: options.radius()
    through: options.through()

    def stroke_on(self, sight: Sight) -> Stroke:
        return SelectingStroke(sight, self.mode)


class SelectPiece(LongTool, ViewTool):
    """Select the connected splats under the mouse"""

    bl_idname = "view3d.splats_select_piece"
    bl_label = "Select Piece"

    mode: options.mode()
    lifts_off: BoolProperty(
        name="Stop at Surfaces",
        description="Leave out the floor, the table or the wall that the piece stands on or against",
        default=True,
        options={"SKIP_SAVE"},
    )
    location: bpy.props.IntVectorProperty(size=2, options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.location = event.mouse_region_x, event.mouse_region_y
        return self.execute(context)

    def _splat_at(self, context: bpy.types.Context) -> tuple[bpy.types.Object, int] | None:
        ray = picking.ray_at(context.region, self.location[:], blur=1.5)
        hit, pixel = picking.cast(context, ray, _OPACITY, context.space_data), np.add(self.location, 0.5)
        for sight in self.sights(context) if hit else ():
            if hit and any(each.owner == hit.owner for part in sight.parts for each in part.placements):
                seen, shares = Trail(sight).touched(pixel, pixel, _REACH)
                if len((near := seen.only(np.argsort(shares)[:_NEAREST])).rows):
                    depth = -sight.camera.view[2] @ (*hit.location, 1)
                    return sight.obj, int(near.rows[np.abs(near.depths - depth).argmin()])
        return None

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        try:
            if not (found := self._splat_at(context)):
                return {"CANCELLED"}
            obj, row = found
            piece = yield from selecting.piece_at(context, obj, row, self.lifts_off)
        except SplatDataError as error:
            return refuse(self, active_capture(context), error)
        self.report({"INFO"}, options.apply_mode(obj, piece, self.mode))
        self.activate(context, obj)
        return {"FINISHED"}


CLASSES = [SelectBox, SelectLasso, SelectBrush, SelectPiece]
