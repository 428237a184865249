"""Boxes around the splats of a frame."""

from collections.abc import Sequence

import numpy as np

from ..render.inputs import Camera, Group
from .boxes import upright_corners, world_corners
from .object_shapes import UNIT

_SPLAT_REACH = 0.25  # of the bulk's diagonal
_FEW = 100  # so few splats can be any size, whatever the box of their centres
_EVERYWHERE = 1e6


def _box_of(group: Group) -> np.ndarray:
    """An upload knows only where its centres lie, so how far the splats reach beyond them is a generous guess."""
    upload = group.upload
    reach = _SPLAT_REACH * np.linalg.norm(np.ptp(upload.bulk, axis=0)) * max(group.copies["size"].max(), 1)
    return upload.bounds + UNIT * (reach if reach and upload.count >= _FEW else _EVERYWHERE)


class SplatBounds:
    def __init__(self) -> None:
        self._signatures: list[tuple] = []
        self._corners = np.empty((0, 8, 3))

    def corners(self, groups: Sequence[Group]) -> np.ndarray:
        if (signatures := [group.signature() for group in groups]) != self._signatures:
            boxes = np.repeat([_box_of(group) for group in groups], [len(group.copies) for group in groups], axis=0)
            self._corners = world_corners(boxes, np.concatenate([group.copies["matrix"] for group in groups]))
            self._signatures = signatures
        return self._corners


def beyond_floor(corners: np.ndarray, camera: Camera) -> np.ndarray:
    """The parts of the boxes that the camera sees through the plane z = 0."""
    _, _, back, eye = np.linalg.inv(camera.view)[2]
    low, high = corners.min(axis=1), corners.max(axis=1)
    if (eye if camera.projection[3, 2] else back) > 0:
        high[:, 2] = np.minimum(high[:, 2], 0)
    else:
        low[:, 2] = np.maximum(low[:, 2], 0)
    return upright_corners(low, high)[low[:, 2] < high[:, 2]]
