"""One body's shadow from one lamp, or its darkening at contact: the camera of its map, and where it can fall."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...core.transforms import box_corners, moved
from ..inputs import Camera
from .bodies import Body
from .lamps import Lamp, frame_of

_FUZZ = 0.02  # of a mesh's middle side: splats that lie so little behind a face count as lying on it
_SHADOW_TEXELS, _CONTACT_TEXELS = 512, 256  # and twice as many for a crowd
_BORDER = 0.02  # of a map, for the filter
_WIDEST = 3.5  # the tangent of half a spot's map


@dataclass(eq=False)
class Cast:
    body: Body
    lamp: Lamp | None  # None for contact
    view: np.ndarray
    box: np.ndarray  # the low and high x and y of the map, for a spot at a depth of 1, and the depths of the shadow
    spread: float  # how far the shadow reaches beyond the box's x and y
    leeway: float = 0.0  # splats this far behind the first that it meets are still the same surface

    @cached_property
    def key(self) -> tuple:
        return self.body.key, self.lamp, self.box.tobytes(), self.leeway

    @cached_property
    def look(self) -> tuple:
        """Casts that look alike share their maps. At contact and under a sun, a body that only slides keeps them."""
        to_view, unit = self.view @ self.body.matrices, self.body.sides.max()
        numbers = (np.append(to_view[:, :3], self.box[:, :2]) / unit).round(5) + 0.0  # which leaves no -0
        return self.body.runs, bool(self.lamp), self.is_perspective, np.float32(unit), numbers.tobytes()

    @property
    def is_perspective(self) -> bool:
        return self.lamp is not None and not self.lamp.is_sun

    @property
    def fuzz(self) -> float:
        return _FUZZ * float(self.body.sides[:, 1].min())

    @cached_property
    def camera(self) -> Camera:
        (near, far), projection = self.box[:, 2], np.eye(4)
        half, middle = np.diff(self.box[:, :2], axis=0)[0] / 2, self.box[:, :2].mean(axis=0)
        projection[[0, 1], [0, 1]] = 1 / half
        if self.is_perspective:
            projection[:2, 2] = middle / half
            projection[2:, 2:] = ((far + near) / (near - far), 2 * far * near / (near - far)), (-1, 0)
        else:
            projection[:2, 3], projection[2, 2:] = -middle / half, np.divide((2, far + near), near - far)
        texels = (_SHADOW_TEXELS if self.lamp else _CONTACT_TEXELS) * (1 + self.body.is_crowd)
        return Camera(self.view, projection, (texels, texels))

    @cached_property
    def corners(self) -> np.ndarray:
        """(8, 3), around all that it can darken."""
        points = box_corners(self.box + np.outer([-1, 1], [self.spread, self.spread, 0]))
        points[:, :2] *= points[:, 2:] if self.is_perspective else 1
        return moved(points * (1, 1, -1), np.linalg.inv(self.view))


def _box_around(points: np.ndarray) -> np.ndarray:
    low, high = points.min(axis=0), points.max(axis=0)
    border = _BORDER * np.maximum(high - low, 0.05 * (high - low)[:2].max())
    return np.array([low - border, high + border])


def _seen(body: Body, view: np.ndarray) -> np.ndarray:
    """Its corners, with their depths."""
    return moved(body.corners, view) * (1, 1, -1)


def contact_of(body: Body) -> Cast:
    """Seen from above."""
    view = frame_of(body.ball[0], (0, 0, -1), (1, 0, 0))
    box, reach = _box_around(_seen(body, view)), float(body.reaches.max())
    box[1, 2] += reach
    return Cast(body, None, view, box, reach)


def _way_out(points: np.ndarray, headings: np.ndarray, bounds: np.ndarray) -> float:
    """How far the last of these rays goes before it has passed the box."""
    steps = np.where(np.abs(headings) > 1e-9, headings, 1e-9)
    return float(((bounds[:, None] - points) / steps).max(axis=0).min(axis=1).max())


def _from_spot(body: Body, lamp: Lamp) -> tuple[np.ndarray, np.ndarray] | None:
    """The view and the box of a map that is aimed at the body, or else of one that holds the whole cone."""
    centre, radius = body.ball
    if (distance := np.linalg.norm(centre - lamp.place)) > 1.05 * radius:
        heading = (centre - lamp.place) / distance
        view = frame_of(lamp.place, heading, np.eye(3)[np.abs(heading).argmin()])
        points = _seen(body, view)
        box = _box_around(points / np.column_stack([points[:, 2], points[:, 2], np.ones(len(points))]))
        box[0, 2] = 0.98 * points[:, 2].min()
        return view, box
    depths, half = _seen(body, lamp.view)[:, 2], np.tan(min(lamp.widest, np.arctan(_WIDEST)))
    if (far := depths.max()) <= 0:
        return None
    return lamp.view, np.array([(-half, -half, max(0.98 * depths.min(), 0.01 * far)), (half, half, far)])


def shadow_of(body: Body, lamp: Lamp, bounds: np.ndarray) -> Cast | None:
    """`bounds` is a box around the captures' bulk, a little beyond which the shadow ends."""
    (centre, radius), headings = body.ball, np.array([lamp.heading])
    if lamp.is_sun:
        view = frame_of(centre, lamp.heading, lamp.side)
        box = _box_around(_seen(body, view))
    elif found := _from_spot(body, lamp):
        (view, box), headings = found, body.corners - lamp.place
        headings /= np.linalg.norm(headings, axis=1, keepdims=True).clip(1e-30)
    else:
        return None
    is_within = ((bounds[0, :2] <= centre[:2]) & (centre[:2] <= bounds[1, :2])).all()
    near, least = box[0, 2], float(body.sides.max()) * (1 if is_within else 4)  # beyond the bulk, the ground is unknown
    box[1, 2] = far = near + 1.25 * (box[1, 2] - near + max(_way_out(body.corners, headings, bounds), least))
    spread = lamp.softness * (far - near) if lamp.is_sun else min(lamp.softness * (1 / near - 1 / far), _WIDEST)
    return Cast(body, lamp, view, box, spread, 0.25 * radius + 0.005 * float(np.ptp(bounds, axis=0).max()))
