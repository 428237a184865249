"""antimatter15's .splat: 32 bytes a splat, and no header."""

from pathlib import Path
from typing import BinaryIO

import numpy as np

from ..core.capture import Capture
from ..core.sh import DC
from ..core.splats import Splats, blocks
from ..core.steps import Steps
from .common import losses
from .common.archives import GZIP_MAGIC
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
# Our exports spell this in the last bits of their first scales, and so state their axis.
OUR_STAMP = np.unpackbits(np.frombuffer(b"SpLay-", np.uint8))[:36].reshape(-1, 3)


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
    draft.states_up = np.array_equal(np.fromfile(path, ROW, len(OUR_STAMP))["scale"].view("<u4") & 1, OUR_STAMP)
    return draft.finish()


def _decode(_first: int, values: np.ndarray, splats: Splats) -> None:
    splats.position[:] = values["position"]
    splats.rotation[:] = _quaternions(values)
    splats.rotation[values["rotation"].view("<u4")[:, 0] == 0] = 0  # padding, to be dropped


def _quaternions(rows: np.ndarray) -> np.ndarray:
    return rows["rotation"] / np.float32(128) - 1


def expected_size(count: int, _degree: int) -> int:
    return count * ROW.itemsize


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats, clipped = capture.splats, 0
    for rows in blocks(len(splats)):
        part = splats[rows]
        values, colour = np.empty(len(part), ROW), np.rint(127.5 + 255 * DC * part.sh[:, 0])
        values["position"], values["scale"], values["colour"] = part.position, part.scale, colour.clip(0, 255)
        values["opacity"] = np.rint(255 * part.opacity).clip(0, 255)
        values["rotation"] = np.rint(128 + 128 * part.rotation).clip(0, 255)
        clipped += int(np.count_nonzero(np.logical_or.reduce(list((values["colour"] != colour).T))))
        if not rows.start:
            _mark(values)
        stream.write(values.tobytes())
        yield rows.stop / len(splats)
    notes = ["dropped the antialiasing flag, which SPLAT cannot hold"] if capture.antialiased else []
    return notes + losses.clipped("colour", clipped, "SPLAT") + losses.dropped_offset(capture, "SPLAT")


def _mark(values: np.ndarray) -> None:
    """Changes no more than the last bit of a number."""
    scales = values["scale"][: len(OUR_STAMP)].view("<u4")
    scales[:] = scales >> 1 << 1 | OUR_STAMP[: len(scales)]
    if values[:1].tobytes().startswith(GZIP_MAGIC):  # it would be taken for an archive
        values["position"].view("<u4")[0, 0] -= 1
