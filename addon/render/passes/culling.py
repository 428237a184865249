"""Tests chunks against the view and the crops. It may keep a chunk needlessly, but never drops a splat that shows."""

from typing import NamedTuple

import numpy as np

from ..inputs import Camera, Group
from ..store.chunks import HALF, MIDDLE, SCALE

_JACOBIAN_LIMIT = 1.3  # see shaders/lib/rules.glsl
REACH = 3.4  # deviations; no opacity up to 1 reaches farther
_PAD = 3.0  # pixels that dilation, a ring or a point adds, at a Splat Size of 1
_SLACK = 2e-6  # for the GPU's rounding, in proportion to the numbers that it adds


class Found(NamedTuple):
    is_seen: np.ndarray
    is_inside: np.ndarray  # no test can drop any part of it
    nearest: np.ndarray  # view depths
    farthest: np.ndarray
    least_w: np.ndarray  # of clip space


def applied(linear: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    """(k, n), from (n or 1, k, 3) linear functions and (n, 3) vectors."""
    return linear[0] @ vectors.T if len(linear) == 1 else np.einsum("nki,ni->kn", linear, vectors)


def _span(planes: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest value, (k, n) each, that (n or 1, k, 4) linear functions take within n boxes."""
    linear, offsets = planes[..., :3], planes[..., 3].T
    middle = applied(linear, bounds[:, MIDDLE]) + offsets
    half = applied(np.abs(linear), bounds[:, HALF] + _SLACK * np.abs(bounds[:, MIDDLE])) + _SLACK * np.abs(offsets)
    return middle - half, middle + half


class Culling:
    def __init__(self, group: Group, camera: Camera) -> None:
        self.to_view = camera.view @ group.copies["matrix"]
        self._camera, self._crops, self._crop_counts = camera, group.crops, group.copies["crop_count"].astype(int)
        self._first_crops = np.cumsum(self._crop_counts) - self._crop_counts
        (x, y, z, w), sizes = camera.projection, group.copies["size"] * np.float64(group.stride**0.5)
        self._pads = np.repeat(2 * _PAD * max(sizes.max(), 1) / np.array(camera.size), 2)[:, None]
        self._planes = np.array([w + x, w - x, w + y, w - y, w + z, w - z, w, (0, 0, -1, 0)]) @ self.to_view
        # Beyond a side, the Jacobian is that of a centre between the side and the limit, or a face's middle.
        sides = np.array([x, -x, y, -y])[:, :3]
        limits = (0, 1) if camera.is_face else (1, _JACOBIAN_LIMIT)
        slopes = (np.linalg.norm((sides + at * w[:3]) @ self.to_view[:, :3, :3], axis=2) for at in limits)
        self._reaches = REACH * sizes[:, None] * np.maximum(*slopes)

    def of(self, copies: np.ndarray, bounds: np.ndarray) -> Found:
        """For rows of a copy and the bounds of a chunk."""
        each = copies if len(self._planes) > 1 else [0]
        camera, (low, high) = self._camera, _span(self._planes[each], bounds)
        if camera.is_face:
            high[7] = np.linalg.norm(np.abs(_span(self.to_view[each, :3], bounds)).max(axis=0), axis=0) * (1 + _SLACK)
        margins = self._reaches[each].T * bounds[:, SCALE] + self._pads * high[6]
        if camera.aperture:
            defocus = np.maximum(1 - low[7] / camera.focus, high[7] / camera.focus - 1)
            margins += REACH * camera.aperture / 4 * np.abs(camera.projection.diagonal()[[0, 0, 1, 1], None]) * defocus
        is_seen = (high[:4] + margins >= 0).all(axis=0) & (high[4:6] >= 0).all(axis=0)
        is_inside = low[:6].min(axis=0) >= 0
        for slot in range(self._crop_counts.max()):
            rows = np.flatnonzero(is_seen & (self._crop_counts[copies] > slot))
            keeps_some, keeps_all = self._kept_by(self._crops[self._first_crops[copies[rows]] + slot], bounds[rows])
            is_seen[rows] &= keeps_some
            is_inside[rows] &= keeps_all
        return Found(is_seen, is_inside, low[7], high[7], low[6])

    @staticmethod
    def _kept_by(crops: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        low, high = _span(crops["to_unit"].astype(np.float64), bounds)
        least, most = (
            np.where(crops["is_sphere"], np.linalg.norm(axes, axis=0), axes.max(axis=0))
            for axes in (np.maximum(np.maximum(low, -high), 0), np.maximum(-low, high))
        )
        inside = crops["keeps_inside"]
        return np.where(inside, least <= 1, most > 1), np.where(inside, most <= 1, least > 1)
