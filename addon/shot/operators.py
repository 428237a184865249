"""The final render of meshes and splats, and the playblast."""

import time
from collections.abc import Sequence
from contextlib import ExitStack, closing, nullcontext
from functools import partial

import bpy
from bpy.props import BoolProperty, IntProperty

from ..features.common import guard
from ..features.common.long_tool import set_status
from ..features.common.reasons import needs
from ..formats import SplatFileError
from ..viewport.regions import largest_viewport
from . import job, render_view, results
from .destination import Destination
from .errors import ShotError
from .shown_scenes import shows_strips

# Blender's own operators and `save_render` raise RuntimeError.
REFUSALS = (ShotError, SplatFileError, OSError, RuntimeError)
_BREATH = 0.3  # seconds


def cause_of(error: Exception) -> str:
    return str(error).strip().removeprefix("Error: ").rstrip(".")


def refuse(operator: bpy.types.Operator, error: Exception) -> set[str]:
    operator.report({"ERROR"}, f"Cannot render: {cause_of(error)}.")
    return {"CANCELLED"}


def _local_camera(context: bpy.types.Context) -> bpy.types.Object | None:
    space = context.space_data
    return space.camera if space and space.type == "VIEW_3D" and space.use_local_camera else None


def _look_through(camera: bpy.types.Object, scene: bpy.types.Scene, stack: ExitStack) -> None:
    """As in Blender's own render, markers do not switch away from it."""
    for owner in (scene, *scene.timeline_markers):
        stack.callback(setattr, owner, "camera", owner.camera)
        owner.camera = camera if owner == scene else None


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
    write_still: BoolProperty(
        name="Write Image", description="Save a single image to the output path", default=True, options={"SKIP_SAVE"}
    )
    use_viewport: BoolProperty(
        name="Use 3D Viewport", description="Through the viewport's local camera, if it has one", options={"SKIP_SAVE"}
    )
    frame_start: IntProperty(name="Start Frame", description="In place of the scene's", options={"SKIP_SAVE"})
    frame_end: IntProperty(name="End Frame", description="In place of the scene's", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        has_view = job.has_camera(context.scene) or _local_camera(context) or shows_strips(context.scene)
        return needs(cls, has_view, "The scene has no camera: add one, or use the View menu's render")

    def _begin(self, context: bpy.types.Context, stack: ExitStack) -> Sequence[int] | None:
        scene = context.scene
        self._destination = Destination(scene, self.playblast, writes_still=self.write_still)
        if self.use_viewport and (camera := _local_camera(context)):
            _look_through(camera, scene, stack)
        if self.playblast:
            area = largest_viewport(context)
            stack.enter_context(job.viewport_look(scene, area.spaces.active.shading if area else None))
        if not self.animation:
            return None
        first, last = (
            getattr(self if self.properties.is_property_set(name) else scene, name)
            for name in ("frame_start", "frame_end")
        )
        return range(first, last + 1, scene.frame_step)

    def _finish(self) -> set[str]:
        if self.animation or self.write_still:
            self.report({"INFO"}, self._destination.summary())
        return {"FINISHED"}

    def execute(self, context: bpy.types.Context) -> set[str]:
        try:
            with ExitStack() as stack:
                frames = self._begin(context, stack)
                job.run(context.scene, frames, self._destination)
        except REFUSALS as error:
            return refuse(self, error)
        render_view.open_result(context)
        return self._finish()

    def invoke(self, context: bpy.types.Context, _event: bpy.types.Event) -> set[str]:
        """Runs each of Blender's renders as a job, so that it shows its progress and takes Esc."""
        if bpy.app.is_job_running("RENDER"):
            return refuse(self, ShotError("another render is running"))
        if context.screen and context.screen.is_animation_playing:
            bpy.ops.screen.animation_cancel(restore_frame=False)
        self._window, self._has_view = context.window, False
        manager, self._stack = context.window_manager, ExitStack()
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

    def _start_render(self, scene: bpy.types.Scene) -> None:
        with render_view.left_alone() if self._has_view else nullcontext():
            render_view.hand_back()
            results.render(scene, as_job=True)
        self._has_view = True

    def _next_step(self) -> job.Step | None:
        """One that needs a render, or any once it is time to let events in."""
        until = time.monotonic() + _BREATH
        return next((step for step in self._steps if step.scene or time.monotonic() > until), None)

    def _advance(self, context: bpy.types.Context) -> set[str]:
        try:
            with self._stack:
                if step := None if self._cancels else self._next_step():
                    if step.scene:
                        self._start_render(step.scene)
                    progress = f"Rendering frame {step.frame}, {step.done + 1} of {step.total}"
                    set_status(self._window, f"{progress}   |   Esc: stop")
                    guard.post(context, partial(_note, self._cancels))
                    self._stack = self._stack.pop_all()
                    return {"RUNNING_MODAL"}
        except REFUSALS as error:
            return refuse(self, error)
        render_view.show()
        if self._cancels:
            self.report({"WARNING"}, f"Render stopped. {self._destination.summary()}")
            return {"CANCELLED"}
        return self._finish()


def _note(events: list[object], *arguments: object) -> None:
    events.append(arguments)


CLASSES = [RenderSplats]
