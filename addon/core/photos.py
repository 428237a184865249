"""What every camera file comes down to."""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

import numpy as np

from .errors import SplatFileError
from .transforms import moved

MAX_PIXELS = 65_536  # along one side, as for Blender's renders
MAX_DISTANCE = 1e12


class Fisheye(NamedTuple):
    """The angle from the axis as a polynomial in the distance from the principal point, in focal lengths."""

    terms: tuple[float, ...]  # of the powers 1 to 4
    widest: float  # the angle at which the picture ends
    error: float  # the fit's largest in front of the camera, in pixels


@dataclass(frozen=True)
class Lens:
    """In pixels, from the top left corner of the image: the first pixel's centre is at (0.5, 0.5)."""

    width: int
    height: int
    fx: float
    fy: float
    cx: float
    cy: float
    is_distorted: bool = False  # in a way that Blender's camera does not show
    is_panorama: bool = False
    fisheye: Fisheye | None = None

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
        if not (is_rotation(self.axes) and np.abs(self.position).max() < MAX_DISTANCE):
            raise SplatFileError(f"the pose of {self.image!r} is not a rotation and a position")

    def moved(self, matrix: np.ndarray) -> "Photo":
        return Photo(self.image, self.lens, unscaled(matrix) @ self.axes, moved(self.position, matrix))


class Basis(Enum):
    """Why the splats may be in a space."""

    FILE = auto()  # the cameras are
    STATED = auto()  # by a Nerfstudio run that the user chose, or put beside the cameras
    RUN = auto()  # by a run that was found, and that used these cameras
    NERFSTUDIO = auto()  # it is where Nerfstudio would move these cameras
    GUESS = auto()


class Space(NamedTuple):
    matrix: np.ndarray  # 4x4, from the photos' coordinates: it turns, shifts and scales evenly
    basis: Basis
    note: str = ""


@dataclass(eq=False)
class Shoot:
    photos: list[Photo]
    notes: list[str] = field(default_factory=list)  # what the reader applied, assumed or ignored, as short phrases
    points: np.ndarray = field(default_factory=lambda: np.empty((0, 3)))  # triangulated from the photos
    colours: np.ndarray | None = None  # of the points, in 0..1
    spaces: list[Space] = field(default_factory=list)  # in which a trainer may have left the splats, likeliest first


def unscaled(matrix: np.ndarray) -> np.ndarray:
    return matrix[:3, :3] / np.linalg.norm(matrix[:3, :3], axis=0)


def is_rotation(axes: np.ndarray) -> bool:
    return bool(np.abs(axes.T @ axes - np.eye(3)).max() < 0.02 and np.linalg.det(axes) > 0)


def from_vision_axes(axes: np.ndarray) -> np.ndarray:
    """From columns that point right, down and forwards."""
    return axes * (1, -1, -1)
