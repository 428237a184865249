"""What every camera file comes down to."""

from dataclasses import dataclass, field

import numpy as np

from .errors import SplatFileError

MAX_PIXELS = 65_536  # along one side, as for Blender's renders
MAX_DISTANCE = 1e12
DISTORTION_NOTE = "lens distortion ignored"


@dataclass(frozen=True)
class Lens:
    """In pixels, from the top left corner of the image: the first pixel's centre is at (0.5, 0.5)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    is_distorted: bool = False
    is_panorama: bool = False

    def __post_init__(self) -> None:
        if not (0 < self.width <= MAX_PIXELS and 0 < self.height <= MAX_PIXELS):
            raise SplatFileError(f"an image size is not between 1 and {MAX_PIXELS:,} pixels")
        longer = max(self.width, self.height)
        if not all(longer / 36 <= focal <= longer * 1e4 for focal in (self.fx, self.fy)):  # Blender stops at 1 mm
            raise SplatFileError(f"a focal length of {self.fx:g} by {self.fy:g} pixels does not suit its image")
        if not (abs(self.cx) <= longer * 100 and abs(self.cy) <= longer * 100):
            raise SplatFileError(f"a principal point of ({self.cx:g}, {self.cy:g}) does not suit its image")

    @classmethod
    def panorama(cls, width: int, height: int) -> "Lens":
        """Equirectangular, of the whole sphere."""
        return cls(width, height, width / 2, width / 2, width / 2, height / 2, is_panorama=True)


@dataclass(frozen=True, eq=False)
class Photo:
    image: str
    lens: Lens
    axes: np.ndarray  # 3x3; the columns point right, up and backwards, as Blender's cameras do
    position: np.ndarray

    def __post_init__(self) -> None:
        is_rotation = np.abs(self.axes.T @ self.axes - np.eye(3)).max() < 0.02 and np.linalg.det(self.axes) > 0
        if not (is_rotation and np.abs(self.position).max() < MAX_DISTANCE):
            raise SplatFileError(f"the pose of {self.image!r} is not a rotation and a position")


@dataclass(eq=False)
class Shoot:
    photos: list[Photo]
    notes: list[str] = field(default_factory=list)  # what the reader applied, assumed or ignored, as short phrases


def from_vision_axes(axes: np.ndarray) -> np.ndarray:
    """From columns that point right, down and forwards."""
    return axes * (1, -1, -1)
