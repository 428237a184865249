"""The operators that align the active capture to another."""

import bpy
import numpy as np
from bpy.props import BoolProperty, FloatVectorProperty

from ...core.steps import Steps
from ...core.transforms import moved
from ..common.capture_operator import active_capture, attempt
from ..common.two_captures import TwoCaptureOperator
from . import aligning
from .fitting import Fit
from .pair_clicks import PairClicks
from .similarity import scale_of


def _summary(obj: bpy.types.Object, reference: bpy.types.Object, motion: np.ndarray, error: float) -> str:
    return f"Aligned {obj.name} to {reference.name}, scaled by {scale_of(motion):.4g}. Error: {error:.2g} units"


def _applied(obj: bpy.types.Object, reference: bpy.types.Object, fit: Fit) -> str:
    aligning.move_beside(obj, reference, fit.motion)
    summary = _summary(obj, reference, fit.motion, fit.error)
    return f"{summary}, {fit.error / fit.size:.2%} of the size, over an overlap of {fit.overlap:.0%}."


class RefineAlignment(TwoCaptureOperator):
    """Fit the active capture exactly to the other one, from nearly the right place"""

    bl_idname = "object.splats_align_refine"
    bl_label = "Refine Alignment"

    def adapt(self, context: bpy.types.Context, obj: bpy.types.Object, reference: bpy.types.Object) -> Steps[str]:
        return _applied(obj, reference, (yield from aligning.fitted(context, obj, reference)))


class Align(TwoCaptureOperator, PairClicks):
    """Click the same three points on the active capture and on another, to move, turn and scale it onto that"""

    bl_idname = "object.splats_align"
    bl_label = "Align by Three Points"
    bl_options = PairClicks.bl_options

    points: FloatVectorProperty(size=(3, 3), description="On the active capture", options={"HIDDEN", "SKIP_SAVE"})
    targets: FloatVectorProperty(size=(3, 3), description="The same on the other", options={"HIDDEN", "SKIP_SAVE"})
    refine: BoolProperty(
        name="Refine",
        description="Fit the surfaces to each other, and not only the three points",
        default=True,
        options={"SKIP_SAVE"},
    )

    _has_clicks = False

    def adapt(self, context: bpy.types.Context, obj: bpy.types.Object, reference: bpy.types.Object) -> Steps[str]:
        points, targets = np.array(self.points, float), np.array(self.targets, float)
        if self.refine:
            return _applied(obj, reference, (yield from aligning.fitted(context, obj, reference, (points, targets))))
        aligning.move_beside(obj, reference, motion := aligning.by_points(points, targets))
        error = np.linalg.norm(moved(points, motion) - targets) / 3**0.5
        return f"{_summary(obj, reference, motion, float(error))} at the three points."

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if self.properties.is_property_set("points"):
            return self.execute(context)
        obj = active_capture(context)
        assert obj is not None
        if context.area and context.area.type == "VIEW_3D":
            attempt(self, obj, lambda: self.begin(context, (obj, self.reference_of(context))))
            if not self.stage:
                return {"CANCELLED"}
        return PairClicks.invoke(self, context, event)

    def clicked_all(self, context: bpy.types.Context, points: np.ndarray) -> set[str]:
        self.points, self.targets = points.tolist()
        self._has_clicks = True
        return self.execute(context)

    def listen(self, context: bpy.types.Context) -> None:
        if not self._has_clicks:
            super().listen(context)

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        return PairClicks.modal(self, context, event) if self.stage else super().modal(context, event)

    def cancel(self, context: bpy.types.Context) -> None:
        if self.has_begun:  # the clicks are over
            super().cancel(context)
        else:
            PairClicks.cancel(self, context)


CLASSES = [Align, RefineAlignment]
