"""Writes SPZ version 3: the gzip container that programs from before version 4 read, with precise rotations."""

import struct
import zlib
from collections import Counter
from contextlib import closing
from functools import reduce
from typing import BinaryIO

import numpy as np

from ...core import parallel, quaternions
from ...core.capture import Capture
from ...core.splats import Splats, blocks
from ...core.steps import Steps
from ..common import losses
from ..common.archives import GZIP_MAGIC
from ..common.interleaving import by_splat
from .container import ANTIALIASED, HEADER, MAGIC, OUR_STAMP, USUAL_BITS, Header
from .quantisation import BAND_STEPS, COLOUR_STEPS, LEAST_LOG_SCALE, MAX_FIXED, SCALE_STEPS, to_smallest_three

VERSION = 3
MAX_BITS = 16  # a step is then a third of the smallest scale
GZIP_LEVEL = 4  # higher levels take several times as long for a few percent


def expected_size(count: int, degree: int) -> float:
    """By what real captures take."""
    return count * (17.5 + 2 * ((degree + 1) ** 2 - 1))


def write(stream: BinaryIO, capture: Capture) -> Steps[list[str]]:
    splats = capture.splats
    header = Header(VERSION, len(splats), splats.degree, _fractional_bits(splats), ANTIALIASED * capture.antialiased, 0)
    clipped: Counter[str] = Counter()

    def packed(piece: tuple[str, slice]) -> tuple[bytes, bytes, dict[str, int]]:
        encoder, (name, rows) = _Encoder(header), piece
        data = b"".join(
            getattr(encoder, name)(splats[rows][some]).tobytes() for some in blocks(rows.stop - rows.start, 8192)
        )
        return data, _deflated(data), encoder.clipped

    # The gzip module deflates in one thread. With no name and a fixed time, the same splats give the same file.
    data = HEADER.pack(MAGIC, *vars(header).values())
    stream.write(GZIP_MAGIC + b"\x08\0" + OUR_STAMP + b"\0\xff" + _deflated(data))
    checksum, size = zlib.crc32(data), len(data)
    pieces = [(name, rows) for name in header.widths for rows in blocks(len(splats), 65536)]
    for some in blocks(len(pieces), 2 * parallel.THREADS):
        with closing(parallel.results(packed, pieces[some])) as results:
            for data, deflated, counts in results:
                stream.write(deflated)
                checksum, size = zlib.crc32(data, checksum), size + len(data)
                clipped.update(counts)
        yield size / (HEADER.size + header.size)
    stream.write(_deflated(b"", zlib.Z_FINISH) + struct.pack("<2I", checksum, size % 2**32))

    notes = [note for what, count in clipped.items() for note in losses.clipped(what, count, "SPZ")]
    if header.fractional_bits < USUAL_BITS:
        notes.append(f"positions rounded to steps of {0.5**header.fractional_bits:.2g} to fit the scene's size")
    return notes + losses.dropped_offset(capture, "SPZ")


def _deflated(data: bytes, ending: int = zlib.Z_SYNC_FLUSH) -> bytes:
    """A piece of a stream. Seeking repeats is slow and seldom pays, so the opening shows whether it does here."""

    def deflate(some: bytes, strategy: int) -> bytes:
        packer = zlib.compressobj(GZIP_LEVEL, wbits=-zlib.MAX_WBITS, memLevel=9, strategy=strategy)
        return packer.compress(some) + packer.flush(ending)

    opening = data[: max(len(data) // 32, 16384)]
    searched, plain = (len(deflate(opening, strategy)) for strategy in (zlib.Z_DEFAULT_STRATEGY, zlib.Z_RLE))
    return deflate(data, zlib.Z_DEFAULT_STRATEGY if searched < 0.9 * plain else zlib.Z_RLE)


def _fractional_bits(splats: Splats) -> int:
    reach = max(float(splats.position.max()), -float(splats.position.min()))
    return next((bits for bits in range(MAX_BITS, 0, -1) if reach * 2**bits <= MAX_FIXED), 0)


class _Encoder:
    """One method for each of the header's attributes. Counts the splats whose values do not fit."""

    def __init__(self, header: Header) -> None:
        self.header = header
        self.clipped: Counter[str] = Counter()

    def position(self, part: Splats) -> np.ndarray:
        fixed = self._rounded("position", part.position * 2.0**self.header.fractional_bits, -MAX_FIXED, MAX_FIXED)
        words = fixed.astype("<i4", order="C").view(np.uint8).reshape(-1, 4)
        return np.column_stack(list(words.T[:3]))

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
        return by_splat(self._bytes("view-dependent colour", part.sh[:, 1:] * BAND_STEPS + 128))

    def _bytes(self, what: str, steps: np.ndarray) -> np.ndarray:
        return self._rounded(what, steps, 0, 255).astype(np.uint8)

    def _rounded(self, what: str, steps: np.ndarray, low: int, high: int) -> np.ndarray:
        rounded = np.rint(steps)
        kept = np.clip(rounded, low, high)
        if (changed := kept != rounded).any():
            while changed.ndim > 1:  # many times faster than numpy's own reduction along a short axis
                changed = reduce(np.logical_or, changed.swapaxes(0, 1))
            self.clipped[what] += int(np.count_nonzero(changed))
        return kept
