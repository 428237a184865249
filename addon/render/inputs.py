"""What a frame is drawn from."""

from dataclasses import dataclass, replace

import numpy as np

from ..core.appearance import DISPLAYS, Appearance
from ..core.transforms import moved
from .passes.occluders import Rectangle
from .store.marks import Marks
from .store.upload import Upload

NO_HIGHLIGHT = (0.0, 0.0, 0.0, 0.0)
_GENTLE_SLOPE = 0.05  # of clip depth, so that nothing in view reaches the far end


def _fields(appearance: Appearance, antialiased: bool) -> dict:
    derived = {"gains": appearance.gains, "crop_count": len(appearance.crops), "antialiased": antialiased}
    return appearance.numbers() | derived | {"shadows": appearance.shadows}


# What a shader reads of a copy as it is: `copy_size(copy)` and so on.
FIELDS = {name: np.shape(value) for name, value in _fields(Appearance(), False).items()}
# One placed copy of a data block. The stretch is applied to the direction of sight, in object space.
COPY = np.dtype([("matrix", "f8", (4, 4)), ("stretch", "f4", (3, 3)), *((name, "f4", FIELDS[name]) for name in FIELDS)])


def copies_of(
    matrices: np.ndarray, appearance: Appearance, stretch: np.ndarray | None = None, antialiased: bool = False
) -> np.ndarray:
    first = np.array(
        (np.eye(4), np.eye(3) if stretch is None else stretch, *_fields(appearance, antialiased).values()), COPY
    )
    copies = np.frombuffer(bytearray(first.tobytes()) * len(matrices), COPY)
    copies["matrix"] = matrices
    return copies


@dataclass(eq=False)
class Group:
    """Every copy of one data block."""

    upload: Upload
    copies: np.ndarray  # of COPY
    crops: np.ndarray  # of CROP: those of the first copy, then of the second, and so on
    stride: int = 1  # draws every so-manyth splat of the upload
    marks: Marks | None = None
    highlight: tuple[float, ...] = NO_HIGHLIGHT  # the colour of the selected splats, and how much of it they take
    is_flat: bool = False  # each copy is as grey as its `shadows` say, in place of its colours

    @property
    def count(self) -> int:
        return self.upload.count_at(self.stride)

    @property
    def total(self) -> int:
        return self.count * len(self.copies)

    def signature(self) -> tuple:
        # The snapshot's own bytes need no copy, and compare at once while they are the same object.
        tables = (each.base if isinstance(each.base, bytes) else each.tobytes() for each in (self.copies, self.crops))
        return (
            self.upload.identity,
            *tables,
            self.stride,
            self.marks and self.marks.identity,
            self.highlight,
            self.is_flat,
        )

    def flat(self, grey: float) -> "Group":
        copies = self.copies.copy()
        copies["shadows"] = grey
        return replace(self, copies=copies, is_flat=True)

    def solid(self) -> "Group":
        """Neither Display As nor Opacity moves a capture's surface, while it shows at all."""
        copies = self.copies.copy()
        copies["display"], copies["opacity"], copies["bands"] = list(DISPLAYS).index("SPLATS"), copies["opacity"] > 0, 0
        return replace(self, copies=copies)


@dataclass(eq=False)
class Camera:
    view: np.ndarray
    projection: np.ndarray
    size: tuple[int, int]
    aperture: float = 0.0  # the lens's diameter
    focus: float = 1.0
    is_face: bool = False  # of a panorama: its depths and its focus are distances from the eye

    @property
    def nearest(self) -> float:
        """It shows no smaller view depth, even after the GPU's rounding."""
        (a, b), (c, d) = self.projection[2:, 2:]
        is_usual = not self.projection[2:, :2].any() and c == -1 and d == 0 and a < 0 and b < 0
        return 0.99 * b / (a - 1) if is_usual else -np.inf

    @property
    def is_perspective(self) -> bool:
        return bool(self.projection[3, 2])

    @property
    def pixel_width(self) -> float:
        """In perspective, at a depth of 1."""
        return 2 / (self.projection[0, 0] * self.size[0])

    def points_at(self, pixels: np.ndarray, depths: np.ndarray) -> np.ndarray:
        """In the world. `pixels` (..., 2) count from the picture's bottom left corner."""
        projection, z = self.projection, -np.asarray(depths)[..., None]
        clip = (2 * pixels / self.size - 1) * (projection[3, 2] * z + projection[3, 3])
        across = (clip - projection[:2, 2] * z - projection[:2, 3]) / projection.diagonal()[:2]
        return moved(np.concatenate([across, z], axis=-1), np.linalg.inv(self.view))

    def zoomed_to(self, rectangle: Rectangle) -> "Camera":
        """The one that shows just those pixels."""
        zoom = np.diag([*np.divide(self.size, rectangle.size), 1, 1])
        zoom[:2, 3] = (self.size - np.add(rectangle[:2], rectangle[2:])) / rectangle.size
        return replace(self, projection=zoom @ self.projection, size=rectangle.size)

    def beyond(self, plane: np.ndarray) -> "Camera":
        """The one whose only clip plane is this: a unit normal towards what it keeps and an offset, in view space."""
        projection = self.projection.copy()
        projection[2] = plane * (_GENTLE_SLOPE if self.is_perspective else -projection[2, 2]) - projection[3]
        return replace(self, projection=projection)

    def distances(self, depth: np.ndarray) -> np.ndarray:
        """View depths, from a depth buffer's values."""
        (a, b), (c, d) = self.projection[2:, 2:]
        z = 2 * depth.astype(float) - 1
        return np.where(depth < 1, (z * d - b) / (z * c - a), np.inf).astype(np.float32)

    @property
    def slopes(self) -> np.ndarray:
        """The factors (x, y) and the offsets that take a pixel's place to its ray at a view depth of 1."""
        zooms, shifts = self.projection.diagonal()[:2], self.projection[:2, 2]
        return np.array([2 / (zooms * self.size), (shifts - 1) / zooms])

    def cosines(self, rows: slice = slice(None), columns: slice = slice(None)) -> np.ndarray:
        """Between its axis and each of these pixels, top row first."""
        sides = zip(self.size, *self.slopes, strict=True)
        x, y = ((np.arange(side) + 0.5) * factor + offset for side, factor, offset in sides)
        return 1 / np.sqrt(1 + x[columns] ** 2 + y[::-1][rows, None] ** 2)

    def signature(self) -> tuple:
        return self.view.tobytes(), self.projection.tobytes(), self.size, self.aperture, self.focus, self.is_face
