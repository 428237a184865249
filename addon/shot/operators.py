"""Render > Render Image with Splats, Render Animation with Splats, and the playblast."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from functools import partial

import bpy
from bpy.props import BoolProperty

from ..features.common import guard
from ..features.common.long_tool import set_status
from ..features.common.reasons import needs
from ..formats import SplatFileError
from ..viewport.regions import largest_viewport
from . import job, output
from .destination import Destination
from .splat_layer import ShotError

# Blender's own operators and `save_render` raise RuntimeError.
REFUSALS = (ShotError, SplatFileError, OSError, RuntimeError)


def cause_of(error: Exception) -> str:
    return str(error).strip().removeprefix("Error: ").rstrip(".")


def refuse(operator: bpy.types.Operator, error: Exception) -> set[str]:
    operator.report({"ERROR"}, f"Cannot render: {cause_of(error)}.")
    return {"CANCELLED"}


def _show_result(context: bpy.types.Context) -> None:
    """In place of Blender's own Render Result, which has no splats."""
    image = bpy.data.images.get((output.IMAGE_NAME, None))
    for window in context.window_manager.windows if image else []:
        for area in window.screen.areas:
            space = area.spaces.active
            if area.type == "IMAGE_EDITOR" and space.image and space.image.type == "RENDER_RESULT":
                space.image = image
                area.tag_redraw()


def open_result(context: bpy.types.Context) -> None:
    if context.window and not bpy.app.background:
        bpy.ops.render.view_show("INVOKE_DEFAULT")
        _show_result(context)


class RenderSplats(bpy.types.Operator):
    """Render meshes and splats together, and save the result to the output path"""

    bl_idname = "render.splats"
    bl_label = "Render with Splats"

    animation: BoolProperty(name="Animation", description="Render the frame range", options={"SKIP_SAVE"})
    playblast: BoolProperty(
        name="Playblast",
        description="Quickly, with the viewport's Solid look, into a folder named playblast",
        options={"SKIP_SAVE"},
    )

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return needs(
            cls, job.has_camera(context.scene), "The scene has no camera: add one, or use the View menu's render"
        )

    def _begin(self, context: bpy.types.Context, stack: ExitStack) -> Sequence[int] | None:
        self._destination = Destination(context.scene, self.playblast)
        if self.playblast:
            area = largest_viewport(context)
            stack.enter_context(job.viewport_look(context.scene, area.spaces.active.shading if area else None))
        return job.frames_of(context.scene) if self.animation else None

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            with ExitStack() as stack:
                frames = self._begin(context, stack)
                job.run(context.scene, frames, self._destination)
        except REFUSALS as error:
            return refuse(self, error)
        open_result(context)
        self.report({"INFO"}, self._destination.summary())
        return {"FINISHED"}

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """Runs each of Blender's renders as a job, so that it shows its progress and takes Esc."""
        if bpy.app.is_job_running("RENDER"):
            return refuse(self, ShotError("another render is running"))
        self._window = context.window
        manager, self._stack, self._scene = context.window_manager, ExitStack(), context.scene
        self._stack.callback(set_status, self._window, None)
        self._stack.callback(manager.event_timer_remove, manager.event_timer_add(0.05, window=context.window))
        self._stack.callback(guard.dismiss)
        self._cancels: list[object] = []
        note_cancel = partial(_note, self._cancels)
        bpy.app.handlers.render_cancel.append(note_cancel)
        self._stack.callback(bpy.app.handlers.render_cancel.remove, note_cancel)
        frames = self._begin(context, self._stack)
        self._steps = self._stack.enter_context(closing(job.steps(context.scene, frames, self._destination)))
        # Before the first render, which makes its own window the current one.
        manager.modal_handler_add(self)
        return {"RUNNING_MODAL"}

    def modal(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        if event.type != "TIMER" or bpy.app.is_job_running("RENDER"):
            return {"PASS_THROUGH"}
        return self._advance(context)

    def cancel(self, _context: bpy.types.Context) -> None:
        self._stack.close()

    def _advance(self, context: bpy.types.Context) -> set[str]:
        try:
            with self._stack:
                if step := None if self._cancels else next(self._steps, None):
                    if bpy.ops.render.render("INVOKE_DEFAULT", scene=self._scene.name) != {"RUNNING_MODAL"}:
                        raise ShotError("Blender's own render did not start")
                    progress = f"Rendering frame {step.frame}, {step.done + 1} of {step.total}"
                    set_status(self._window, f"{progress}   |   Esc: stop")
                    guard.post(context, partial(_note, self._cancels))
                    self._stack = self._stack.pop_all()
                    return {"RUNNING_MODAL"}
        except REFUSALS as error:
            return refuse(self, error)
        _show_result(context)
        if self._cancels:
            self.report({"WARNING"}, f"Render stopped. {self._destination.summary()}")
            return {"CANCELLED"}
        self.report({"INFO"}, self._destination.summary())
        return {"FINISHED"}


def _note(events: list[object], *arguments: object) -> None:
    events.append(arguments)


CLASSES = [RenderSplats]
