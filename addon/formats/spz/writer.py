"""Writes SPZ version 3: the gzip container that programs from before version 4 read, with precise rotations."""

import gzip
from collections.abc import Callable
from typing import BinaryIO

import numpy as np

from ...core import quaternions
from ...core.capture import Capture
from ...core.splats import Splats, blocks
from ...core.steps import Steps
from ..common.errors import SplatFileError
from .container import ANTIALIASED, HEADER, MAGIC, OUR_STAMP, USUAL_BITS, Header
from .quantisation import BAND_STEPS, COLOUR_STEPS, LEAST_LOG_SCALE, MAX_FIXED, SCALE_STEPS, to_smallest_three

VERSION = 3
MAX_WRITTEN_DEGREE = 3  # those programs refuse degree 4
MAX_BITS = 16  # a step is then a third of the smallest scale
GZIP_LEVEL = 4  # higher levels take several times as long for a few percent


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats = capture.splats
    if not len(splats):
        raise SplatFileError("there are no splats to write")
    degree = min(splats.degree, MAX_WRITTEN_DEGREE)
    header = Header(VERSION, len(splats), degree, _fractional_bits(splats), ANTIALIASED * capture.antialiased, 0)
    encoder = _Encoder(header)
    written = 0
    # With no name and a fixed time, the same splats give the same file.
    with gzip.GzipFile("", "wb", GZIP_LEVEL, stream, mtime=int.from_bytes(OUR_STAMP, "little")) as packed:
        packed.write(HEADER.pack(MAGIC, *vars(header).values()))
        for name in header.widths:
            encode: Callable[[Splats], np.ndarray] = getattr(encoder, name)
            for rows in blocks(len(splats)):
                written += packed.write(encode(splats[rows]).tobytes())
                yield written / header.size

    notes = [
        f"clipped the {what} of {count:,} {'splat' if count == 1 else 'splats'} to SPZ's range"
        for what, count in encoder.clipped.items()
        if count
    ]
    if header.fractional_bits < USUAL_BITS:
        notes.append(f"positions rounded to steps of {0.5**header.fractional_bits:.2g} to fit the scene's size")
    if degree < splats.degree:
        notes.append(f"dropped the spherical harmonics above degree {degree}")
    if any(capture.offset):
        notes.append(
            "dropped the survey offset ({:.0f}, {:.0f}, {:.0f}), which SPZ cannot hold".format(*capture.offset)
        )
    return notes


def _fractional_bits(splats: Splats) -> int:
    reach = max(float(splats.position.max()), -float(splats.position.min()))
    return next((bits for bits in range(MAX_BITS, 0, -1) if reach * 2**bits <= MAX_FIXED), 0)


class _Encoder:
    """One method for each of the header's attributes. Counts the splats whose values do not fit."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.clipped: dict[str, int] = {}

    def position(self, part: Splats) -> np.ndarray:
        fixed = self._rounded("position", part.position * 2.0**self.header.fractional_bits, -MAX_FIXED, MAX_FIXED)
        return fixed.astype("<i4", order="C").view(np.uint8).reshape(-1, 4)[:, :3]

    def opacity(self, part: Splats) -> np.ndarray:
        return self._bytes("opacity", part.opacity * 255)

    def colour(self, part: Splats) -> np.ndarray:
        return self._bytes("colour", part.sh[:, 0] * COLOUR_STEPS + 127.5)

    def scale(self, part: Splats) -> np.ndarray:
        return self._bytes("scale", (np.log(np.abs(part.scale)) - LEAST_LOG_SCALE) * SCALE_STEPS)

    def rotation(self, part: Splats) -> np.ndarray:
        rotation = part.rotation.astype(np.float64)
        quaternions.normalise(rotation)
        return to_smallest_three(rotation)

    def bands(self, part: Splats) -> np.ndarray:
        return self._bytes("view-dependent colour", part.sh[:, 1 : (self.header.degree + 1) ** 2] * BAND_STEPS + 128)

    def _bytes(self, what: str, steps: np.ndarray) -> np.ndarray:
        return self._rounded(what, steps, 0, 255).astype(np.uint8)

    def _rounded(self, what: str, steps: np.ndarray, low: int, high: int) -> np.ndarray:
        rounded = np.rint(steps)
        kept = np.clip(rounded, low, high)
        changed = (kept != rounded).any(axis=tuple(range(1, steps.ndim)))
        self.clipped[what] = self.clipped.get(what, 0) + int(np.count_nonzero(changed))
        return kept
