"""Boxes in the world, and the pixels that they cover."""

from typing import NamedTuple

import numpy as np

from ..core.spatial import morton_order
from ..core.transforms import box_corners
from ..render.inputs import Camera
from ..render.passes.occluders import Rectangle

_MOST = 128  # boxes that are projected on each redraw; more are merged with their neighbours
_HUGE = 1e15  # stands in for a number that is not finite
_SIGNS = box_corners(np.array([[-1.0] * 3, [1.0] * 3]))
_STARTS, _ENDS = np.array([(corner, corner | bit) for corner in range(8) for bit in (1, 2, 4) if not corner & bit]).T


def upright_corners(low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """(n, 8, 3), of boxes along the world's axes."""
    return np.where(_SIGNS > 0, high[:, None], low[:, None])


def world_corners(boxes: np.ndarray, matrices: np.ndarray) -> np.ndarray:
    """(m, 8, 3), of a bounded number of boxes that hold these: (n, 2, 3) low and high corners under (n, 4, 4)."""
    boxes, matrices = (np.nan_to_num(each, posinf=_HUGE, neginf=-_HUGE) for each in (boxes, matrices[:, :3]))
    linear, halves = matrices[..., :3], (boxes[:, 1] - boxes[:, 0]) / 2
    centres = np.einsum("nij,nj->ni", linear, boxes[:, 0] + halves) + matrices[..., 3]
    if len(boxes) <= _MOST:
        return centres[:, None] + (_SIGNS * halves[:, None]) @ linear.transpose(0, 2, 1)
    reach = np.einsum("nij,nj->ni", np.abs(linear), halves)
    order, starts = morton_order(centres.astype(np.float32)), np.arange(_MOST) * len(boxes) // _MOST
    low, high = (centres - reach)[order], (centres + reach)[order]
    return upright_corners(np.minimum.reduceat(low, starts), np.maximum.reduceat(high, starts))


class OnScreen(NamedTuple):
    """Of the boxes that are in view."""

    rectangles: np.ndarray  # (n, 4), as a Rectangle
    depths: np.ndarray  # (n, 8), of the corners along the view axis

    def nearer_than(self, depth: float) -> "OnScreen":
        is_nearer = self.depths.min(axis=1) < depth
        return OnScreen(self.rectangles[is_nearer], self.depths[is_nearer])


def on_screen(corners: np.ndarray, camera: Camera, margin: float = 0) -> OnScreen:
    """`margin` is in pixels."""
    return which_on_screen(corners, camera, margin)[1]


def which_on_screen(corners: np.ndarray, camera: Camera, margin: float) -> tuple[np.ndarray, OnScreen]:
    """With a mask of the boxes that are in view."""
    if not len(corners):
        return np.empty(0, bool), OnScreen(np.empty((0, 4), int), np.empty((0, 8)))
    viewed = corners.reshape(-1, 3) @ camera.view[:, :3].T.astype(float) + camera.view[:, 3]
    # With the boxes along the last axis, numpy reduces over their corners far faster.
    clip = np.ascontiguousarray((viewed @ camera.projection.T).reshape(-1, 8, 4).T)
    is_in_range = (clip[2] <= clip[3]).any(axis=0)
    past_near = clip[2] + clip[3]
    counts = past_near >= 0
    if not counts.all():  # the points at which the edges cross the near plane stand in for the corners before it
        crosses = counts[_STARTS] != counts[_ENDS]
        share = past_near[_STARTS] / np.where(crosses, past_near[_STARTS] - past_near[_ENDS], 1)
        clip = np.concatenate([clip, clip[:, _STARTS] + share * (clip[:, _ENDS] - clip[:, _STARTS])], axis=1)
        counts = np.concatenate([counts, crosses])
    size = np.array(camera.size)[:, None]
    pixels = (clip[:2] / np.maximum(clip[3], 1e-12) + 1) * (size[..., None] / 2)
    low = np.floor(np.where(counts, pixels, np.inf).min(axis=1) - margin).clip(0, size)
    high = np.ceil(np.where(counts, pixels, -np.inf).max(axis=1) + margin).clip(0, size)
    is_seen = is_in_range & (low < high).all(axis=0)
    rectangles = np.concatenate([low, high]).T[is_seen].astype(int)
    return is_seen, OnScreen(rectangles, -viewed[:, 2].reshape(-1, 8)[is_seen])


def around(rectangles: np.ndarray, within: Rectangle) -> Rectangle | None:
    """The rectangle around the parts of these that lie within another."""
    low, high = np.maximum(rectangles[:, :2], within[:2]), np.minimum(rectangles[:, 2:], within[2:])
    is_left = (low < high).all(axis=1)
    if not is_left.any():
        return None
    return Rectangle(*low[is_left].min(axis=0).tolist(), *high[is_left].max(axis=0).tolist())
