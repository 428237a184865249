"""Generated .ksplat files."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.sh import DC
from addon.core.splats import Splats
from addon.formats import SplatFileError, ksplat, read
from support.formats import assert_splats_or_our_error, damaged
from support.scenes import random_splats

SHORT = "shorter than its header says"


def section_bytes(splats, level):
    """Full buckets of 8, then the last 6 splats in buckets of 1, 0 and 5."""
    count, real = len(splats), "<f2" if level else "<f4"
    position, buckets, fields = splats.position, b"", (0, 0, 0, 0, 0, 0, 0, 0)
    if level:
        sizes = [8] * (count // 8) + [1, 0, 5]
        centres = np.random.default_rng(0).uniform(-1, 1, (len(sizes), 3)).astype("<f4")
        position = np.rint((position - np.repeat(centres, sizes, axis=0)) / 4 * 32767 + 32767).astype("<u2")
        buckets, fields = struct.pack("<3I", 1, 0, 5) + centres.tobytes(), (8, len(sizes), 8, 12, 0, 0, count // 8, 3)
    rgba = np.rint(np.column_stack([0.5 + DC * splats.sh[:, 0], splats.opacity]) * 255).astype("u1")
    columns = [position, splats.scale.astype(real), splats.rotation.astype(real), rgba]
    for band in range(1, splats.degree + 1):
        for channel in splats.sh[:, band**2 : (band + 1) ** 2].T:
            columns.append(np.rint((channel.T + 1.5) * 85).astype("u1") if level == 2 else channel.T.astype(real))
    rows = np.hstack([np.ascontiguousarray(column).view("u1") for column in columns])
    header = struct.pack("<4IfH2x4IH", count, count, *fields, splats.degree)
    return header.ljust(1024, b"\0"), buckets + rows.tobytes()


def ksplat_bytes(parts, level):
    headers, bodies = zip(*(section_bytes(part, level) for part in parts), strict=True)
    count = sum(map(len, parts))
    header = struct.pack("<2B2x4IH", 0, 1, len(parts), len(parts), count, count, level)
    return b"".join([header.ljust(4096, b"\0"), *headers, *bodies])


def patched(content, place, number):
    return content[:place] + struct.pack("<I", number) + content[place + 4 :]


SMALL = ksplat_bytes([random_splats(14, 1)], 1)


@pytest.mark.parametrize("level", range(3))
def test_sections_of_different_degrees(saved, level):
    parts = [random_splats(count, degree, count) for count, degree in [(22, 1), (5006, 2), (6, 0), (14, 3)]]
    found, expected = read(saved(ksplat_bytes(parts, level), "no extension")).splats, Splats.joined(parts)
    for field, step in {"position": 1e-4, "scale": 3e-4, "rotation": 5e-4, "opacity": 0.002, "sh": 0.007}.items():
        np.testing.assert_allclose(getattr(found, field), getattr(expected, field), rtol=0, atol=step, err_msg=field)


def test_section_saved_from_a_progressive_load(saved):
    assert len(read(saved(patched(SMALL, 4096, 0))).splats) == 14


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        *((SMALL[:length], SHORT) for length in [100, 4500, 5130, -1]),
        *((patched(SMALL, place, 2**31), SHORT) for place in [4, 12, 16, 4096, 4100, 4108, 4132]),
        *((patched(SMALL, place, 2**31), "buckets") for place in [4104, 4116, 4128, 5120]),
        (patched(SMALL, 20, 3), "compression level 3"),
        (patched(SMALL, 4136, 9), "SH degree of 9"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_false_header_is_refused_before_allocating(saved, monkeypatch, content, cause):
    monkeypatch.setattr(ksplat, "allocate", lambda *arguments: pytest.fail("allocated"))
    with pytest.raises(SplatFileError, match=cause):
        read(saved(content, "a.ksplat"))


@given(start=st.sampled_from([0, 4096, 5120]), data=st.data())
def test_damaged(saved, start, data):
    assert_splats_or_our_error(saved(SMALL[:start] + data.draw(damaged(SMALL[start:])), "a.ksplat"))
