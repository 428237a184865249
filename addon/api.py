"""The public functions. docs/api.md describes them."""

from dataclasses import replace

import bpy
import numpy as np
from mathutils import Vector
from numpy.typing import ArrayLike

from .core.splats import Splats
from .core.steps import finish
from .data import datablock, disk, extras
from .data import selection as selections
from .data.extension import session
from .features.crop import cropping
from .features.select.sight import Sight
from .render.detail import FULL, MOVING
from .render.inputs import Camera
from .render.passes.occluders import Occluders
from .render.renderer import Frame
from .render.routes import RASTERS, SORTS
from .scene import picking
from .scene.ray_index import Ray
from .scene.snapshot import snapshot_of
from .viewport import gpu_health, gpu_start, surroundings

__all__ = [
    "Splats",
    "add_crop",
    "panorama",
    "ray_cast",
    "render",
    "select",
    "selection",
    "self_check",
    "splats",
    "under",
]

_LONGEST_SIDE = 16384


def _matrix(name: str, value: ArrayLike) -> np.ndarray:
    matrix = np.array(value, np.float64)
    if matrix.shape != (4, 4) or not np.isfinite(matrix).all():
        raise ValueError(f"{name} must be a 4x4 matrix of finite numbers")
    return matrix


def _size(size: tuple[int, int]) -> tuple[int, int]:
    width, height = map(int, size)
    if not 0 < min(width, height) <= max(width, height) <= _LONGEST_SIDE:
        raise ValueError(f"size must be from 1 to {_LONGEST_SIDE} pixels a side")
    return width, height


def _check_is_splats(obj: bpy.types.Object) -> None:
    if not datablock.is_splat_object(obj):
        raise ValueError(f"{obj.name} is not a splat object")


def splats(obj: bpy.types.Object) -> Splats:
    """A copy of the object's splats, in object space and before modifiers."""
    _check_is_splats(obj)
    if obj.data.is_editmode:
        obj.update_from_editmode()
    bpy.context.view_layer.update()  # which bakes in a Join or an applied transform
    if datablock.is_on_disk(obj.data):
        excerpt = disk.excerpt_of(obj, bpy.context.evaluated_depsgraph_get())
        return datablock.made_plain(session().disk_files.splats_of(excerpt, with_extras=True), obj.data)
    return datablock.made_plain(datablock.read_object(obj, extras=extras.read(obj)), obj.data)


def selection(obj: bpy.types.Object) -> np.ndarray:
    """A bool for each row of `splats(obj)`: whether it is selected."""
    _check_is_splats(obj)
    bpy.context.view_layer.update()  # which finishes a Join
    return np.zeros(len(splats(obj)), bool) if datablock.is_on_disk(obj.data) else selections.selection_of(obj)


def select(obj: bpy.types.Object, mask: ArrayLike) -> None:
    """Selects the rows of `splats(obj)` where `mask` is true, and no others. Hidden splats stay unselected."""
    wanted, shape = np.asarray(mask), selection(obj).shape
    if wanted.shape != shape or (wanted.dtype != bool and wanted.size):
        raise ValueError(f"mask must be {shape[0]} bools, one for each splat of {obj.name}")
    try:
        selections.select(obj, wanted.astype(bool))
    except datablock.SplatDataError as error:
        raise ValueError(f"cannot select in {obj.name}: {error}") from None


def under(
    obj: bpy.types.Object, view: ArrayLike, projection: ArrayLike, region: ArrayLike, *, through: bool = False
) -> np.ndarray:
    """A bool for each row of `splats(obj)`: whether it is seen in `region`, which is (height, width), top row first."""
    _check_is_splats(obj)
    pixels = np.asarray(region)
    if pixels.dtype != bool or pixels.ndim != 2 or not 0 < min(pixels.shape) <= max(pixels.shape) <= _LONGEST_SIDE:
        raise ValueError(f"region must be bools of the shape (height, width), from 1 to {_LONGEST_SIDE} a side")
    camera = Camera(_matrix("view", view), _matrix("projection", projection), pixels.shape[::-1])
    if not through:
        gpu_start.start_gpu()
    try:
        return Sight(bpy.context, obj, camera, None, through).under(pixels[::-1])
    except datablock.SplatDataError as error:
        raise ValueError(f"cannot select in {obj.name}: {error}") from None


def render(
    view: ArrayLike,
    projection: ArrayLike,
    size: tuple[int, int],
    *,
    depth: ArrayLike | None = None,
    sort: str = "AUTO",
    moving: bool = False,
    raster: str = "AUTO",
    aperture: float = 0.0,
    focus: float = 1.0,
) -> np.ndarray:
    """The current view layer's splats as float32 (height, width, 4), premultiplied, top row first."""
    width, height = _size(size)
    for name, value, choices in (("sort", sort, SORTS), ("raster", raster, RASTERS)):
        if value not in choices:
            raise ValueError(f"{name} must be one of {', '.join(choices)}")
    if not 0 <= aperture < np.inf:
        raise ValueError("aperture must be a finite number, 0 or more")
    if not focus > 0 and aperture:
        raise ValueError("focus must be above 0")
    occluders = None
    if depth is not None:
        if np.shape(depth) != (height, width):
            raise ValueError(f"depth must have the shape ({height}, {width})")
        occluders = Occluders(np.asarray(depth, np.float32)[::-1], from_depth_buffer=False).trimmed()
    camera = Camera(_matrix("view", view), _matrix("projection", projection), (width, height))
    if aperture:
        camera = replace(camera, aperture=float(aperture), focus=float(focus))
    gpu_start.start_gpu()
    frame = Frame([], camera, occluders, sort, raster=raster)
    return session().drawing.picture_of(snapshot_of(bpy.context), frame, MOVING if moving else FULL).read()


def panorama(location: ArrayLike, size: tuple[int, int]) -> np.ndarray:
    """As `render`, all around a world point, laid out as an Environment Texture: +X in the middle, +Z on top."""
    point = np.array(location, np.float64)
    if point.shape != (3,) or not np.isfinite(point).all():
        raise ValueError("location must be three finite numbers")
    return finish(surroundings.seen_from(snapshot_of(bpy.context), point, _size(size)))


def self_check() -> list[str]:
    """Runs every pass on this GPU against known answers. A sentence for each that fails, and is replaced."""
    gpu_start.start_gpu()
    return gpu_health.sentences(session().drawing.check_gpu())


def ray_cast(origin: ArrayLike, direction: ArrayLike) -> tuple[bpy.types.Object, Vector, Vector] | None:
    """The object, location and normal where the opacity gathered along a world ray passes one half."""
    start, heading = np.array(origin, np.float64), np.array(direction, np.float64)
    if start.shape != (3,) or heading.shape != (3,) or not np.isfinite([start, heading]).all() or not heading.any():
        raise ValueError("origin and direction must be three finite numbers each, and direction not zero")
    hit = picking.cast(bpy.context, Ray(start, heading / np.linalg.norm(heading)), fades=True)
    return (hit.owner, Vector(hit.location), Vector(hit.normal)) if hit else None


def add_crop(obj: bpy.types.Object, matrix: ArrayLike, *, shape: str = "BOX", invert: bool = False) -> bpy.types.Object:
    """Adds and returns a crop empty. `matrix` takes the -1..1 cube or the unit sphere to world space."""
    _check_is_splats(obj)
    if shape not in cropping.SHAPES:
        raise ValueError(f"shape must be one of {', '.join(cropping.SHAPES)}")
    return cropping.add(obj, _matrix("matrix", matrix), shape, invert)
