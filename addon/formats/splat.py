"""antimatter15's .splat: 32 bytes a splat, and no header."""

from pathlib import Path

import numpy as np

from ..core.capture import Capture
from ..core.splats import Splats
from .common.draft import Draft
from .common.errors import SplatFileError
from .common.progress import Progress
from .common.rgba_rows import read_rows

ROW = np.dtype(
    [("position", "<f4", 3), ("scale", "<f4", 3), ("colour", "u1", 3), ("opacity", "u1"), ("rotation", "u1", 4)]
)
LENGTH_TOLERANCE = 0.03  # rounding to bytes changes a quaternion's length by 0.016 at most
MAX_COORDINATE = 1e12
OF_A_POINT = (255, 0, 0, 0)  # the rotation that the viewer writes for the balls that it makes of a point cloud


def recognises(_path: Path, opening: bytes) -> bool:
    """Most of the first rows must have a unit rotation, which one random row in 14 has, and sane numbers."""
    rows = np.frombuffer(opening, ROW, len(opening) // ROW.itemsize)
    rows = rows[rows["rotation"].any(axis=1)]  # zeros are padding
    position, scale = rows["position"], rows["scale"]
    is_unit = np.abs(np.linalg.norm(_quaternions(rows), axis=1) - 1) < LENGTH_TOLERANCE
    plausible = (
        (is_unit | (rows["rotation"] == OF_A_POINT).all(axis=1))
        & (np.abs(position) < MAX_COORDINATE).all(axis=1)
        & (scale >= 0).all(axis=1)
        & (position != scale).any(axis=1)  # as in a picture of one colour
    )
    is_text = opening.isascii() and b"\0" not in opening
    return not is_text and bool(np.count_nonzero(plausible) > len(rows) / 2)


def read(path: Path, progress: Progress) -> Capture:
    count, surplus = divmod(path.stat().st_size, ROW.itemsize)
    if surplus:
        raise SplatFileError("it is cut short in the middle of a splat")
    draft = Draft(count, 0)
    read_rows(path, 0, ROW, _decode, draft.splats, progress)
    return draft.finish()


def _decode(_first: int, values: np.ndarray, splats: Splats) -> None:
    splats.position[:] = values["position"]
    splats.rotation[:] = _quaternions(values)
    splats.rotation[values["rotation"].view("<u4")[:, 0] == 0] = 0  # padding, to be dropped


def _quaternions(rows: np.ndarray) -> np.ndarray:
    return rows["rotation"] / np.float32(128) - 1
