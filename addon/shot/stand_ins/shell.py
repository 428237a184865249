"""A relief of the splats all around a prop, for its reflections and for what it refracts far aside."""

import numpy as np

from ...core.steps import finish
from ...core.transforms import moved
from ...render.inputs import Camera
from ...render.panorama import Panorama, around
from ...scene.panoramic_lens import PanoramicCamera
from . import grids
from .optics import Site
from .relief import FAINT, Relief
from .scan import ROUGH, Scan

_CELLS = 96, 48
_WIDTHS = 192, 2048  # of the picture
_TEXELS = 2  # around the picture, for each pixel across the prop. The middle of a chrome ball needs π / 2
_FARTHEST = 1e5  # times the clearing


def _width_for(site: Site, camera: Camera) -> int:
    """What is flat needs the camera's own sharpness, which outside a panorama a window gives."""
    members = site.members
    for_flat = camera.size[0] if isinstance(camera, PanoramicCamera) else 0
    return int(np.where(members.are_flat, for_flat, _TEXELS * members.pixels).max().clip(*_WIDTHS)) // 2 * 2


def _nearness(scan: Scan, face: Camera) -> np.ndarray:
    """One over the distance at which a pixel has half of its opacity, which blends better than that, and a weight."""
    camera = Camera(face.view, face.projection, face.size)  # an ordinary one, whose depths lie along its axis
    opacity = scan.picture(camera, detail=ROUGH)[..., 3]
    if opacity.max() < FAINT:
        return np.zeros((*opacity.shape, 4), np.float32)
    depths = np.where(opacity >= FAINT, scan.depth(camera, opacity / 2, pixels=0.5), np.inf)
    sights = moved(
        camera.points_at(grids.places(depths.shape)[1:-1, 1:-1] * camera.size, np.ones_like(depths)), camera.view
    )
    return np.dstack([1 / (depths * np.linalg.norm(sights, axis=2))] * 3 + [np.isfinite(depths)]).astype(np.float32)


def _closed(distances: np.ndarray) -> np.ndarray:
    """With a ring that meets itself at the seam and at the poles."""
    ringed = np.pad(distances, 1, mode="edge")
    ringed[:, [0, -1]] = ringed[:, [0, -1]].mean(axis=1, keepdims=True)
    ringed[[0, -1]] = np.median(ringed[[0, -1]], axis=1, keepdims=True)
    return ringed


def shell_at(scan: Scan, site: Site, camera: Camera) -> Relief | None:
    view, clip, bare = np.eye(4), (site.clearing, site.clearing * _FARTHEST), scan.unshaded()
    view[:3, 3] = -site.eye
    found = finish(Panorama(around, _CELLS).gathered(view, lambda face, _: _nearness(bare, face)[::-1], clip=clip))[
        ::-1
    ]
    if not (is_known := found[..., 3] > 0.01).any():
        return None
    distances = np.divide(found[..., 3], found[..., 0], out=np.full(is_known.shape, np.inf), where=is_known)
    distances = _closed(grids.filled(distances))
    directions = np.moveaxis(around(*np.moveaxis(grids.places(is_known.shape), 2, 0)), 0, 2)
    faces = Panorama(around, (width := _width_for(site, camera), width // 2))
    picture = finish(faces.gathered(view, lambda face, _: scan.picture(face, detail=ROUGH)[::-1], clip=clip))[::-1]
    return Relief(site.eye + directions * distances[..., None], distances, picture)
