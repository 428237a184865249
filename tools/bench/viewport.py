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
from .scenes import SIZE, Scene


def extension(name: str) -> ModuleType:
    return importlib.import_module(f"{PACKAGE}.addon.{name}")


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


class Viewport:
    def __init__(self, scene: Scene) -> None:
        self.scene = scene
        self.drawing = extension("data.extension").session().drawing
        self.stopwatch = self.drawing.device.timer = extension("render.checks.benchmark").Stopwatch(self.drawing.device)
        self.picture = None
        bpy.ops.wm.read_homefile(use_empty=True)
        bpy.ops.mesh.primitive_cube_add(size=0.08, location=scene.prop)
        bpy.context.preferences.system.viewport_aa = "OFF"  # one sample
        area = next(area for area in bpy.context.window.screen.areas if area.type == "VIEW_3D")
        self._space, self._region = area.spaces.active, area.regions[-1]
        self._target = gpu.types.GPUOffScreen(*SIZE)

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

    def draw_ours(self, frame: int, sort: str = "AUTO", moving: bool = False) -> None:
        """The steps of the extension's draw handler, which Blender does not call without a window."""
        drawing, detail = self.drawing, extension("render.detail")
        with self.stopwatch("Blender"):
            self.draw_blender(frame)
        with self._target.bind():
            camera = extension("render.inputs").Camera(self.scene.view(frame), self.scene.projection, SIZE)
            with self.stopwatch("depth"):
                occluders = extension("viewport.scene_depth").from_framebuffer(camera)
            assert occluders, "the cube is out of view"
            snapshot = extension("scene.snapshot").snapshot_of(bpy.context)
            shown, _ = drawing.uploads.of(snapshot, snapshot.shown_in(None))
            groups = drawing.prepared(extension("viewport.drawing").groups_of(shown))
            inputs = extension("render.renderer").Frame(groups, camera, occluders, sort)
            self.picture = drawing.renderer.render(inputs, detail.MOVING if moving else detail.FULL, self.picture)
            with self.stopwatch("composite"):
                extension("render.passes.composite").composite(self.picture.texture, 1.0, None)  # type: ignore[attr-defined]
        self._wait()

    def bare_blender_picture(self, frame: int) -> np.ndarray:
        """Blender's own splats alone on black, top row first."""
        bpy.data.objects["Cube"].hide_viewport, self._space.overlay.show_overlays = True, False
        shading = self._space.shading
        shading.background_type, shading.background_color = "VIEWPORT", (0, 0, 0)
        self.draw_blender(frame)
        bpy.data.objects["Cube"].hide_viewport, self._space.overlay.show_overlays = False, True
        shading.background_type = "THEME"
        pixels = extension("render.device.textures").as_array(self._target.texture_color.read())
        return pixels.reshape(SIZE[1], SIZE[0], 4)[::-1] / 255
