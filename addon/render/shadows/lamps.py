"""Suns and spots, and the light that they give. shaders/shadows/resolve.glsl has the same rules."""

from typing import NamedTuple

import numpy as np

AMBIENT = 0.3  # light that no lamp gives, as the strength of a sun
DARKEST = 0.9  # the share of the light that a shadow takes at most


def frame_of(place: np.ndarray | tuple, heading: np.ndarray | tuple, side: np.ndarray | tuple) -> np.ndarray:
    """A view matrix that looks along the unit `heading`, with its x towards `side`."""
    up = np.cross(side, heading).astype(float)
    up /= np.linalg.norm(up)
    view = np.eye(4)
    view[:3, :3] = np.cross(heading, up), up, np.negative(heading)
    view[:3, 3] = -view[:3, :3] @ place
    return view


class Lamp(NamedTuple):
    is_sun: bool
    place: tuple[float, ...]
    heading: tuple[float, ...]
    side: tuple[float, ...]
    power: float  # what falls on a surface that faces it, for a spot at a distance of 1
    softness: float  # a spot's radius, or the tangent of a sun's
    casts: bool = True
    half_angle: float = np.pi
    blend: float = 0.0
    squeeze: tuple[float, ...] = (1.0, 1.0)  # of the cone, by an uneven scale

    @property
    def view(self) -> np.ndarray:
        return frame_of(self.place, self.heading, self.side)

    @property
    def widest(self) -> float:
        """The angle from its axis to the farthest edge of its cone."""
        return float(np.arctan2(np.sin(self.half_angle), np.cos(self.half_angle) * min(self.squeeze)))

    def light_on(self, centre: np.ndarray, radius: float) -> float:
        """Roughly, and 0 if none reaches that ball."""
        if self.is_sun:
            return self.power
        distance = max(float(np.linalg.norm(centre - self.place)), 1e-9)
        reach = radius + self.softness
        if distance > reach:
            off_axis = np.arccos(np.clip((centre - self.place) @ self.heading / distance, -1, 1))
            if off_axis > self.widest + np.arcsin(reach / distance):
                return 0.0
        return self.power / max(distance, radius) ** 2
