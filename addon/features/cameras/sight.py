"""Whether cameras look at the splats. It is weak evidence: from within a room, any direction shows some."""

from collections.abc import Sequence
from math import radians
from typing import NamedTuple

import numpy as np

from ...core.photos import Lens, Photo

_SQUARES = 4  # along each side of a picture
_GLIMPSE = 0.005  # of the splats
_SPECK = radians(0.5)


class Sight(NamedTuple):
    seen: float  # the share of the splats that some camera sees
    seeing: float  # the share of the cameras that see some splats
    filled: float  # the share of the pictures' squares that show some
    is_near: bool  # the splats are, by their own extent and that of the cameras

    @property
    def is_plausible(self) -> bool:
        """A crop leaves many cameras nothing to see, and a few of the cameras leave much unseen."""
        return self.seeing > 0.5 or (self.seen > 0.5 and self.is_near)

    @property
    def wholeness(self) -> float:
        """Training fills every picture with splats, and leaves none elsewhere."""
        return self.seen * self.filled


def sight(photos: Sequence[Photo], positions: np.ndarray) -> Sight:
    centre = np.median(positions, axis=0)
    size = 2 * np.linalg.norm(positions - centre, axis=1).max()
    seen, seeing, filled = np.zeros(len(positions), bool), 0, 0
    eyes = np.array([photo.position for photo in photos])
    is_near = np.linalg.norm(eyes - centre, axis=1).min() < 1.5 * (size + np.linalg.norm(np.ptp(eyes, axis=0)))
    for photo in photos:
        if size < _SPECK * np.linalg.norm(photo.position - centre):
            continue
        places = _places(photo.lens, (positions - photo.position) @ photo.axes)
        shown = ((places >= 0) & (places < 1)).all(axis=1)
        seen |= shown
        seeing += bool(shown.mean() > _GLIMPSE)
        filled += len(np.unique((places[shown] * _SQUARES).astype(int) @ (1, _SQUARES)))
    return Sight(float(seen.mean()), seeing / len(photos), filled / _SQUARES**2 / len(photos), bool(is_near))


def _places(lens: Lens, points: np.ndarray) -> np.ndarray:
    """Roughly where points in a camera's axes appear, from 0 to 1 across its picture."""
    right, down, ahead = (points * (1, -1, -1)).T
    if lens.is_panorama:
        longitude, latitude = np.arctan2(right, ahead), np.arctan2(down, np.hypot(right, ahead))
        return np.column_stack([longitude / 2, latitude]) / np.pi + 0.5
    aside = np.maximum(np.hypot(right, down), 1e-30)
    factor = np.arctan2(aside, ahead) / aside if lens.fisheye else 1 / np.maximum(ahead, 1e-30)
    pixels = np.column_stack([right * factor * lens.fx + lens.cx, down * factor * lens.fy + lens.cy])
    return pixels / (lens.width, lens.height)
