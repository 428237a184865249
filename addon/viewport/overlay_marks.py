"""Turns the places of overlays into marks on the screen, and gathers those into a few rectangles to read."""

import numpy as np

from ..render.inputs import Camera
from ..render.passes.occluders import Rectangle
from ..render.passes.overlays import Kind, quads_of
from .boxes import around, on_screen, world_corners
from .overlay_places import Places

_CELLS = 4  # a side of the screen; the marks of each cell share a read
_SPARSE = 0.6  # the share of one rectangle around all marks, below which several are worth their reads


def _in_clip_space(points: np.ndarray, camera: Camera) -> np.ndarray:
    to_clip = camera.projection.astype(float) @ camera.view
    return np.nan_to_num(points) @ to_clip[:, :3].T + to_clip[:, 3]


def _in_pixels(clip: np.ndarray, camera: Camera) -> np.ndarray:
    return (clip[..., :2] / clip[..., 3:] + 1) * np.divide(camera.size, 2)


def _of_strokes(strokes: np.ndarray, camera: Camera) -> np.ndarray:
    ends = _in_clip_space(strokes[:, :6].reshape(-1, 2, 3), camera)
    is_seen = (ends[..., 2] + ends[..., 3] > 0).any(axis=1)
    ends, radii = ends[is_seen], strokes[is_seen, 6:]
    past_near = ends[..., 2:3] + ends[..., 3:]
    share = np.minimum(past_near, 0) / np.where(past_near < 0, past_near - past_near[:, ::-1], 1)
    starts, stops = _in_pixels(ends + share * (ends[:, ::-1] - ends), camera).transpose(1, 0, 2)
    turn = np.arctan2(*(stops - starts).T[::-1])
    along = radii * np.column_stack([np.cos(turn), np.sin(turn)])
    across = along[:, ::-1] * (-1, 1)
    corners = np.stack([end + side * across for side in (-1, 1) for end in (starts - along, stops + along)], axis=1)
    return np.dstack([corners, np.full(corners.shape[:2], Kind.STROKE)])


def _of_labels(labels: np.ndarray, camera: Camera) -> np.ndarray:
    clip = _in_clip_space(labels[:, :3], camera)
    is_seen = clip[:, 3] > 0
    return quads_of(np.tile(_in_pixels(clip[is_seen], camera), 2) + labels[is_seen, 3:], Kind.AREA)


def marks_of(places: Places, camera: Camera, margin: float) -> np.ndarray:
    """`margin` is in pixels, around objects."""
    marks = [quads_of(np.array([0, 0, *camera.size] * places.is_anywhere), Kind.AREA)]
    if places.shapes and not places.is_anywhere:
        corners = world_corners(*map(np.array, zip(*places.shapes, strict=True)))
        marks.append(quads_of(on_screen(corners, camera, margin).rectangles, Kind.AREA))
    if places.labels and not places.is_anywhere:
        marks.append(_of_labels(np.concatenate(places.labels), camera))
    if places.strokes:
        marks.append(_of_strokes(np.concatenate(places.strokes), camera))
    return np.concatenate(marks)


def gathered(marks: np.ndarray, margin: int, within: Rectangle) -> list[tuple[Rectangle, np.ndarray]]:
    """Rectangles, each with the marks for which it holds every pixel within the margin."""
    low, high = np.floor(marks[..., :2].min(axis=1) - margin), np.ceil(marks[..., :2].max(axis=1) + margin)
    low, high = (each.clip(within[:2], within[2:]).astype(int) for each in (low, high))
    is_seen = (low < high).all(axis=1)
    marks, rectangles = marks[is_seen], np.hstack([low, high])[is_seen]
    if not (whole := around(rectangles, within)):
        return []
    cells = ((low + high)[is_seen] // 2 - within.origin) * _CELLS // within.size @ (1, _CELLS)
    parts = [(around(rectangles[cells == cell], within) or whole, marks[cells == cell]) for cell in np.unique(cells)]
    return parts if sum(rectangle.area for rectangle, _ in parts) < _SPARSE * whole.area else [(whole, marks)]
