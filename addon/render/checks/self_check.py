"""Runs every pass on this GPU, and finds those that do not compile or that answer wrongly."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from ...core.appearance import CROP, Appearance
from ...core.sh import dc_from_colour
from ...core.splats import Splats
from ..detail import COARSEST, FULL, MOVING, Detail
from ..device.programs import CULLED, TABLE_WIDTH, drawing_to, is_opengl, triangle_batch
from ..device.read_back import read_back
from ..device.scratch import Scratch
from ..device.sorting import Keys, numpy_sort, radix_sort
from ..device.state import Device
from ..device.textures import GpuMemoryError, Texture, can_probe, table_of
from ..inputs import Camera, Group, copies_of
from ..passes import tiles
from ..passes.canvas import Canvas
from ..passes.composite import composite
from ..passes.exposure import Exposure, Solids
from ..passes.mesh_depth import draw_depth
from ..passes.occluders import Occluders, Rectangle
from ..passes.overlays import Kind, Look, Palette, Passes, Patch, quads_of
from ..renderer import Frame, Renderer
from ..routes import Part, Route, works
from ..store.upload import Upload
from . import known_scene, known_shadows
from .known_scene import CAMERA, SIZE

_TOLERANCE = 3 / 255  # for rounding, which differs from GPU to GPU
_MERGED_TOLERANCE, _SHRUNK_TOLERANCE = 12 / 255, 24 / 255  # both blur a little across the blocks
_FLAT_CAMERA = Camera(np.eye(4), np.diag([2 / SIZE[0], 2 / SIZE[1], -0.1, 1]), SIZE)  # a unit is a pixel


def _is_close(found: np.ndarray, expected: np.ndarray | float, tolerance: float = _TOLERANCE) -> bool:
    return bool(np.all(np.abs(found - expected) <= tolerance))


def _pixels(texture: Texture) -> np.ndarray:
    return read_back(texture).reshape(*SIZE[::-1], 4)


def _drawn(device: Device, frame: Frame, route: Route, detail: Detail = FULL) -> np.ndarray:
    canvas = Canvas(device, frame.camera.size, tiles.DEPTH_FORMAT if frame.as_depth else "RGBA16F")
    Renderer(device).draw(canvas, frame, detail, route)
    return _pixels(canvas.front)


def _group(device: Device, splats: Splats, matrix: np.ndarray, display: str = "SPLATS") -> Group:
    """Within a crop that keeps it all."""
    appearance = Appearance(display, crops=np.array([(0.01 * np.eye(3, 4), False, True)], CROP))
    group = Group(Upload(device, splats), copies_of(matrix[None], appearance), appearance.crops)
    group.upload.load(1)
    return group


def _known_frame(device: Device) -> Frame:
    groups = [_group(device, *capture) for capture in known_scene.captures()]
    return Frame(groups, CAMERA, Occluders(known_scene.walls(), False).trimmed(), "AUTO")


def _draws_known_scene(device: Device, route: Route) -> bool:
    picture = _drawn(device, _known_frame(device), route)
    return _is_close(known_scene.block_means(picture) / 255, known_scene.ANSWER / 255)


def _draws_depths(device: Device, route: Route) -> bool:
    """As quads draw them."""
    frame = replace(_known_frame(device), as_depth=True)
    plain = _drawn(device, frame, route._replace(raster="QUADS"))
    return _is_close(known_scene.block_means(_drawn(device, frame, route) - plain) / 255, 0)


def _keeps_file_order(device: Device, route: Route) -> bool:
    """Of two splats that lie equally deep, the second comes first in space."""
    pair = Splats.zeros(2, 0)
    pair.position[:, 0], pair.scale[:], pair.rotation[:, 0], pair.opacity[:] = (0.01, 0), 100, 1, 1
    pair.sh[:, 0] = dc_from_colour(np.array([[1.0], [0.0]]))
    return _is_close(
        _drawn(device, Frame([_group(device, pair, np.eye(4))], _FLAT_CAMERA, None, "AUTO"), route), 1, 0.03
    )


def _draws_crowd(device: Device, route: Route) -> bool:
    """As plain quads draw it. It takes several slices, and fills a bin with more entries than one thread blends."""
    veils, specks = known_scene.ball(400, 0, 0.3), known_scene.ball(tiles.STRETCH, 0, 0.002)
    specks.position[:] = 2 * specks.position[:, :1] * CAMERA.view[2, :3]  # all in the middle of the picture
    crowd = _group(device, specks, np.eye(4))
    crowd = Group(crowd.upload, crowd.copies.repeat(16), crowd.crops.repeat(16))
    frame = Frame([_group(device, veils, np.eye(4)), crowd], CAMERA, None, "AUTO")
    plain = _drawn(device, frame, route._replace(skips=False, raster="QUADS"))
    return _is_close(known_scene.block_means(_drawn(device, frame, route) - plain) / 255, 0)


def _sorts(device: Device) -> bool:
    count, scratch = TABLE_WIDTH + 1001, Scratch(device)
    pairs = np.column_stack([100 * known_scene.scattered(count, 1) ** 3, np.arange(count) + 1]).astype(np.float32)
    pairs[::5, 0], pairs[::7, 0] = pairs[1, 0], CULLED
    keys = Keys.between(-100, 100)
    found, _ = radix_sort(scratch, table_of(device, pairs), scratch.table("spare", count, "RG32F"), count, keys)
    expected = numpy_sort(pairs, keys).ravel()
    return np.array_equal(read_back(found)[: len(expected)], expected)


def _merges(device: Device, route: Route) -> bool:
    specks = known_scene.ball(2000, 2, 0.01)
    specks.position[:, 2], specks.opacity[:] = 0, 0.2
    specks.sh[:, 1:] += 0.5 * known_scene.scattered(8, 3)
    frame = Frame([_group(device, specks, np.eye(4))], CAMERA, None, "AUTO")
    whole, shrunk = (_drawn(device, frame, route._replace(merges=True), detail) for detail in (MOVING, COARSEST))
    before = device.counts["seen splats"]
    frame.groups[0].upload.build_levels()
    merged, count = _drawn(device, frame, route, MOVING), device.counts["seen splats"] - before
    changes = (merged - whole, _MERGED_TOLERANCE), (shrunk - whole, _SHRUNK_TOLERANCE)
    return count < len(specks) / 2 and all(
        _is_close(known_scene.block_means(one) / 255, 0, most) for one, most in changes
    )


def _patches(device: Device) -> bool:
    splats = known_scene.ball(TABLE_WIDTH + 1001, 0, 0.01)
    earlier = _group(device, splats, np.eye(4)).upload
    patched, whole = (Upload(device, splats[1:], earlier) for _ in range(2))
    before = device.counts.copy()
    patched.load(1)
    uploaded = (device.counts - before)["uploaded splats"]
    whole.load(1, may_patch=False)
    found, expected = (np.array(each.levels[0].read())[:, : each.count] for each in (patched, whole))
    return uploaded < whole.count and np.array_equal(found, expected)


def _repaints(device: Device) -> bool:
    splats, rows = known_scene.ball(TABLE_WIDTH + 1001, 0, 0.01), np.arange(0, TABLE_WIDTH + 1001, 7)
    painted = _group(device, splats, np.eye(4)).upload.for_painting()
    splats.sh[rows], splats.opacity[rows] = 1, 0.25
    painted.repaint(rows, splats[rows])
    whole = _group(device, splats, np.eye(4)).upload
    return np.array_equal(painted.levels[0].read(), whole.levels[0].read())


def _draws_ring(device: Device, route: Route) -> bool:
    splat = Splats.zeros(1, 0)
    splat.scale[:], splat.rotation[:, 0], splat.opacity[:] = 4, 1, 1
    group = _group(device, splat, np.eye(4), "RINGS")
    picture = _drawn(device, Frame([group], _FLAT_CAMERA, None, "AUTO"), route)
    x, y = (np.arange(side) + 0.5 - side / 2 for side in SIZE)
    from_ring = np.abs(np.hypot(x, y[:, None]) - 2 * np.sqrt(4**2 + 0.3))
    return _is_close(picture[..., 3], np.clip(1 - from_ring, 0, 1))


def _filled(device: Device, colour: Sequence[float]) -> Texture:
    texture = Texture(device, SIZE, "RGBA16F")
    with drawing_to(texture) as framebuffer:
        framebuffer.clear(color=colour)
    return texture


def _composites(device: Device) -> bool:
    colour = np.array([0.2, 0.5, 0.9])
    picture, target = _filled(device, (*colour * 0.25, 0.25)), _filled(device, (0, 0, 0, 0))
    with drawing_to(target):
        composite(picture, 0.8)
    return _is_close(_pixels(target), np.append(colour**2.2, 1) * 0.25 * 0.8)


def _lifts_overlays(device: Device) -> bool:
    """Looking down on a white line of the grid and a red stroke, among faint green splats."""
    camera, whole = replace(_FLAT_CAMERA, view=np.eye(4)), Rectangle(0, 0, *SIZE)
    camera.view[2, 3] = -5
    white, (red, green, _) = np.ones(3), np.eye(3)
    overlays, depth = np.zeros((*SIZE[::-1], 4), np.uint8), np.ones(SIZE[::-1], np.float32)
    overlays[4], overlays[12], depth[4] = (255, 255, 255, 240), (255, 0, 0, 255), 0.75
    passes = Passes(device, camera, Look(Palette(*[white] * 4, *[red] * 3, *[0 * white] * 2)))
    patch = Patch(device, whole, overlays.ravel(), floor=whole)
    for has_depth in (False, True):
        walls = passes.walls(Occluders(depth, from_depth_buffer=True), patch, has_depth)
        if not _is_close(walls.values[4], 1 if has_depth else 0.75, 1e-4):
            return False
    picture, target = _filled(device, (*green / 4, 0.25)), _filled(device, (0, 0, 0, 0))
    with drawing_to(target):
        for marks in (whole, quads_of(np.array([0, 11, SIZE[0], 14]), Kind.STROKE)):
            passes.lift(picture, 1, walls, patch, marks)
    pixels = _pixels(target)
    return _is_close(pixels[4, :, :3], 0.75 + green / 4) and _is_close(pixels[12], np.append(red, 1))


def _draws_mesh_depth(device: Device) -> bool:
    lower_half = triangle_batch(np.array([(-99, 0, -5), (99, 0, -5), (0, -99, -5)]), np.array([(0, 1, 2)]))
    depth = draw_depth(device, [(lower_half, np.eye(4))], _FLAT_CAMERA).values
    return _is_close(depth, np.repeat([[0.75], [1]], SIZE[1] // 2, axis=0), 1e-4)


def _exposes(device: Device) -> bool:
    """Two samples of half the shutter each, of which one shows a mesh."""
    exposure, picture = Exposure(device, SIZE, ceiling=1), _filled(device, (0.25, 0.25, 0.25, 0.5))
    mesh = Solids(meshes=Occluders(np.full(SIZE[::-1], 0.5, np.float32), from_depth_buffer=True))
    for solids, times in ((mesh, (0, 0.5)), (Solids(), (0.5, 1))):
        for is_front in (False, True):
            exposure.add(picture, solids, times, is_front)
    light = np.array([*[0.5**2.2] * 3, 1]) / 4
    expected = (exposure.front, light), (exposure.behind, light), (exposure.shares, np.array([0.5, 0.5, 0.5, 0.25]))
    return all(_is_close(_pixels(texture), answer) for texture, answer in expected)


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
    for route in (Route(), Route(computes=False)):
        if _passes(lambda: _draws_known_scene(device, route) and _keeps_file_order(device, route)):  # noqa: B023
            break
    else:
        return frozenset([Part.DRAWING])
    skipping, tiled = route._replace(skips=True), route._replace(skips=True, raster="TILES")
    checks = {
        Part.PROJECTION: lambda: route.computes,
        Part.SORT: lambda: _sorts(device) and _draws_known_scene(device, route._replace(gpu_sort=True)),
        Part.SKIPPING: lambda: _draws_known_scene(device, skipping) and _draws_crowd(device, skipping),
        Part.TILES: lambda: all(draws(device, tiled) for draws in (_draws_known_scene, _draws_crowd, _draws_depths)),
        Part.MERGING: lambda: _merges(device, route),
        Part.PATCHING: lambda: _patches(device) and _repaints(device),
        Part.RINGS: lambda: _draws_ring(device, route),
        Part.COMPOSITE: lambda: _composites(device),
        Part.OVERLAYS: lambda: _lifts_overlays(device),
        Part.MESH_DEPTH: lambda: _draws_mesh_depth(device),
        Part.SHADOWS: lambda: known_shadows.is_right(device),
        Part.EXPOSURE: lambda: _exposes(device),
        Part.PROBE: lambda: not is_opengl() or can_probe(device),
    }
    broken: frozenset[Part] = frozenset()
    for part, check in checks.items():
        if works(part, broken) and not _passes(check):
            broken |= {part}
    return broken
