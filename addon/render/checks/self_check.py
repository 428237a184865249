"""Runs every pass on this GPU, and finds those that do not compile or that answer wrongly."""

from collections.abc import Callable

import numpy as np

from ...core.appearance import CROP, Appearance
from ...core.depth_sort import nearest_first
from ...core.splats import Splats
from ..detail import FULL, MOVING, Detail
from ..device.programs import CULLED, TABLE_WIDTH, drawing_to, is_opengl, triangle_batch
from ..device.sorting import RadixSort
from ..device.state import Device
from ..device.textures import GpuMemoryError, Texture, can_probe, table_of
from ..inputs import Camera, Group, copies_of
from ..passes.composite import Outlines, composite
from ..passes.mesh_depth import draw_depth
from ..passes.occluders import Occluders
from ..renderer import Frame, Renderer
from ..routes import Part, Route, is_software_gpu
from ..store.upload import Upload
from . import known_scene
from .known_scene import CAMERA, SIZE

_TOLERANCE = 3 / 255  # for rounding, which differs from GPU to GPU
_MERGED_TOLERANCE = 6 / 255
_FLAT_CAMERA = Camera(np.eye(4), np.diag([2 / SIZE[0], 2 / SIZE[1], -0.1, 1]), SIZE)  # a unit is a pixel


def _is_close(found: np.ndarray, expected: np.ndarray | float, tolerance: float = _TOLERANCE) -> bool:
    return bool(np.all(np.abs(found - expected) <= tolerance))


def _pixels(texture: Texture) -> np.ndarray:
    return texture.read().reshape(*SIZE[::-1], 4)


def _drawn(device: Device, frame: Frame, route: Route, detail: Detail = FULL) -> tuple[np.ndarray, int]:
    target = Texture(device, SIZE, "RGBA16F")
    count = Renderer(device).draw(target, frame, detail, route)
    return _pixels(target), count


def _group(device: Device, splats: Splats, matrix: np.ndarray, display: str = "SPLATS") -> Group:
    """Within a crop that keeps it all."""
    appearance = Appearance(display, crops=np.array([(0.01 * np.eye(3, 4), False, True)], CROP))
    return Group(Upload(device, splats), copies_of(matrix[None], appearance), appearance.crops)


def _draws_known_scene(device: Device, route: Route) -> bool:
    groups = [_group(device, *capture) for capture in known_scene.captures()]
    picture, _ = _drawn(device, Frame(groups, CAMERA, Occluders(known_scene.walls(), False), "AUTO"), route)
    return _is_close(known_scene.block_means(picture) / 255, known_scene.ANSWER / 255)


def _sorts(device: Device) -> bool:
    keys = (100 * known_scene.scattered(TABLE_WIDTH + 1001, 1)[:, 0] ** 3).astype(np.float32)
    keys[::5], keys[::7] = keys[1], CULLED
    order = RadixSort(device, len(keys))(table_of(device, keys), len(keys))
    return np.array_equal(order.read(), nearest_first(keys, CULLED))


def _merges(device: Device, route: Route) -> bool:
    specks = known_scene.ball(2000, 1, 0.01)
    specks.position[:, 2], specks.opacity[:] = 0, 0.2
    frame = Frame([_group(device, specks, np.eye(4))], CAMERA, None, "AUTO")
    whole, count = _drawn(device, frame, route, MOVING)
    merged, fewer = _drawn(device, frame, route._replace(merges=True), MOVING)
    return fewer < count and _is_close(known_scene.block_means(merged - whole) / 255, 0, _MERGED_TOLERANCE)


def _draws_ring(device: Device, route: Route) -> bool:
    splat = Splats.zeros(1, 0)
    splat.scale[:], splat.rotation[:, 0], splat.opacity[:] = 4, 1, 1
    group = _group(device, splat, np.eye(4), "RINGS")
    picture, _ = _drawn(device, Frame([group], _FLAT_CAMERA, None, "AUTO"), route)
    x, y = (np.arange(side) + 0.5 - side / 2 for side in SIZE)
    from_ring = np.abs(np.hypot(x, y[:, None]) - 2 * np.sqrt(4**2 + 0.3))
    return _is_close(picture[..., 3], np.clip(1 - from_ring, 0, 1))


def _composites(device: Device, outlines: Outlines | None, showing: np.ndarray | float) -> bool:
    """`showing` is the share of the splats that must be left in each pixel."""
    colour, picture, target = (
        np.array([0.2, 0.5, 0.9]),
        Texture(device, SIZE, "RGBA16F"),
        Texture(device, SIZE, "RGBA16F"),
    )
    with drawing_to(picture) as framebuffer:
        framebuffer.clear(color=(*colour * 0.25, 0.25))
    with drawing_to(target) as framebuffer:
        framebuffer.clear(color=(0, 0, 0, 0))
        composite(picture, 0.8, outlines)
    return _is_close(_pixels(target), np.append(colour**2.2, 1) * 0.25 * 0.8 * showing)


def _spares_outlines(device: Device) -> bool:
    overlays = np.zeros((*SIZE[::-1], 4), np.uint8)
    overlays[:5, :, 0] = 255
    red, blue = np.eye(3)[[0, 2]]
    outlines = Outlines(overlays.ravel(), np.full(SIZE[::-1], 0.5, np.float32), (red, blue), 1)
    return _composites(device, outlines, np.where(overlays[..., :1], 0.25, 1))


def _draws_mesh_depth(device: Device) -> bool:
    lower_half = triangle_batch(np.array([(-99, 0, -5), (99, 0, -5), (0, -99, -5)]), np.array([(0, 1, 2)]))
    depth = draw_depth(device, [(lower_half, np.eye(4))], _FLAT_CAMERA).values
    return _is_close(depth, np.repeat([[0.75], [1]], SIZE[1] // 2, axis=0), 1e-4)


def _passes(check: Callable[[], bool]) -> bool:
    try:
        with np.errstate(all="ignore"):
            return check()
    except GpuMemoryError:
        raise  # it says nothing about the pass
    except Exception:  # a pass's wrong answer can upset whatever reads it
        return False


def broken_parts(device: Device) -> frozenset[Part]:
    """Each part is tried on top of the simplest ones that work, so that a fault is blamed on the right one."""
    device = device.aside()
    route = Route()
    if not _passes(lambda: _draws_known_scene(device, route)):
        route = Route(computes=False)
        if not _passes(lambda: _draws_known_scene(device, route)):
            return frozenset([Part.DRAWING])
    checks = {
        Part.PROJECTION: lambda: route.computes,
        Part.SORT: lambda: _sorts(device) and _draws_known_scene(device, route._replace(gpu_sort=True)),
        Part.RINGS: lambda: _draws_ring(device, route),
        Part.COMPOSITE: lambda: _composites(device, None, 1),
        Part.OUTLINES: lambda: _spares_outlines(device),
        Part.MESH_DEPTH: lambda: _draws_mesh_depth(device),
        Part.PROBE: lambda: not is_opengl() or can_probe(device),
    }
    broken = {part for part, check in checks.items() if not _passes(check)}
    if Part.COMPOSITE in broken:
        broken.discard(Part.OUTLINES)  # they are a part of it
    if route.computes:
        routes = [route]
        if is_software_gpu():  # no other takes tiles
            if _passes(lambda: _draws_known_scene(device, Route(tiles=True))):
                routes.append(Route(tiles=True))
            else:
                broken.add(Part.TILES)
        if not _passes(lambda: all(_merges(device, route) for route in routes)):
            broken.add(Part.MERGING)
    return frozenset(broken)
