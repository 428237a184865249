"""A viewport with no window, in which either Blender or the extension draws the splats."""

import importlib
import time
from collections.abc import Callable
from types import ModuleType

import bpy
import gpu
import numpy as np
from mathutils import Matrix

from ..install import PACKAGE
from .scenes import Scene

_HIGHLIGHT = (1.0, 0.5, 0.0, 0.5)


def extension(name: str) -> ModuleType:
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Viewport:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        session = extension("data.extension").session()
        self.drawing, self._viewports = session.drawing, session.viewports
        self.picture = None
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.mesh.primitive_cube_add(size=scene.prop_size, location=scene.prop)
        bpy.context.preferences.system.viewport_aa = "OFF"  # one sample
        self._area = area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
        self._space, self._region = area.spaces.active, area.regions[-1]
        self._target = gpu.types.GPUOffScreen(*scene.size)

    def _wait(self) -> None:
        with self._target.bind():
            gpu.state.active_framebuffer_get().read_color(0, 0, 1, 1, 4, 0, "UBYTE")

    def draw_blender(self, frame: int) -> None:
        context, view, projection = bpy.context, Matrix(self.scene.view(frame)), Matrix(self.scene.projection)
        context.view_layer.update()
        self._target.draw_view3d(
            context.scene, context.view_layer, self._space, self._region, view, projection, do_color_management=True
        )
        self._wait()

    def camera(self, frame: int) -> object:
        return extension("render.inputs").Camera(self.scene.view(frame), self.scene.projection, self.scene.size)

    def draw_ours(
        self, frame: int, sort: str = "AUTO", raster: str = "AUTO", moving: bool = False, shadows: bool = False
    ) -> None:
        """The steps of the extension's draw handler, which Blender does not call without a window."""
        drawing, detail, camera = self.drawing, extension("render.detail"), self.camera(frame)
        with drawing.device.stage("Blender"):
            self.draw_blender(frame)
        with self._target.bind(), bpy.context.temp_override(area=self._area, region=self._region):
            snapshot = extension("scene.snapshot").snapshot_of(bpy.context)
            shown, _ = drawing.uploads.of(snapshot, snapshot.shown_in(None))
            groups = drawing.prepared(drawing.marked_groups(snapshot, shown, _HIGHLIGHT))
            state = self._viewports.regions.state_of(self._region)
            with drawing.device.stage("depth"):
                occluders = self._viewports.read_depth(bpy.context, camera, groups, moving)
                inputs = extension("render.renderer").Frame(groups, camera, occluders, sort, raster=raster)
                state.overlays.read(bpy.context, drawing.device, inputs, self._viewports._revision, state.pacer)
                inputs.occluders = state.overlays.walls_for(occluders)
            if shadows:  # only now, so that Workbench's own shadows slow neither frame
                self._space.shading.show_shadows = True
                inputs.shadows = self._viewports.shadows.shown_in(bpy.context, groups, camera)
                self._space.shading.show_shadows = False
            drawing.renderer.load(inputs, with_levels=moving)
            self.picture = drawing.renderer.render(
                inputs, detail.MOVING if moving else detail.FULL, self.picture, moving
            )
            with drawing.device.stage("composite"):
                extension("render.passes.composite").composite(self.picture.texture, 1.0)  # type: ignore[attr-defined]
                state.overlays.lift(self.picture.texture, 1.0)  # type: ignore[attr-defined]
        self._wait()

    def stages(self, draw: Callable[[], object]) -> dict[str, float]:
        """In a frame of its own, since timing each stage makes the GPU wait."""
        device = self.drawing.device
        plain, device.timer = device.timer, (stopwatch := extension("render.checks.timing").Stopwatch(device))
        draw()
        device.timer = plain
        return {stage: sum(times) for stage, times in stopwatch.seconds.items()}

    def bare_blender_picture(self, frame: int) -> np.ndarray:
        """Blender's own splats alone on black, top row first."""
        bpy.data.objects["Cube"].hide_viewport, self._space.overlay.show_overlays = True, False
        shading = self._space.shading
        shading.background_type, shading.background_color = "VIEWPORT", (0, 0, 0)
        self.draw_blender(frame)
        bpy.data.objects["Cube"].hide_viewport, self._space.overlay.show_overlays = False, True
        shading.background_type = "THEME"
        pixels = extension("render.device.textures").as_array(self._target.texture_color.read())
        return pixels.reshape(*self.scene.size[::-1], 4)[::-1] / 255
