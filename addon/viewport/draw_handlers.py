"""The draw handlers of the 3D viewport."""

import time
import traceback
import weakref
from collections.abc import Callable, Sequence
from functools import partial

import bpy
import gpu

from ..data.extension import preferences
from ..data.inventory import Changes
from ..render.inputs import Camera, Group
from ..render.passes.composite import composite
from ..render.passes.occluders import Occluders
from ..render.renderer import Frame
from ..render.routes import Part, UnfitGpuError
from ..scene.snapshot import snapshot_of
from . import messages, selection_marks
from .drawing import Drawing, demand_of, sentences_on
from .live_shadows import LiveShadows
from .pacing import is_driven
from .regions import Regions, RegionState, viewports
from .solid_meshes import SolidMeshes
from .view_camera import camera_of


def splat_strength(shading: bpy.types.View3DShading) -> float:
    """How strongly splats cover what is behind them, where a mesh's own faces would not hide it."""
    if shading.type == "WIREFRAME":
        return 0.5
    return min(shading.xray_alpha, 0.75) if shading.type == "SOLID" and shading.show_xray else 1.0


class Viewports:
    def __init__(self, drawing: Drawing) -> None:
        self._drawing, self._meshes = drawing, SolidMeshes(drawing.renderer)
        self._revision = 0  # of the scene
        self.regions = Regions(drawing.budget)
        self.shadows = LiveShadows(drawing.renderer, self._meshes.cache)
        self._printed: set[str] = set()

    def handlers(self) -> dict[str, Callable[[], None]]:
        return {"PRE_VIEW": self._note_start, "POST_VIEW": self._draw, "POST_PIXEL": self._write_messages}

    @property
    def meshes(self) -> SolidMeshes:
        return self._meshes

    def note_scene_change(self, changes: Changes | None = None) -> None:
        self._revision += 1
        self.shadows.follow(changes)

    def read_depth(
        self, context: bpy.types.Context, camera: Camera, groups: Sequence[Group], is_moving: bool
    ) -> Occluders | None:
        """Of the bound framebuffer. In a moving view, the values last only until the next read but one."""
        depth = self.regions.state_of(context.region).depth
        return depth.read(context, camera, groups if is_moving else None, self._meshes, self._revision)

    def _draw_splats(self, context: bpy.types.Context, state: RegionState) -> None:
        drawing, snapshot = self._drawing, snapshot_of(context)
        shown, problems = drawing.uploads.of(snapshot, snapshot.shown_in(context.space_data))
        groups = drawing.marked_groups(snapshot, shown, selection_marks.highlight_of(context))
        state.messages = sentences_on(problems)
        state.demand, state.stride = weakref.WeakKeyDictionary(demand_of(groups)), 1
        if not groups:
            state.pacer.picture = None
            return
        groups = drawing.prepared(groups, self.regions.demands(besides=state))
        state.stride, broken = groups[0].stride, drawing.renderer.broken
        state.messages += drawing.notices()
        if Part.COMPOSITE in broken:
            raise UnfitGpuError(Part.COMPOSITE)
        view, eye = context.region_data, context.space_data.camera
        if view.view_perspective == "CAMERA" and eye and eye.type == "CAMERA" and eye.data.type == "PANO":
            state.messages.append(f"Splats are shown in perspective, not through the panoramic lens of {eye.name}.")
        camera = camera_of(context, gpu.state.viewport_get()[2:])
        frame, read = Frame(groups, camera, None, preferences().sort), partial(self.read_depth, context, camera, groups)
        frame.shadows = self.shadows.shown_in(context, groups, camera)
        frame = state.pacer.with_depth(frame, read, self._revision, is_driven(context), state.started)
        overlays, strength = state.overlays, splat_strength(context.space_data.shading)
        if Part.OVERLAYS not in broken:  # before our passes, while the GPU is idle
            overlays.read(context, drawing.device, frame, self._revision, state.pacer)
        picture = state.pacer.update(drawing.renderer, frame, is_driven(context), state.started, overlays.walls_for)
        composite(picture.texture, strength)
        overlays.lift(picture.texture, strength)
        selection_marks.draw(context, shown)

    def _note_start(self) -> None:
        self.regions.state_of(bpy.context.region).started = time.perf_counter()

    def _draw(self) -> None:
        self.regions.forget_closed()
        state = self.regions.state_of(bpy.context.region)
        try:
            self._drawing.persistently(lambda: self._draw_splats(bpy.context, state))
        except Exception as error:  # Blender would print it again on every redraw
            state.messages = [f"Cannot draw splats: {error}."]
            state.pacer.picture = None  # a provisional one would ask for redraws without end
            place = traceback.format_tb(error.__traceback__)[-1]
            if place not in self._printed:
                self._printed.add(place)
                print(f"Splat Layout cannot draw: {error!r}\n{place}")
        self.regions.follow_up(state)

    def _write_messages(self) -> None:
        messages.write(bpy.context, self.regions.state_of(bpy.context.region).messages[:5])

    def redraw(self) -> None:
        for area in viewports():
            area.tag_redraw()

    def release(self) -> None:
        self._drawing.renderer.release()
        self.regions.release()
        self._meshes.release()
        self.shadows.follow(None)
