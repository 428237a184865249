"""Reliefs that are as sharp as the frame: of what lies behind glass, and of what a flat mirror shows."""

from dataclasses import dataclass, replace

import numpy as np

from ...render.depth_search import depth_at, level_of, whole_span
from ...render.inputs import Camera
from ...scene.panoramic_lens import PanoramicCamera
from ..depths import around
from ..splat_layer import depth_of
from . import grids
from .optics import Optics
from .relief import FAINT, Relief
from .scan import ROUGH, Scan

_MOST_MIRRORS = 2
_CELLS = 128  # along the longer side, at most
_LARGEST = 4096  # pixels a side
_MARGIN = 0.1  # of the props' size on the screen, for rays that they bend
_FOREGROUND = 0.7  # of the glass's depth. Nearer splats are left out, since it may refract what they hide
_DOUBT = 0.004  # where less than this shows of what is behind, that is not known


@dataclass(eq=False)
class Window:
    props: Optics
    camera: Camera  # a mirror's lies behind it
    relief: Relief
    mirror: np.ndarray | None = None  # its plane in the world: a unit normal towards the room, and an offset


def _view_of(props: Optics, camera: Camera) -> Camera:
    margin = int(_MARGIN * props.pixels.max()) + 4
    return grids.at_most(camera.zoomed_to(props.rectangle.grown(margin)), _LARGEST)


def _relief(camera: Camera, depths: np.ndarray, picture: np.ndarray) -> Relief:
    depths, pixels = np.pad(depths, 1, mode="edge"), grids.places(depths.shape) * camera.size
    return Relief(camera.points_at(pixels, depths), depths ** int(camera.is_perspective), picture)


def _depth_of(props: Optics, camera: Camera) -> np.ndarray:
    copies = [replace(each, matrices=props.matrices[props.sources == each]) for each in set(props.sources)]
    drawn = depth_of(copies, camera)
    return camera.distances(drawn.values) if drawn else np.full(camera.size[::-1], np.inf)


def _behind_glass(scan: Scan, props: Optics, camera: Camera) -> Window | None:
    view = _view_of(props, camera)
    cells, span = grids.at_most(view, min(_CELLS, max(view.size) // 2)), whole_span(view)
    glass, rough_glass = _depth_of(props, view), _depth_of(props, cells)
    if not np.isfinite(glass).any():
        return None
    nearest = float(glass.min())
    start = _FOREGROUND * nearest if view.is_perspective else nearest - (1 - _FOREGROUND) * props.sides.max()
    clipped, rough = (each.beyond(np.array([0, 0, -1, -start])) for each in (view, cells))

    # The merge lays the splats that are before the glass over it.
    whole = scan.picture(clipped)
    front = scan.picture(clipped, np.where(np.isfinite(glass), glass, start)) * np.isfinite(glass)[..., None]
    doubt = np.maximum(_DOUBT - (1 - front[..., 3:]), 0)
    picture = np.maximum(whole - front + doubt * whole, 0) / (1 - front[..., 3:] + doubt)
    picture[..., 3].clip(0, 1, out=picture[..., 3])

    bare, walls = scan.unshaded(), np.where(np.isfinite(rough_glass), rough_glass, start)
    before, total = (bare.picture(rough, each, ROUGH)[..., 3] for each in (walls, None))
    depths = np.where(total - before > FAINT, bare.depth(rough, (before + total) / 2, 2, span), np.inf)
    if picture[..., 3].max() < FAINT:
        return None
    # Rays start on the glass, so the relief must not come before it, even between its vertices.
    least = around(np.maximum, np.maximum(walls, nearest))
    least = depth_at(cells, level_of(cells, least) + 2 * cells.pixel_width)
    depths = np.maximum(grids.filled(depths), least) if np.isfinite(depths).any() else least
    return Window(props, view, _relief(view, depths, picture))


def _in_mirror(scan: Scan, prop: Optics, camera: Camera) -> Window | None:
    normal, to_world = np.cross(*prop.edges[0, 1:]), np.linalg.inv(camera.view)
    towards = to_world[:3, 3] - prop.centres[0] if camera.is_perspective else to_world[:3, 2]
    normal /= np.copysign(np.linalg.norm(normal), normal @ towards)
    plane = np.append(normal, -(prop.corners[0] @ normal).max())
    reflection = np.eye(4) - 2 * np.outer([*normal, 0], plane)
    view = replace(_view_of(prop, camera), view=camera.view @ reflection)
    cells, in_view = grids.at_most(view, min(_CELLS, max(view.size) // 2)), plane @ np.linalg.inv(view.view)
    rough, bare = cells.beyond(in_view), scan.unshaded()
    total = bare.picture(rough, detail=ROUGH)[..., 3]
    depths = np.where(total > FAINT, bare.depth(rough, total / 2, 2, whole_span(view)), np.inf)
    if not np.isfinite(depths).any():
        return None
    relief = _relief(view, grids.filled(depths), scan.unshadowed().picture(view.beyond(in_view)))
    return Window(prop, view, relief, plane)


def windows_of(scan: Scan, props: Optics, camera: Camera) -> list[Window]:
    """One for all the glass, and one for each of the largest flat mirrors."""
    if isinstance(camera, PanoramicCamera):
        return []
    glass, mirrors = props[props.refracts], props[props.are_flat & ~props.refracts]
    found = [_in_mirror(scan, mirrors[[row]], camera) for row in np.argsort(-mirrors.pixels)[:_MOST_MIRRORS]]
    return [each for each in (_behind_glass(scan, glass, camera) if glass else None, *found) if each]
