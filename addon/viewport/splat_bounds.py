"""Boxes around the splats of a frame."""

from collections.abc import Sequence

import numpy as np

from ..render.inputs import Camera, Group
from ..render.passes.culling import REACH
from .boxes import upright_corners, world_corners
from .object_shapes import UNIT

_RIND = 0.08  # of the bulk's height, or of the eye's if that is less
_HALO = 0.2  # of the bulk's size


def _box_of(group: Group) -> np.ndarray:
    size = group.copies["size"].max() * group.stride**0.5
    return group.upload.bounds + UNIT * REACH * size * group.upload.largest_scale


def _bulk_of(group: Group) -> np.ndarray:
    return group.upload.bulk


def _grown(corners: np.ndarray, share: float) -> np.ndarray:
    return corners + 2 * share * (corners - corners.mean(axis=1, keepdims=True))


class SplatBounds:
    def __init__(self) -> None:
        self._signatures: list[tuple] = []
        self._corners = [np.empty((0, 8, 3))] * 2

    def corners(self, groups: Sequence[Group]) -> list[np.ndarray]:
        """Of all that each copy reaches, and of its bulk."""
        if (signatures := [group.signature() for group in groups]) != self._signatures:
            counts, matrices = [len(each.copies) for each in groups], [each.copies["matrix"] for each in groups]
            self._corners = [
                world_corners(np.repeat(list(map(box, groups)), counts, axis=0), np.concatenate(matrices))
                for box in (_box_of, _bulk_of)
            ]
            self._signatures = signatures
        return self._corners


def beyond_floor(bulks: np.ndarray, camera: Camera) -> np.ndarray:
    """Boxes around what the camera sees through the plane z = 0, where that is more than the underside of a ground."""
    _, _, back, eye = np.linalg.inv(camera.view)[2]
    side = 1 if (eye if camera.projection[3, 2] else back) > 0 else -1
    heights = side * bulks[..., 2]
    underside = _RIND * np.minimum(np.ptp(heights, axis=1), abs(eye) if camera.projection[3, 2] else np.inf)
    corners = _grown(bulks[heights.min(axis=1) < -underside], _HALO)
    corners[..., 2] = side * np.minimum(side * corners[..., 2], 0)
    return upright_corners(corners.min(axis=1), corners.max(axis=1))
