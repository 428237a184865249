"""What a frame is drawn from."""

from dataclasses import dataclass

import numpy as np

from .store.upload import Upload

DISPLAYS = ("SPLATS", "POINTS", "RINGS")

# One placed copy of a data block.
COPY = np.dtype(
    [
        ("matrix", "f8", (4, 4)),
        ("stretch", "f4", (3, 3)),  # applied to the direction of sight, in object space
        ("antialiased", "f4"),
        ("display", "f4"),  # an index into DISPLAYS
        ("size", "f4"),
        ("opacity", "f4"),
        ("bands", "f4"),
        ("gains", "f4", 3),  # see core/colour.py
        ("saturation", "f4"),
        ("first_crop", "i4"),
        ("crop_count", "i4"),
    ]
)


def plain_copies(count: int) -> np.ndarray:
    """At the origin, as trained."""
    copies = np.zeros(count, COPY)
    copies["matrix"], copies["stretch"], copies["bands"] = np.eye(4), np.eye(3), 3
    copies["size"] = copies["opacity"] = copies["gains"] = copies["saturation"] = 1
    return copies


@dataclass(eq=False)
class Group:
    """Every copy of one data block."""

    upload: Upload
    copies: np.ndarray  # of COPY
    crops: np.ndarray  # of CROP; each copy names its range
    stride: int = 1  # draws every so-manyth splat of the upload

    @property
    def count(self) -> int:
        return self.upload.count_at(self.stride)

    @property
    def total(self) -> int:
        return self.count * len(self.copies)

    def signature(self) -> tuple:
        return self.upload.serial, self.copies.tobytes(), self.crops.tobytes(), self.stride


@dataclass(eq=False)
class Camera:
    view: np.ndarray
    projection: np.ndarray
    size: tuple[int, int]

    def signature(self) -> tuple:
        return self.view.tobytes(), self.projection.tobytes(), self.size
