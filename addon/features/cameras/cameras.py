"""Makes Blender cameras of a capture's photos."""

import re
from collections.abc import Sequence

import bpy
import numpy as np
from mathutils import Matrix

from ...core.photos import Lens, Photo
from ...core.transforms import bulk_box, moved, thinned
from ...data import datablock, survey

IMAGE_SIZE = "splat_image_size"
PIXEL_ASPECT = "splat_pixel_aspect"
_SENSOR = 36.0  # millimetres, along the longer side
_IMAGE_ENDING = re.compile(r"\.(jpe?g|png|tiff?|exr|webp|bmp|heic|dng)$", re.IGNORECASE)


def add_cameras(scene: bpy.types.Scene, capture: bpy.types.Object, photos: Sequence[Photo]) -> list[bpy.types.Object]:
    """Children of the capture, in a new collection. A scene without a camera takes the first."""
    positions = np.array([photo.position for photo in photos])
    shifted = positions - survey.offset_of(capture.data)
    if np.abs(shifted).mean() < np.abs(positions).mean():  # or else the cameras are in local coordinates already
        positions = shifted
    applied = datablock.applied_matrix(capture.data)
    splat_positions = datablock.positions_of(capture.data)
    splat_positions = moved(thinned(splat_positions, 20_000), np.linalg.pinv(applied))
    box = bulk_box(splat_positions if len(splat_positions) else positions)
    size = float(np.linalg.norm(box[1] - box[0])) or 1.0
    reach = size + np.linalg.norm(positions - box.mean(axis=0), axis=1).max()
    # A camera is drawn at its parent's scale, but clips in world units.
    scale = max(map(abs, (capture.matrix_world @ Matrix(applied)).to_scale())) or 1.0

    collection = bpy.data.collections.new(f"{capture.name} Cameras")
    cameras = []
    for name, photo, position in zip(_names(photos), photos, positions, strict=True):
        data = bpy.data.cameras.new(name)
        _set_lens(data, photo.lens)
        data.display_size = size / 40
        data.clip_start, data.clip_end = scale * size / 1000, scale * reach * 100  # skies lie far out
        camera = bpy.data.objects.new(name, data)
        camera.parent, camera.matrix_parent_inverse = capture, Matrix(applied)
        camera.location = position
        camera.rotation_euler = Matrix(photo.axes.tolist()).to_euler()
        collection.objects.link(camera)
        cameras.append(camera)
    scene.collection.children.link(collection)  # last, or the view layers would be rebuilt for each camera
    if scene.camera is None:
        use_camera(scene, cameras[0])
    return cameras


def is_imported(obj: bpy.types.Object | None) -> bool:
    return obj is not None and obj.type == "CAMERA" and IMAGE_SIZE in obj.data and PIXEL_ASPECT in obj.data


def use_camera(scene: bpy.types.Scene, camera: bpy.types.Object) -> None:
    """Makes an imported camera the scene's, with its image's resolution and pixel aspect."""
    scene.camera = camera
    scene.render.resolution_x, scene.render.resolution_y = camera.data[IMAGE_SIZE]
    scene.render.pixel_aspect_x, scene.render.pixel_aspect_y = camera.data[PIXEL_ASPECT]


def _set_lens(data: bpy.types.Camera, lens: Lens) -> None:
    data[IMAGE_SIZE] = lens.width, lens.height
    data[PIXEL_ASPECT] = max(lens.fy / lens.fx, 1.0), max(lens.fx / lens.fy, 1.0)  # neither may be below 1
    across, down = lens.width / lens.fx, lens.height / lens.fy
    longer = max(across, down)
    data.sensor_fit = "HORIZONTAL" if across >= down else "VERTICAL"
    data.sensor_width, data.sensor_height = _SENSOR * across / longer, _SENSOR * down / longer
    data.lens = _SENSOR / longer
    data.shift_x = (lens.width / 2 - lens.cx) / lens.fx / longer
    data.shift_y = (lens.cy - lens.height / 2) / lens.fy / longer
    if lens.is_panorama:
        data.type, data.panorama_type = "PANO", "EQUIRECTANGULAR"


def _names(photos: Sequence[Photo]) -> list[str]:
    """Without their folders, unless those tell the cameras of a rig apart."""
    printable = ("".join(filter(str.isprintable, photo.image)) for photo in photos)
    paths = [_IMAGE_ENDING.sub("", image).replace("\\", "/").removeprefix("./") for image in printable]
    stems = [path.rpartition("/")[2] for path in paths]
    return [name or "Camera" for name in (stems if len(set(stems)) == len(set(paths)) else paths)]
