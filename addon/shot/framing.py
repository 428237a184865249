"""The size of a render, the part of it inside the border, and its stereo views."""

import bpy
import numpy as np

from ..render.passes.occluders import Rectangle

_LARGE = 10_000_000  # pixels, which is more than 4K


def frame_size(scene: bpy.types.Scene) -> tuple[int, int]:
    render = scene.render
    return (
        render.resolution_x * render.resolution_percentage // 100,
        render.resolution_y * render.resolution_percentage // 100,
    )


def border_of(scene: bpy.types.Scene) -> Rectangle:
    """Blender multiplies in float32 and rounds down."""
    render = scene.render
    shares = [render.border_min_x, render.border_min_y, render.border_max_x, render.border_max_y]
    exact = np.array(shares if render.use_border else [0, 0, 1, 1], "f4") * np.array(frame_size(scene) * 2, "f4")
    return Rectangle(*exact.astype(int).tolist())


def output_size(scene: bpy.types.Scene) -> tuple[int, int]:
    return border_of(scene).size if scene.render.use_crop_to_border else frame_size(scene)


def is_large(scene: bpy.types.Scene) -> bool:
    """Whether memory counts for more than a little time."""
    return border_of(scene).area > _LARGE


def from_top(rectangle: Rectangle, height: int) -> tuple[slice, slice]:
    """Its rows and columns in a picture whose top row comes first."""
    return slice(height - rectangle.top, height - rectangle.bottom), slice(rectangle.left, rectangle.right)


def border_in_output(scene: bpy.types.Scene) -> tuple[slice, slice]:
    border = border_of(scene)
    return from_top(Rectangle(0, 0, *border.size) if scene.render.use_crop_to_border else border, output_size(scene)[1])


def view_suffixes(scene: bpy.types.Scene) -> dict[str, str]:
    """What each view adds to a file's name. Without stereoscopy there is one, with no name."""
    render = scene.render
    views = render.views if render.views_format == "MULTIVIEW" else render.stereo_views
    used = [view for view in views if view.use and render.use_multiview]
    return {view.name: view.file_suffix * (len(used) > 1) for view in used} or {"": ""}


def projection_of(camera: bpy.types.Object, depsgraph: bpy.types.Depsgraph) -> np.ndarray:
    render, (width, height) = depsgraph.scene_eval.render, frame_size(depsgraph.scene_eval)
    aspect = {"scale_x": render.pixel_aspect_x, "scale_y": render.pixel_aspect_y}
    return np.array(camera.calc_matrix_camera(depsgraph, x=width, y=height, **aspect), float)


def shifted(projection: np.ndarray, shift: float, camera: bpy.types.Object, scene: bpy.types.Scene) -> np.ndarray:
    """As by so much more of the camera's Shift X, which counts in the side that its sensor fits."""
    (width, height), render = frame_size(scene), scene.render
    tallness = height * render.pixel_aspect_y / (width * render.pixel_aspect_x)
    step = np.eye(4)
    step[0, 3] = -2 * shift * {"AUTO": max(tallness, 1), "HORIZONTAL": 1, "VERTICAL": tallness}[camera.data.sensor_fit]
    return step @ projection
