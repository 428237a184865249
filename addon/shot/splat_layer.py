"""The splats and the camera as a render sees them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

import bpy
import numpy as np

from ..data.extension import preferences, session
from ..data.inventory import Inventory
from ..render.inputs import Camera, Group
from ..render.passes.occluders import Occluders
from ..render.renderer import Frame, Picture
from ..render.routes import Part, works
from ..render.shadows.shading import Shadows
from ..scene.geometry_cache import GeometryCache
from ..scene.lens import with_lens
from ..scene.snapshot import Snapshot
from ..viewport.drawing import demand_of, groups_of
from ..viewport.gpu_budget import bytes_needed, stride_within
from ..viewport.live_shadows import rendered_shadows


class ShotError(Exception):
    """Its text is a clause, to follow "Cannot render: "."""


def frame_size(scene: bpy.types.Scene) -> tuple[int, int]:
    render = scene.render
    return (
        render.resolution_x * render.resolution_percentage // 100,
        render.resolution_y * render.resolution_percentage // 100,
    )


def _border(scene: bpy.types.Scene) -> tuple[slice, slice]:
    """Rows from the top, and columns. Blender multiplies in float32 and rounds down."""
    render, (width, height) = scene.render, frame_size(scene)
    shares = [render.border_min_x, render.border_max_x, render.border_min_y, render.border_max_y]
    exact = np.array(shares if render.use_border else [0, 1, 0, 1], "f4") * np.array(
        [width, width, height, height], "f4"
    )
    left, right, bottom, top = exact.astype(int)
    return slice(height - top, height - bottom), slice(left, right)


def output_size(scene: bpy.types.Scene) -> tuple[int, int]:
    if not scene.render.use_crop_to_border:
        return frame_size(scene)
    rows, columns = _border(scene)
    return columns.stop - columns.start, rows.stop - rows.start


@dataclass
class SplatLayer:
    groups: list[Group]
    camera: Camera
    border: tuple[slice, slice]
    is_cropped: bool  # the render is only as large as the border
    shadows: Shadows | None = None
    _spare: Picture | None = None  # it keeps the shadows from one draw to the next

    def draw(self, depth: np.ndarray | None, as_depth: bool = False) -> np.ndarray:
        """Premultiplied, at the size of the render. `depth` has that size too."""
        occluders = None
        if depth is not None:
            whole = np.full(self.camera.size[::-1], np.inf, np.float32)
            whole[self.border] = depth if self.is_cropped else depth[self.border]
            occluders = Occluders(whole[::-1], from_depth_buffer=False).trimmed()
        frame = Frame(self.groups, self.camera, occluders, preferences().sort, as_depth)
        picture = session().drawing.persistently(lambda: self._picture(frame))
        if self.is_cropped:
            return picture[self.border]
        bordered = np.zeros_like(picture)
        bordered[self.border] = picture[self.border]
        return bordered

    def _picture(self, frame: Frame) -> np.ndarray:
        session().drawing.prepare([demand_of(self.groups)], stride=1)
        renderer = session().drawing.renderer
        if frame.as_depth or not self.shadows or not works(Part.SHADOWS, renderer.broken):
            return renderer.render(frame).read()
        self._spare = renderer.render(replace(frame, shadows=self.shadows), spare=self._spare)
        return self._spare.read()


def projection_of(camera: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    render, (width, height) = depsgraph.scene_eval.render, frame_size(depsgraph.scene_eval)
    aspect = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
    return np.array(camera.calc_matrix_camera(depsgraph, x=width, y=height, **aspect), float)


def _scene_camera(depsgraph: bpy.types.Depsgraph) -> Camera:
    scene = depsgraph.scene_eval
    camera, engine = scene.camera, scene.render.engine
    if camera.type == "CAMERA" and camera.data.type not in ("PERSP", "ORTHO"):
        raise ShotError("splats need a perspective or orthographic camera")
    view = np.linalg.inv(np.array(camera.matrix_world.normalized(), float))
    pinhole = Camera(view, projection_of(camera, depsgraph), frame_size(scene))
    is_sharp = engine == "BLENDER_WORKBENCH" and not scene.display.shading.use_dof
    return pinhole if is_sharp else with_lens(pinhole, camera, engine)


def layer_of(
    snapshot: Snapshot,
    cache: GeometryCache,
    viewport: bpy.types.SpaceView3D | None = None,
    camera: Camera | None = None,
) -> SplatLayer:
    """What the scene's camera sees, unless a viewport and its view are given."""
    depsgraph, scene = snapshot.depsgraph, snapshot.depsgraph.scene_eval
    shown, problems = cache.of(snapshot, snapshot.shown_in(viewport))
    for name, cause in problems.items():
        raise ShotError(f"{name} cannot be drawn, because {cause}")
    camera = camera or _scene_camera(depsgraph)
    # As in Edit Mode, what is hidden is so only in viewports.
    groups = session().drawing.marked_groups(snapshot, shown) if viewport else groups_of(shown)
    views = [demand_of(groups)]
    if stride_within(views) > 1:
        needed = math.ceil(bytes_needed(views) / 1e6)
        raise ShotError(f"the splats need more GPU memory than Splat Layout's preferences allow: {needed} MB")
    is_cropped = scene.render.use_border and scene.render.use_crop_to_border
    if viewport:  # which is the context's
        shadows = session().viewports.shadows.shown_in(bpy.context, groups, camera)
    else:
        shadows = rendered_shadows(snapshot, groups, camera)
    return SplatLayer(groups, camera, _border(scene), is_cropped, shadows)


@contextmanager
def watching(layer: bpy.types.ViewLayer, cache: GeometryCache) -> Iterator[list[SplatLayer | Exception]]:
    """Collects the splats of a render that runs meanwhile.

    Only a render evaluates the scene with render visibility and render modifiers, and Python meets that
    depsgraph only in this handler, which may run on the render's thread.
    """
    found: list[SplatLayer | Exception] = []
    scene, name = layer.id_data, layer.name
    inventory = Inventory().current()  # a new one, since nobody reports what changes between a render's frames

    def watch(_scene: bpy.types.Scene, depsgraph: bpy.types.Depsgraph) -> None:
        # Later calls are the steps of motion blur.
        if (
            not found
            and depsgraph.mode == "RENDER"
            and depsgraph.scene.original == scene
            and depsgraph.view_layer.name == name
        ):
            try:
                found.append(layer_of(Snapshot(inventory, depsgraph), cache))
            except Exception as error:  # Blender would only print it
                found.append(error)

    bpy.app.handlers.frame_change_post.append(watch)  # type: ignore[arg-type]
    try:
        yield found
    finally:
        bpy.app.handlers.frame_change_post.remove(watch)  # type: ignore[arg-type]
