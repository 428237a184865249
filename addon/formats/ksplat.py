"""GaussianSplats3D's .ksplat: a header, a header for each section, then each section's buckets and rows."""

import struct
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ..core.capture import Capture
from ..core.splats import Splats
from .common.draft import Draft
from .common.errors import TRUNCATED, SplatFileError
from .common.progress import Progress, stage
from .common.rgba_rows import read_rows

VERSION = b"\0\1\0\0"
HEADER, HEADER_BYTES = struct.Struct("<4x I 4x I I H 14x f f"), 4096
SECTION, SECTION_BYTES = struct.Struct("<I I I I f H 2x I 4x I I H"), 1024
MAX_SECTIONS = 4096
MAX_LEVEL, MAX_DEGREE = 2, 3
CENTRE_BYTES = 12
DEFAULT_SH_LIMIT, DEFAULT_HALF_STEPS = 1.5, 32767  # where a header holds zero
BAD_BUCKETS = "its buckets do not match its splats"


class Header(NamedTuple):
    section_count: int
    capacity: int
    loaded: int
    level: int
    sh_low: float
    sh_high: float


class SectionHeader(NamedTuple):
    loaded: int  # left at zero in files saved from a progressive load
    capacity: int
    bucket_size: int
    bucket_count: int
    bucket_width: float
    centre_bytes: int
    half_steps: int
    full_buckets: int
    partial_buckets: int
    degree: int


class Section:
    """Made with the stream at the section's start, and leaves it at its end."""

    def __init__(self, stream: BinaryIO, file_size: int, header: Header, own: SectionHeader) -> None:
        if own.degree > MAX_DEGREE:
            raise SplatFileError(f"its header is damaged (an SH degree of {own.degree})")
        self.header, self.own = header, own
        self.count = own.loaded or own.capacity
        self.types = _row_type(header.level, own.degree)
        self.start = stream.tell() + 4 * own.partial_buckets + own.centre_bytes * own.bucket_count
        end = self.start + own.capacity * self.types.itemsize
        if end > file_size or self.count > own.capacity:
            raise SplatFileError(TRUNCATED)
        if header.level and self.count:
            self._read_buckets(stream)
        stream.seek(end)

    def _read_buckets(self, stream: BinaryIO) -> None:
        own = self.own
        if own.centre_bytes != CENTRE_BYTES or own.full_buckets + own.partial_buckets > own.bucket_count:
            raise SplatFileError(BAD_BUCKETS)
        partial_sizes = np.frombuffer(stream.read(4 * own.partial_buckets), "<u4")
        sizes = np.concatenate([np.full(own.full_buckets, own.bucket_size, np.int64), partial_sizes])
        if not self.count <= sizes.sum() <= own.capacity:
            raise SplatFileError(BAD_BUCKETS)
        self.bucket_ends = sizes.cumsum()
        self.centres = np.frombuffer(stream.read(CENTRE_BYTES * len(sizes)), "<f4").reshape(-1, 3)

    def decode(self, first: int, values: np.ndarray, splats: Splats) -> None:
        position, sh = values["position"], values["sh"]
        if self.header.level:
            buckets = np.searchsorted(self.bucket_ends, np.arange(first, first + len(values)), side="right")
            half_steps = self.own.half_steps or DEFAULT_HALF_STEPS
            position = self.centres[buckets] + (position / half_steps - 1) * (self.own.bucket_width / 2)
        if self.header.level == 2:
            low, high = self.header.sh_low or -DEFAULT_SH_LIMIT, self.header.sh_high or DEFAULT_SH_LIMIT
            sh = sh * np.float32((high - low) / 255) + np.float32(low)
        splats.position[:] = position
        splats.rotation[:] = values["rotation"]
        # Band by band, and within a band channel by channel.
        for band in range(1, self.own.degree + 1):
            start, stop = band**2, (band + 1) ** 2
            stored = sh[:, 3 * (start - 1) : 3 * (stop - 1)]
            splats.sh[:, start:stop] = stored.reshape(len(values), 3, -1).transpose(0, 2, 1)
        splats.sh[:, (self.own.degree + 1) ** 2 :] = 0


def recognises(_path: Path, opening: bytes) -> bool:
    """A TrueType font starts like the version too, but does not go on with an almost empty header."""
    return opening.startswith(VERSION) and len(opening) >= HEADER.size and not any(opening[256:HEADER_BYTES])


def read(path: Path, progress: Progress) -> Capture:
    sections = [section for section in _read_sections(path) if section.count]
    degree = max((section.own.degree for section in sections), default=0)
    draft = Draft(sum(section.count for section in sections), degree)
    splats, first = draft.splats, 0
    for section in sections:
        end = first + section.count
        report = stage(progress, first / len(splats), end / len(splats))
        read_rows(path, section.start, section.types, section.decode, splats[first:end], report)
        first = end
    return draft.finish()


def _read_sections(path: Path) -> list[Section]:
    size = path.stat().st_size
    with path.open("rb") as stream:
        header = Header(*HEADER.unpack(stream.read(HEADER.size)))
        if size < HEADER_BYTES + header.section_count * SECTION_BYTES:
            raise SplatFileError(TRUNCATED)
        if header.level > MAX_LEVEL:
            raise SplatFileError(f"it has compression level {header.level}, and only 0 to {MAX_LEVEL} are known")
        if header.section_count > MAX_SECTIONS:
            raise SplatFileError(f"it has {header.section_count:,} sections, and the limit is {MAX_SECTIONS:,}")
        stream.seek(HEADER_BYTES)
        owns = [SectionHeader(*SECTION.unpack_from(stream.read(SECTION_BYTES))) for _ in range(header.section_count)]
        if max(header.capacity, header.loaded) > sum(own.capacity for own in owns):
            raise SplatFileError(TRUNCATED)
        return [Section(stream, size, header, own) for own in owns]


def _row_type(level: int, degree: int) -> np.dtype:
    """Level 1 stores halves, and positions as steps from a bucket's centre. Level 2 also stores SH as bytes."""
    real = "<f2" if level else "<f4"
    return np.dtype(
        [
            ("position", "<u2" if level else real, 3),
            ("scale", real, 3),
            ("rotation", real, 4),
            ("colour", "u1", 3),
            ("opacity", "u1"),
            ("sh", "u1" if level == 2 else real, (3 * ((degree + 1) ** 2 - 1),)),
        ]
    )
