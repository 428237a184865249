"""Blender's Viewport Render with splats, which takes the place of its entries in the View menu."""

from contextlib import ExitStack, closing
from functools import partial
from pathlib import Path

import bpy
from bpy.props import BoolProperty

from ..core.steps import Steps, between, finish
from ..data.animation import keyed_frames
from ..data.extension import session
from ..features.common import menu_swaps
from ..features.common.long_tool import LongTool
from ..features.common.reasons import needs
from ..viewport import gpu_start
from . import job, output, viewport_frames
from .destination import Destination
from .errors import ShotError
from .frames import Asks
from .operators import REFUSALS, refuse
from .render_view import open_result

_NO_ENGINE = "This render engine cannot draw a Viewport Render, so the meshes have Material Preview"


def _frames(scene: bpy.types.Scene) -> range:
    if scene.use_preview_range:
        return range(scene.frame_preview_start, scene.frame_preview_end + 1, scene.frame_step)
    return job.frames_of(scene)


class RenderViewport(LongTool):
    """Render this viewport with its splats, at the scene's resolution. Files go into a folder named playblast"""

    bl_idname = "render.splats_viewport"
    bl_label = "Viewport Render with Splats"

    animation: BoolProperty(name="Animation", description="Render and save the frame range", options={"SKIP_SAVE"})
    render_keyed_only: BoolProperty(
        name="Keyframes Only",
        description="Draw only the frames where a selected object has a key, and hold them in between",
        options={"SKIP_SAVE"},
    )
    write_still: BoolProperty(name="Write Image", description="Also save a single image", options={"SKIP_SAVE"})

    @classmethod
    def poll(cls, context: bpy.types.Context) -> bool:
        return needs(cls, context.area and context.area.type == "VIEW_3D", "Works in the 3D viewport") and needs(
            cls, session().inventory.current().captures, "Import a capture first"
        )

    def steps(self, context: bpy.types.Context) -> Steps[set[str]]:
        scene, space = context.scene, context.area.spaces.active
        region = [each for each in context.area.regions if each.type == "WINDOW"][-1]  # of a quad view, the free one
        self._viewport = context.window, context.area, region
        self._keys = keyed_frames(context.selected_objects) if self.render_keyed_only else None
        self._held: output.Drawn | None = None  # the last frame drawn
        self._destination = Destination(scene, is_playblast=True)
        said = [_NO_ENGINE] if viewport_frames.lacks_engine(scene, space) else []
        try:
            if bpy.app.is_job_running("RENDER"):
                raise ShotError("another render is running")
            with viewport_frames.drawable(scene, space):
                yield from self._render(scene)
        except REFUSALS as error:
            return refuse(self, error)
        finally:
            self._held = None
        open_result(context)
        if self.animation or self.write_still:
            said.append(self._destination.summary())
        if said:
            self.report({"INFO"}, ". ".join(said))
        return {"FINISHED"}

    def _drawn(self) -> Steps[output.Drawn]:
        window, area, region = self._viewport
        in_viewport = partial(bpy.context.temp_override, window=window, area=area, region=region)
        return between(0, 1, viewport_frames.merged_frame(bpy.context), in_viewport)

    def _frame(self, _folder: Path, path: Path | None) -> Asks:
        yield None
        if self._held is None or self._keys is None or self._destination.scene.frame_current in self._keys:
            self._held = finish(self._drawn())
        if path:
            output.save(self._destination.scene, self._held, path)
        output.keep_drawn(self._destination.scene, self._held)

    def _render(self, scene: bpy.types.Scene) -> Steps[None]:
        job.check_size(scene)
        if not (self.animation or self.write_still):
            gpu_start.start_gpu()
            output.keep_drawn(scene, (yield from self._drawn()))
            return
        with closing(job.written(_frames(scene) if self.animation else None, self._destination, self._frame)) as frames:
            for step in frames:
                yield step.done / step.total

    def after_escape(self) -> str:
        return f"Render stopped. {self._destination.summary()}"


def start(on_close: ExitStack) -> None:
    menu_swaps.swap_in("VIEW3D_MT_view", {"render.opengl": RenderViewport}, on_close)


CLASSES = [RenderViewport]
