"""Generated .ksplat files."""

import struct

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from addon.core.splats import Splats
from addon.formats import SplatFileError, read
from support.formats import assert_splats_or_our_error, damaged, ksplat_bytes
from support.scenes import random_splats

SHORT = "shorter than its header says"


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
    monkeypatch.setattr(Splats, "empty", lambda *arguments: pytest.fail("allocated"))
    with pytest.raises(SplatFileError, match=cause):
        read(saved(content, "a.ksplat"))


@given(start=st.sampled_from([0, 4096, 5120]), data=st.data())
def test_damaged(saved, start, data):
    assert_splats_or_our_error(saved(SMALL[:start] + data.draw(damaged(SMALL[start:])), "a.ksplat"))
