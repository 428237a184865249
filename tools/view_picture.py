"""Renders the scene's splats and meshes to a PNG, with no window."""

from pathlib import Path
from types import ModuleType

import bpy
import numpy as np
from mathutils import Vector
from PIL import Image

from addon.features.files import viewpoints

WIDTH, HEIGHT = 960, 640
BACKGROUND = (0.16, 0.17, 0.2)
CLAY = np.array([0.85, 0.83, 0.8])
TO_LAMP = Vector((0.3, -0.5, 0.81))
TO_CAMERA = Vector((0.6, -0.75, 0.28)).normalized()
ROOM_LENS = 25  # millimetres: as wide as the viewport


def _frame_bulk(camera: bpy.types.Object, points: np.ndarray) -> None:
    low, high = np.percentile(points, (2, 98), axis=0)
    distance = max(1.75 * float(np.linalg.norm(high - low)), 0.01)
    target, back = Vector((low + high) / 2), distance * TO_CAMERA
    if in_room := viewpoints.viewpoint(points):
        target, back = Vector(in_room.target), Vector(in_room.eye - in_room.target)
        camera.data.lens = ROOM_LENS
    camera.location = target + back
    camera.rotation_euler = back.to_track_quat("Z", "Y").to_euler()
    camera.data.clip_start, camera.data.clip_end = distance / 100, distance * 100


def _trace_meshes(view: np.ndarray, projection: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Colour, and distance along the view axis."""
    scene, depsgraph = bpy.context.scene, bpy.context.evaluated_depsgraph_get()
    eye, forward = scene.camera.location, -Vector(view[2, :3])
    x, y = np.meshgrid((np.arange(WIDTH) + 0.5) * 2 / WIDTH - 1, 1 - (np.arange(HEIGHT) + 0.5) * 2 / HEIGHT)
    rays = np.dstack([x / projection[0, 0], y / projection[1, 1], -np.ones_like(x)]) @ view[:3, :3]
    colour, depth = np.full((HEIGHT, WIDTH, 3), BACKGROUND), np.full((HEIGHT, WIDTH), np.inf, np.float32)
    for pixel in np.ndindex(HEIGHT, WIDTH):
        hit, location, normal, *_ = scene.ray_cast(depsgraph, eye, rays[pixel].tolist())
        if hit:
            colour[pixel] = CLAY * (0.65 + 0.35 * normal.dot(TO_LAMP))
            depth[pixel] = (location - eye).dot(forward)
    return colour, depth


def render_picture(api: ModuleType, path: Path) -> Path:
    """Frames the active splat object."""
    obj, camera = bpy.context.object, bpy.context.scene.camera
    to_world = np.array(obj.matrix_world)
    _frame_bulk(camera, api.splats(obj).position @ to_world[:3, :3].T + to_world[:3, 3])
    projection = np.array(camera.calc_matrix_camera(bpy.context.evaluated_depsgraph_get(), x=WIDTH, y=HEIGHT))
    view = np.array(camera.matrix_world.inverted())
    meshes, depth = _trace_meshes(view, projection)
    splats = api.render(view, projection, (WIDTH, HEIGHT), depth=depth)
    picture = splats[..., :3] + (1 - splats[..., 3:]) * meshes
    path.parent.mkdir(exist_ok=True)
    Image.fromarray(np.rint(255 * picture.clip(0, 1)).astype(np.uint8)).save(path)
    return path
