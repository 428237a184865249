"""A relief behind the splats that are opaque, so that the engine itself drops what they hide."""

import numpy as np

from ...render.depth_search import depth_at, level_of
from ...render.inputs import Camera
from ...viewport.boxes import on_screen
from ..depths import around
from . import grids
from .scan import THOROUGH, Scan

_OPAQUE = 0.991  # 0.99, and the rounding of half floats
# A real wall has many spots that are not quite opaque, and fog would glare in each of them.
_OPAQUE_IN_FOG = 0.9
_CELLS = 160  # along the longer side, at most
_MARGIN = 8  # cells around the frame, which the filter, the lens and a moving camera reach into
_SMALLEST_CELL = 2  # pixels
_LARGEST_CHECK = 2048  # pixels a side
_SETBACKS = 4, 16  # cells' widths behind the depth that a rough search finds
_STEEPEST = 20  # how much deeper than wide a cell can be and still lie on one surface
_CORNERS = np.array([(0, 0), (1, 0), (1, 1), (0, 1)])


def _search(scan: Scan, cells: Camera, opacity: float) -> np.ndarray:
    """NaN where the splats stay clearer."""
    depths = scan.thin_when_small().depth(cells, opacity, pixels=2)
    return np.where(np.isfinite(depths), depths, np.nan)


def _fog_ends(volumes: np.ndarray, cells: Camera) -> np.ndarray:
    ends, seen = np.full(cells.size[::-1], -np.inf), on_screen(volumes, cells)
    for (left, bottom, right, top), depth in zip(seen.rectangles, seen.depths.max(axis=1), strict=True):
        ends[bottom:top, left:right] = ends[bottom:top, left:right].clip(depth)
    return ends


def _closed_depths(scan: Scan, whole: Camera, cells: Camera, fog_ends: np.ndarray) -> np.ndarray:
    """For each cell, a depth before which every pixel in it and beside it is opaque, or infinity."""
    step, (columns, rows) = whole.size[0] // cells.size[0], cells.size
    found, needed = _search(scan, cells, _OPAQUE), np.full((rows, columns), _OPAQUE)
    if fog_ends.max() > -np.inf:
        is_foggy = fog_ends > (nearer := _search(scan, cells, _OPAQUE_IN_FOG))
        found, needed[is_foggy] = np.where(is_foggy, nearer, found), _OPAQUE_IN_FOG
    closed, found = np.full((rows, columns), np.inf), level_of(cells, found)
    # At an outline, a cell also shows what its neighbour does.
    for levels, setback in zip((found, around(np.fmax, found)), _SETBACKS, strict=True):
        tried = np.where(np.isinf(closed), depth_at(cells, levels + setback * cells.pixel_width), closed)
        if np.isinf(closed[np.isfinite(tried)]).any():
            walls = np.fmin(tried, np.inf).repeat(step, axis=0).repeat(step, axis=1)
            opacity = scan.picture(whole, walls, THOROUGH)[..., 3]
            # The film's filter carries the blocker a pixel further.
            least = around(np.minimum, opacity).reshape(rows, step, columns, step).min(axis=(1, 3))
            closed = np.where((least >= needed) & np.isfinite(tried), tried, closed)
    return closed


def quads_behind(depths: np.ndarray, cells: Camera) -> np.ndarray:
    """(n, 4, 3) in the world: one for each cell with a depth, and nowhere before it."""
    rows, columns = np.nonzero(np.isfinite(depths))
    known = np.pad(np.where(np.isfinite(depths), depths, np.nan), 1, mode="edge")
    pixels, own = np.column_stack([columns, rows])[:, None] + _CORNERS, depths[rows, columns, None]
    shared = grids.of_fours(np.fmax, known)[pixels[..., 1], pixels[..., 0]]
    # A skirt from a near thing to a far one would stop the rays that pass behind it from elsewhere on the lens.
    is_step = level_of(cells, shared) - level_of(cells, own) > _STEEPEST * cells.pixel_width
    return cells.points_at(pixels, np.where(is_step, own, shared))


def quads_of(scan: Scan, camera: Camera, volumes: np.ndarray, has_world_fog: bool) -> np.ndarray:
    """For a pinhole camera. `volumes` are the (n, 8, 3) corners of boxes."""
    checked = grids.at_most(camera, _LARGEST_CHECK)
    whole, cells = grids.in_cells(checked, max(-(-max(checked.size) // _CELLS), _SMALLEST_CELL), _MARGIN)
    scan = scan.unshaded() if checked.size == camera.size else scan.thin_when_small()
    fog_ends = np.full(cells.size[::-1], np.inf) if has_world_fog else _fog_ends(volumes, cells)
    return quads_behind(_closed_depths(scan, whole, cells, fog_ends), cells)
